import { expect, test } from 'vitest';
import { describeFailure, simulate } from './simulate.js';

const SEEDS_PER_TEST = 50;

/** Takes every other seed, which keeps to one family of scenarios. */
async function expectNoViolations(from) {
  const outcomes = [];
  for (let step = 0; step < SEEDS_PER_TEST; step++) outcomes.push(await simulate(from + 2 * step));
  expect(outcomes.filter(({ violations }) => violations.length > 0).map(describeFailure)).toEqual([]);
  expect(outcomes.some(({ failures }) => failures > 0)).toBe(true);
}

test.each([1, 101, 201, 301])('no false ack and no lost tuple, from seed %i', expectNoViolations);

test.each([2, 102, 202, 302])(
  'counts, windows and joins are exact through outages and full states, from seed %i',
  expectNoViolations,
);

test('a seed replays exactly', async () => {
  for (const seed of [5, 13, 19, 2, 4, 6, 8]) expect(await simulate(seed)).toEqual(await simulate(seed));
});

test('two tasks of a join that each wait for an origin which the other holds back get going again', async () => {
  const { subject, violations } = await simulate(11_828);
  expect([subject.kind, subject.tasks, violations]).toEqual(['join', 2, []]);
});
