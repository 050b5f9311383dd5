import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hashKey } from '../../../shared/groupings/hash-key.js';
import { freeze } from '../../../shared/wire/values.js';
import { anyValue, Point, restated, SEEDED } from '../wire/arbitraries.js';

const hashOf = (...key) => hashKey(key.map(freeze), [...key.keys()]);

// Deployed state is partitioned by these numbers. They must never change.
test.each([
  [[''], 510934321],
  [['a'], 281197430],
  [['storm'], 916563679],
  [['語😀'], 3268972207],
  [[0], 2526150885],
  [[-1], 742820253],
  [[2 ** 31], 3790093678],
  [[1.5], 3430170961],
  [[NaN], 2108141393],
  [[-255n], 376989319],
  [[true], 1941766798],
  [[null], 163949416],
  [[undefined], 355691987],
  [['a', 1], 2851655829],
  [[new Date(5)], 1224619348],
  [[Uint8Array.of(1, 2)], 391804219],
  [[{ b: [1], a: new Set(['y', 'x']) }], 4280024854],
  [
    [
      new Map([
        [2, 1],
        [1, 2],
      ]),
    ],
    3707825562,
  ],
  [[new Point(1, 2)], 4235164432],
])('key %# hashes as it always did', (key, hash) => expect(hashOf(...key)).toBe(hash));

test('equal keys hash equal, whatever their representation', () => {
  fc.assert(
    fc.property(anyValue, (key) => hashOf(key) === hashOf(restated(key))),
    SEEDED,
  );
});

test('only the chosen fields count, in the chosen order', () => {
  expect(hashKey(['a', 'ignored', 'b'], [2, 0])).toBe(hashOf('b', 'a'));
  expect(new Set([hashOf('a', 'b'), hashOf('b', 'a'), hashOf('ab', ''), hashOf('ab')]).size).toBe(4);
});

test.each([
  ['sequential integers', (i) => [i]],
  ['multiples of 1024', (i) => [i * 1024]],
  ['times by the minute', (i) => [1.7e12 + i * 60_000]],
  ['short words', (i) => [i.toString(26)]],
  ['names with one stem', (i) => [`device-${i}`]],
  ['pairs', (i) => [i % 100, Math.floor(i / 100)]],
  ['records', (i) => [{ id: i }]],
])('%s spread evenly', (_name, keyAt) => {
  const hashes = Array.from({ length: 20_000 }, (_, i) => hashOf(...keyAt(i)));
  expect(new Set(hashes).size).toBeGreaterThan(hashes.length - 3);
  for (const tasks of [2, 3, 7, 16, 100]) {
    const loads = new Array(tasks).fill(0);
    for (const hash of hashes) loads[hash % tasks]++;
    const mean = hashes.length / tasks;
    expect(Math.max(...loads.map((load) => Math.abs(load - mean)))).toBeLessThan(4.5 * Math.sqrt(mean));
  }
});
