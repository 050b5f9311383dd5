import { Fn, Token } from 'aws-cdk-lib';
import { expect, test } from 'vitest';
import { parseFilled } from '../../../functions/aws/placeholders.js';
import { ConfTokens } from '../../../infra/cdk/conf-tokens.js';

test('tokens of every kind arrive as their values, and stay text', () => {
  const port = Token.asNumber(Fn.ref('Port'));
  const { conf, environment } = new ConfTokens({
    db: { url: `db://${Fn.ref('Host')}/x`, ports: [port, 1] },
    zones: Token.asList(Fn.ref('Zones')),
  });
  expect(Object.keys(environment)).toEqual(['STORMLESS_STRING_0', 'STORMLESS_NUMBER_1', 'STORMLESS_LIST_2']);
  const values = { STORMLESS_STRING_0: '"$&\\', STORMLESS_NUMBER_1: '5432', STORMLESS_LIST_2: 'a,b\nc' };
  expect(parseFilled(JSON.stringify(conf), values)).toEqual({
    db: { url: 'db://"$&\\/x', ports: [5432, 1] },
    zones: ['a,b', 'c'],
  });
});

test('a key that shapes the stack cannot be a token', () => {
  expect(() => new ConfTokens({ 'topology.name': Fn.ref('Name') })).toThrow('cannot be a token');
});
