// STORMLESS_SEEDS raises the number of seeds.
import { BasicBolt, JoinBolt, TopologyBuilder } from 'stormless';
import { completeTopology } from 'stormless/local';
import { expect, test } from 'vitest';
import { captureOutput, randomFrom, Source, Sum } from './harness.js';

const SEEDS = Number(process.env.STORMLESS_SEEDS ?? 24);
const TIMEOUT_MS = 30_000 + SEEDS * 5000;
const RATE = 0.05;
const faults = { duplicate: RATE, crash: RATE, throttle: RATE };
const FIELDS = ['at', 'k', 'n'];
const ROWS = Array.from({ length: 90 }, (_, n) => ({ at: n * 7 + 1, k: `key ${(n * n) % 5}`, n }));
const endOf = ({ at }) => Math.ceil(at / 100) * 100;

/** Keeps what it is given, once, where a test can read it. */
class Keep extends BasicBolt {
  state;
  initState(state) {
    this.state = state;
  }
  execute(input) {
    const row = input.getValues().join();
    this.state.put(row, this.state.get(row, 0) + 1);
  }
}

const flaky = (mishap) =>
  class extends BasicBolt {
    declareOutputFields(declarer) {
      declarer.declare(FIELDS);
    }
    execute(input, collector) {
      collector.emit(input.record);
      mishap();
    }
  };

async function expectOnEverySeed(wire, sources, rows: unknown[][]) {
  captureOutput();
  let replays = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const random = randomFrom(seed);
    const mishap = () => {
      if (random() < RATE) throw new Error('mishap');
    };
    const builder = new TopologyBuilder();
    wire(builder, mishap);
    builder.setBolt('keep', Keep).globalGrouping('window').exactlyOnce();
    const run = await completeTopology(builder.createTopology(), { sources, seed, faults });
    expect(run.deadLetters(), `seed ${seed}`).toEqual([]);
    expect(run.state('keep'), `seed ${seed}`).toEqual(new Map(rows.map((row) => [row.join(), 1])));
    replays += run.failed('left').length;
  }
  expect(replays).toBeGreaterThan(SEEDS);
}

test(
  'two windowed sums in a row are exact under duplicates, crashes, throttles and errors',
  { timeout: TIMEOUT_MS },
  () => {
    const wire = (builder, mishap) => {
      const sum = (ms) => new Sum(mishap).withTumblingWindow({ ms }).withTimestampField('at');
      builder.setSpout('left', new Source(FIELDS).spout, 2);
      builder.setBolt('flaky', flaky(mishap), 2).shuffleGrouping('left');
      builder.setBolt('first', () => sum(50).keyBy(['k']), 2).fieldsGrouping('flaky', ['k']);
      builder.setBolt('window', () => sum(100)).globalGrouping('first');
    };
    const sumTo = (end) => ROWS.reduce((sum, row) => sum + (endOf(row) === end ? row.n : 0), 0);
    const sums = [...new Set(ROWS.map(endOf))].map((end) => [end, undefined, sumTo(end)]);
    return expectOnEverySeed(wire, { left: ROWS }, sums);
  },
);

test('a join is exact under duplicates, crashes, throttles and errors', { timeout: TIMEOUT_MS }, () => {
  const wire = (builder, mishap) => {
    const join = () =>
      new JoinBolt('flaky', 'k')
        .leftJoin('right', 'k', 'flaky')
        .select('flaky:n, right:n')
        .withTumblingWindow({ ms: 100 })
        .withTimestampField('at');
    builder.setSpout('left', new Source(FIELDS).spout, 2);
    builder.setSpout('right', new Source(FIELDS).spout);
    builder.setBolt('flaky', flaky(mishap)).shuffleGrouping('left');
    builder.setBolt('window', join, 2).fieldsGrouping('flaky', ['k']).fieldsGrouping('right', ['k']);
  };
  const right = ROWS.filter(({ n }) => n % 7 === 0);
  const pairs = ROWS.flatMap((row) => {
    const matches = right.filter((other) => other.k === row.k && endOf(other) === endOf(row));
    return matches.length > 0 ? matches.map(({ n }) => [row.n, n]) : [[row.n, null]];
  });
  return expectOnEverySeed(wire, { left: ROWS, right }, pairs);
});
