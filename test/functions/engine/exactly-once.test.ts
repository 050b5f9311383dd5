import { TopologyBuilder } from 'stormless';
import { expect, test } from 'vitest';
import { Dice } from '../../../infra/local/dice.js';
import { basic, chain, counter, drained, forward, range, rich, stateful } from './parts.js';

const SEEDS = range(Number(process.env.STORMLESS_SEEDS ?? 12));
const FAULTS = { duplicate: 0.05, crash: 0.05, throttle: 0.05 };

/** Counts by `keyOf`, passes the tuple on, and throws after its put one time in twenty. */
function counting(dice, keyOf) {
  return basic(function (input, collector) {
    const key = keyOf(input.get('n'));
    this.state.put(key, this.state.get(key, 0) + 1);
    collector.emit(input.record);
    if (dice.chance(0.05)) throw new Error('after the put');
  }, stateful);
}

function wordCount(dice, exact) {
  const builder = new TopologyBuilder();
  const split = basic((input, collector) => {
    // The same word twice from one line must count twice.
    for (const n of [input.get('n') % 3, input.get('n') % 3, 3]) collector.emit({ n });
    if (dice.chance(0.05)) throw new Error('after the emits');
  });
  builder.setBolt('split', split, 2).shuffleGrouping(builder.setSpout('in', counter(30)));
  const count = builder.setBolt('count', counting(dice, String), 2).fieldsGrouping('split', ['n']);
  if (exact) count.exactlyOnce();
  return builder.createTopology();
}

async function stateAfterFaults(makeTopology, seed, id = 'count') {
  const { run } = await drained(makeTopology(new Dice(seed, 99)), { seed, faults: FAULTS });
  return Object.fromEntries(await run.state(id));
}

const WORDS = { 0: 20, 1: 20, 2: 20, 3: 30 };

test('word count is exact under duplicates, crashes, throttles and thrown errors', async () => {
  for (const seed of SEEDS)
    expect(await stateAfterFaults((dice) => wordCount(dice, true), seed), `seed ${seed}`).toEqual(WORDS);
}, 0);

test('without exactlyOnce, the same word count counts too many', async () => {
  const counts = await stateAfterFaults((dice) => wordCount(dice, false), 1);
  expect(counts[3]).toBeGreaterThan(WORDS[3]);
});

test('two stages in a row are exact', async () => {
  const twoStages = (dice) => {
    const builder = new TopologyBuilder();
    builder
      .setBolt('first', counting(dice, String), 2)
      .fieldsGrouping(builder.setSpout('in', counter(30)), ['n']);
    builder.setBolt('between', forward, 2).shuffleGrouping('first');
    builder
      .setBolt(
        'count',
        counting(dice, (n) => n % 2),
      )
      .globalGrouping('between')
      .exactlyOnce();
    return builder.createTopology();
  };
  for (const seed of SEEDS)
    expect(await stateAfterFaults(twoStages, seed), `seed ${seed}`).toEqual({ 0: 15, 1: 15 });
}, 0);

test('equal message ids of two spouts and two tasks, a diamond and an all grouping each count', async () => {
  const tangle = (dice) => {
    const builder = new TopologyBuilder();
    builder.setSpout('a', counter(5), 2);
    builder.setSpout('b', counter(5));
    builder.setBolt('left', forward, 3).allGrouping('a').allGrouping('b');
    builder.setBolt('right', forward, 2).shuffleGrouping('a').shuffleGrouping('b');
    builder
      .setBolt(
        'count',
        counting(dice, () => 'all'),
      )
      .globalGrouping('left')
      .globalGrouping('right')
      .exactlyOnce();
    return builder.createTopology();
  };
  for (const seed of SEEDS.slice(0, 6))
    expect(await stateAfterFaults(tangle, seed), `seed ${seed}`).toEqual({ all: 15 * (3 + 1) });
});

test('a replay that is shuffled reaches the task that saw it first', async () => {
  const shuffled = (dice) => {
    const count = basic(function () {
      const key = this.context.getThisTaskIndex();
      this.state.put(key, this.state.get(key, 0) + 1);
    }, stateful);
    const flaky = basic((input, collector) => {
      collector.emit(input.record);
      if (dice.chance(0.3)) throw new Error('after the emit');
    });
    return chain(counter(60), { flaky, count: [count, (bolt) => bolt.setNumTasks(3).exactlyOnce()] });
  };
  const counts = Object.values(await stateAfterFaults(shuffled, 1));
  expect([counts.length, counts.reduce((sum, count) => sum + count)]).toEqual([3, 60]);
});

test('an emit towards exactlyOnce whose id a replay would not repeat is refused', async () => {
  const unanchored = rich(function (input) {
    this.collector.emit(input.record);
  });
  const count = [counting(new Dice(1), String), (bolt) => bolt.exactlyOnce()];
  await expect(drained(chain(counter(1), { unanchored, count }))).rejects.toThrow(
    /Anchor each such emit to exactly one input/,
  );
});

test('replays that outlast the horizon, because another bolt is busy, still count once', async () => {
  const count = basic(function () {
    this.state.put('all', this.state.get('all', 0) + 1);
  }, stateful);
  const randomIds = counter(0, {
    nextTuple() {
      const n = this.state.get('next', 0);
      if (n === 60) return;
      this.state.put('next', n + 1);
      this.collector.emit({ n }, `${n}x`);
    },
  });
  const builder = new TopologyBuilder();
  builder.setSpout('in', randomIds);
  builder.setBolt('quick', count).globalGrouping('in').exactlyOnce({ horizonSecs: 300 });
  const full = builder.setBolt('full', count).globalGrouping('in').exactlyOnce({ horizonSecs: 1800 });
  full.addConfiguration('stormless.state.max.bytes', 600);
  const { run, reasons } = await drained(builder.createTopology({ 'stormless.retry.max.age.secs': 120 }));
  expect(reasons[0]).toMatch(/"full" is busy: the tuple ids that may yet come again fill/);
  for (const id of ['quick', 'full']) expect((await run.state(id)).get('all')).toBe(60);
});
