import { Topology } from 'stormless/cdk';
import { expect, test } from 'vitest';
import { checkPropNames } from '../../../infra/cdk/prop-names.js';
import { newStack, WORD_COUNT } from './synth.js';

test.each([
  [{ resource: {} }, 'has no prop "resource". Did you mean "resources"?'],
  [{ encryptionkey: {} }, 'Did you mean "encryptionKey"?'],
  [{ defaults: { enviroment: {} } }, /"defaults" has no setting "enviroment".*Did you mean "environment"/],
  [{ components: { count: { memory: 512 } } }, '"count" has no setting "memory", only: memorySize,'],
])('the misspelt %j is refused', (props, message) => {
  expect(() => new Topology(newStack(), 'Words', { ...WORD_COUNT, ...props })).toThrow(message);
});

test('a stack may pass its own props along', () => {
  const props = { ...WORD_COUNT, env: {}, tags: {}, stackName: 'shop', alarms: true, alarm: 'its own' };
  expect(() => checkPropNames(props)).not.toThrow();
});
