import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DetachedTuple } from '../../../shared/wire/base-tuple.js';
import { detach, mapKeyOf, valueOfMapKey } from '../../../shared/wire/keys.js';
import { freeze } from '../../../shared/wire/values.js';
import { anyText, anyValue, Point, restated, SEEDED } from './arbitraries.js';

/** One representation for each content, to compare with deep equality, which ignores order. */
function plain(value) {
  if (value === 0) return 0;
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (Array.isArray(value)) return value.map(plain);
  if (value instanceof Set || value instanceof Map) return new value.constructor([...value].map(plain));
  return Object.setPrototypeOf(
    Object.fromEntries(Object.entries(value).map(plain)),
    Object.getPrototypeOf(value),
  );
}

test('values with equal content have one key', () => {
  fc.assert(
    fc.property(anyValue, (value) => void expect(mapKeyOf(restated(value))).toBe(mapKeyOf(value))),
    SEEDED,
  );
});

test('a key gives its content back, so different contents never share one', () => {
  fc.assert(
    fc.property(anyValue, (value) => void expect(valueOfMapKey(mapKeyOf(value))).toStrictEqual(plain(value))),
    SEEDED,
  );
});

test('look-alikes have different keys', () => {
  const values = [1, '1', 1n, [1], new Set([1]), new Date(1), Uint8Array.of(1), { 0: 1 }, '', '\0', '\0\0'];
  values.push([1, 2], [2, 1], { x: 1, y: 2 }, new Point(1, 2), {}, { a: undefined }, mapKeyOf([1]));
  expect(new Set(values.map(mapKeyOf)).size).toBe(values.length);
});

test('a tuple is keyed by its content too', () => {
  const source = { component: 'c', task: 1, stream: 's', fields: ['v'] };
  const keyOf = (value) => mapKeyOf(new DetachedTuple(source, 'id', [freeze(value)]));
  const value = { long: 'x'.repeat(300), zero: -0 };
  expect(keyOf(restated(value))).toBe(keyOf(value));
  expect(valueOfMapKey(keyOf(value)).get('v')).toEqual(plain(value));
});

test('a detached text is the same text', () => {
  fc.assert(
    fc.property(anyText, (text) => detach(text) === text),
    SEEDED,
  );
});
