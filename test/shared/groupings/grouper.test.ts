import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { TopologyError } from '../../../shared/base/errors.js';
import { createGrouper } from '../../../shared/groupings/grouper.js';
import { hashKey } from '../../../shared/groupings/hash-key.js';
import { freeze } from '../../../shared/wire/values.js';
import { anyValue, SEEDED, seededRandom } from '../wire/arbitraries.js';

function grouper(grouping, { fields = [], replayStable = false, ...options } = {}) {
  return createGrouper({
    input: { source: 'split', stream: 'default', grouping, fields, replayStable, backEdge: false },
    streamFields: ['n', 'key'],
    boltId: 'count',
    tasks: 4,
    firstTaskId: 10,
    senderTaskId: 3,
    random: seededRandom(1),
    ...options,
  });
}

function loads(times, choose, tasks = 4) {
  const counts = new Array(tasks).fill(0);
  for (let i = 0; i < times; i++) counts[choose(i)]++;
  return counts;
}

const anyTasks = fc.integer({ min: 1, max: 40 });

test.each(['shuffle', 'localOrShuffle'])('%s deals tuples out exactly evenly', (grouping) => {
  fc.assert(
    fc.property(anyTasks, fc.nat(), (tasks, seed) => {
      const shuffle = grouper(grouping, { tasks, random: seededRandom(seed) });
      expect(loads(tasks * 3, () => shuffle.choose([], 0), tasks)).toEqual(new Array(tasks).fill(3));
    }),
    SEEDED,
  );
});

test.each(['shuffle', 'none'])('%s stays even when each instance sends one tuple', (grouping) => {
  const random = seededRandom(2);
  expect(Math.min(...loads(4000, () => grouper(grouping, { random }).choose([], 0)))).toBeGreaterThan(900);
});

test.each(['shuffle', 'localOrShuffle', 'none'])('a replay-stable %s goes by id alone', (grouping) => {
  const stable = grouper(grouping, { replayStable: true, tasks: 7 });
  expect([8, 8, 2 ** 32 - 1, 8].map((idHash, n) => stable.choose([n], idHash))).toEqual([1, 1, 3, 1]);
});

test('fields goes by the hash of its fields alone', () => {
  fc.assert(
    fc.property(anyTasks, anyValue.map(freeze), fc.nat(), (tasks, key, n) => {
      expect(grouper('fields', { tasks, fields: ['key'] }).choose([n, key], n)).toBe(
        hashKey([key], [0]) % tasks,
      );
    }),
    SEEDED,
  );
});

test.each(['global', 'fields'])('%s with no fields sends everything to the first task', (grouping) => {
  const global = grouper(grouping);
  expect(loads(20, (i) => global.choose([i, i], i))).toEqual([20, 0, 0, 0]);
});

test('all reaches every task', () => expect(grouper('all').choose([], 0)).toEqual([0, 1, 2, 3]));

test('partial key splits a hot key evenly over the same two tasks from every sender', () => {
  fc.assert(
    fc.property(anyTasks, fc.string(), (tasks, key) => {
      const [one, another] = [1, 2].map((seed) => {
        const partial = grouper('partialKey', { tasks, fields: ['key'], random: seededRandom(seed) });
        return loads(10, (i) => partial.choose([i * seed, key], i), tasks);
      });
      expect(one.filter(Boolean)).toEqual(tasks === 1 ? [10] : [5, 5]);
      expect(another).toEqual(one);
    }),
    SEEDED,
  );
});

test('a custom grouping sees the sender and real values, and answers in task ids', () => {
  const chooseTasks = vi.fn().mockReturnValueOnce([13, 10]).mockReturnValueOnce([]);
  const custom = grouper('custom', { custom: { chooseTasks } });
  expect(custom.choose([1, freeze({ a: 1 })], 0)).toEqual([3, 0]);
  expect(chooseTasks).toHaveBeenCalledWith(3, [1, { a: 1 }]);
  expect(custom.choose([1, 2], 0)).toEqual([]);
});

test.each([[[9]], [[14]], [[10.5]], [['10']], [10], [undefined], [Promise.resolve([10])]])(
  'a custom grouping that answers %o is refused with the valid ids',
  (answer) => {
    const choose = () => grouper('custom', { custom: { chooseTasks: () => answer } }).choose([], 0);
    expect(choose).toThrow(TopologyError);
    expect(choose).toThrow(/bolt "count".*"split".*10 to 13/s);
  },
);
