import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { RefusedError } from '../../../../functions/runtime/ports.js';
import { fromPortable, toPortable } from '../../../../infra/local/threads/portable.js';

const carried = (value) => fromPortable(structuredClone(toPortable(value)));

test('an error crosses threads with its name, message, stack and cause', () => {
  const error = Object.assign(new Error('outer', { cause: new RefusedError('inner') }), { name: 'Mine' });
  expect(carried(error)).toMatchObject({ name: 'Mine', message: 'outer', stack: error.stack });
  expect(carried(error).cause).toBeInstanceOf(RefusedError);
});

test('what cannot be cloned prints the same on the other side', () => {
  for (const value of [{ call() {} }, Symbol('s'), 'text', 5n, undefined])
    expect(inspect(carried(value))).toBe(inspect(value));
});

test('an error that is its own cause crosses too', () => {
  const error = new Error('again');
  error.cause = error;
  expect(carried(error).cause.message).toBe('again');
});
