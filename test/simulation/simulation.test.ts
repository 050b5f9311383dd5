import { expect, test } from 'vitest';
import { simulateExact } from './exact/simulate.js';
import { describeFailure, FAMILY_COUNT, simulate } from './simulate.js';
import { simulateTime } from './time/simulate.js';

const SEEDS_PER_TEST = 40;

/** Keeps to the family of the first seed. */
async function expectNoViolations(from) {
  const outcomes = [];
  for (let step = 0; step < SEEDS_PER_TEST; step++) outcomes.push(await simulate(from + FAMILY_COUNT * step));
  expect(outcomes.filter(({ violations }) => violations.length > 0).map(describeFailure)).toEqual([]);
  expect(outcomes.some(({ failures }) => failures > 0)).toBe(true);
  expect(new Set(outcomes.filter(({ inlined }) => inlined > 0).map(({ inlining }) => inlining))).toEqual(
    new Set(['on', 'switching']),
  );
}

test.each([1, 121, 241, 361])('no false ack and no lost tuple, from seed %i', expectNoViolations);

test.each([2, 122, 242])(
  'counts, windows and joins are exact through outages and full states, from seed %i',
  expectNoViolations,
);

test('no record within its lag is late, and the watermark fires exact windows', () => expectNoViolations(3));

test.each([4, 164])(
  'counts, windows, joins and timers are exact across rescales, from seed %i',
  expectNoViolations,
);

test.each([
  ['a stalled task learns of a shard from a sibling that has no reason to tell', 1030],
  ['the retry of an early firing is not late in a roll-up', 2236],
  ['a Kafka batch whose invocation hung before it left a hold is not late', 3076],
  ['an invocation that outlives its timeout does not end the hold of its retry', 4520],
])('%s', async (_, number) => {
  expect((await simulateTime(number, { moving: true })).violations).toEqual([]);
});

test('a seed replays exactly', async () => {
  for (const seed of [7, 19, 28, 2, 5, 8, 3, 6]) expect(await simulate(seed)).toEqual(await simulate(seed));
});

test('two tasks of a join that each wait for an origin which the other holds back get going again', async () => {
  const spout = { kind: 'scheduled', tasks: 2, ids: 'random', hops: [] };
  const scenario = {
    subject: {
      kind: 'join',
      tasks: 2,
      eventTime: true,
      ordered: true,
      shape: 'sliding',
      lengthSecs: 6,
      slideSecs: 2,
    },
    maxBytes: 13_000,
    sources: [
      { ...spout, id: 's0', pauseMs: 0 },
      { ...spout, id: 's1', pauseMs: 2000 },
    ],
    bursts: [
      { atSecs: 0, records: 43 },
      { atSecs: 13, records: 3 },
    ],
    sibling: { input: 's0', failsOnceAt: 2 },
    horizonSecs: 20,
    retryAgeSecs: 5,
    maxPending: 0,
    severity: 'calm',
    faults: { duplicate: 0.05, throttle: 0.1, lostReply: 0.05, partialSend: 0.05 },
    fuse: true,
  };
  expect((await simulateExact(5914, { pinned: scenario })).violations).toEqual([]);
});
