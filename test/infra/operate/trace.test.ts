import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { deployedMetering, usage } from '../ui/logged.js';
import { plane, stormless } from './account.js';

const linesOf = async (...args) =>
  (await stormless(['trace', ...args])).stdout.split('\n').map((line) => line.replace(/\{.*\}/, '{}'));

test('a message id is followed through the logs, whatever text it is', async () => {
  const id = 'say "hi" ?or not\\';
  await deployedMetering([usage('other', '10:00'), usage(id, '10:01'), usage(7, '10:02')]);
  const lines = await linesOf('shop', id);
  expect(lines.slice(0, 6)).toEqual([
    expect.stringMatching(/^\d tuples, acked\. Message id: say "hi"/),
    'usage task 0',
    '  {}',
    '    steps after usage',
    '      {} on to-check',
    '        check task 0: acked',
  ]);
  expect(lines.join('\n')).toMatch(/ {12}hourly task \d: acked, taken into its windows/);
  expect((await linesOf('7'))[0]).toMatch(/acked. Message id: 7$/);
});

test('a trace shows the failure with its line and cause', async () => {
  await deployedMetering([usage('bad', '10:00', -1)]);
  const text = (await linesOf('bad')).join('\n');
  expect(text).toMatch(/^2 tuples, dead-lettered/);
  expect(text).toMatch(
    /check task 0: failed\n.*Event bad is refused[^]*caused by RangeError: below zero\n.*topology.ts:6:/,
  );
});

test('with no such lines, the error says how to get them', async () => {
  await deployedMetering([usage('a', '10:00')], false);
  expect((await stormless('trace a')).error).toMatch(
    /no tuple with this id.*"check".*topology\.debug.*--since/,
  );
});

test('the lines of version 1 are read, and those of a later version are refused', async () => {
  const shop = await deployedMetering([]);
  const lines = readFileSync(new URL('fixtures/tuple-lines-1.jsonl', import.meta.url), 'utf8')
    .trimEnd()
    .split('\n');
  for (const line of lines) shop.log(JSON.parse(line).component, line);
  expect((await linesOf('good'))[0]).toMatch(/^\d tuples, acked/);
  expect((await linesOf('bad')).join('\n')).toMatch(/dead-lettered[^]*check task 0: failed/);

  for (const event of plane.logEvents) event.message = event.message.replace('"v":1', '"v":2');
  expect((await stormless('trace good')).error).toContain('A later release');
});
