import { expect, test } from 'vitest';
import { extentOf } from '../../../shared/base/sizes.js';
import { PrefixMax } from '../../../shared/windows/prefix-max.js';
import { timestampOf } from '../../../shared/windows/timestamps.js';

const NOON = Date.UTC(2030, 1, 3, 12);

test.each([
  NOON + 0.9,
  BigInt(NOON),
  new Date(NOON),
  ` ${NOON} `,
  '2030-02-03T12:00:00Z',
  '2030-02-03 12:00',
  '2030-02-03t12:00:00,000400z',
  '2030-02-03T13:30:00+01:30',
  '2030-02-03 07:00:00 -0500',
  '2030-02-03T13:00+01',
])('%s is noon in UTC', (value) => {
  expect(timestampOf(value)).toBe(NOON);
});

test.each([
  undefined,
  null,
  '',
  true,
  NaN,
  Infinity,
  1e18,
  new Date(NaN),
  '03/02/2030',
  '2030-02-30',
  '2030-02-03T25:00',
  {},
])('%s is not a time', (value) => {
  expect(timestampOf(value)).toBeUndefined();
});

test('a size is one unit that comes to whole milliseconds or tuples', () => {
  expect([{ hours: 1.1 }, { count: 2 }].map((size) => extentOf(size, 1))).toEqual([
    { ms: 3_960_000 },
    { count: 2 },
  ]);
  const wrong = [
    { ms: 0.5 },
    { count: 1.5 },
    { hours: 1, minutes: 30 },
    { seconds: '1' },
    { seconds: -1 },
    5,
    null,
  ];
  expect(wrong.map((size) => extentOf(size, 1))).toEqual(wrong.map(() => undefined));
});

test('a staircase of a few steps never vouches for too much, and keeps up with a reader far behind', () => {
  let stairs = new PrefixMax();
  for (let place = 0; place <= 5000; place++) {
    stairs.add(BigInt(place), place);
    expect(stairs.upTo(BigInt(place - 500))).toBeLessThanOrEqual(place - 500);
    stairs.forgetBefore(BigInt(place - 500));
    stairs = new PrefixMax(stairs.store(8));
  }
  expect(stairs.upTo(4500n)).toBeGreaterThan(4000);
});
