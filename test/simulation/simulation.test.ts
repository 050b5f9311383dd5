import { expect, test } from 'vitest';
import { describeFailure, simulate } from './simulate.js';

const SEEDS_PER_TEST = 50;

test.each([1, 51, 101, 151])('no false ack and no lost tuple, from seed %i', async (from) => {
  const outcomes = [];
  for (let seed = from; seed < from + SEEDS_PER_TEST; seed++) outcomes.push(await simulate(seed));
  expect(outcomes.filter(({ violations }) => violations.length > 0).map(describeFailure)).toEqual([]);
  expect(outcomes.some(({ failures }) => failures > 0)).toBe(true);
});

test('a seed replays exactly', async () => {
  for (const seed of [3, 7, 10]) expect(await simulate(seed)).toEqual(await simulate(seed));
});
