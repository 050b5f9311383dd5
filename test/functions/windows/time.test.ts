import { BasicBolt, TopologyBuilder } from 'stormless';
import { expect, test } from 'vitest';
import {
  captureOutput,
  contents,
  HOUR,
  Lister,
  MINUTE,
  records,
  Source,
  start,
  START_MS,
  Sum,
  windowing,
} from './harness.js';

const FIELDS = ['at', 'k', 'n'];
const tens = () => new Lister().withTumblingWindow({ ms: 10 }).withTimestampField('at');
const hourly = () => new Lister().withTumblingWindow({ hours: 1 }).withClosedStart();

/** Passes tuples on, but fails those that `refuses` names. */
const gate = (refuses) =>
  class extends BasicBolt {
    declareOutputFields(declarer) {
      declarer.declare(FIELDS);
    }
    execute(input, collector) {
      if (refuses(input.record)) throw new Error('refused');
      collector.emit(input.record);
    }
  };
const statefulRelay = () => Object.assign(new (gate(() => false))(), { initState() {} });

/** How many invocations the topology makes in a stretch of time. */
async function invocationsIn(run, ms) {
  const before = run.usage().lambda.requests;
  await run.advance(ms);
  return run.usage().lambda.requests - before;
}

test.each([
  ['processing', hourly, 5000],
  ['event', () => hourly().withTimestampField('at'), 3 * MINUTE],
])(
  'a one-hour window in %s time needs no replay with a 30-second timeout, and no polling',
  async (_time, bolt, delayMs) => {
    const source = new Source(FIELDS);
    const run = await start(windowing(source, bolt), { 'topology.message.timeout.secs': 30 });
    const atRest = await invocationsIn(run, 10 * MINUTE).then(() => invocationsIn(run, 10 * MINUTE));
    source.rows.push({ at: START_MS + 20 * MINUTE }, { at: START_MS + 20 * MINUTE + 1 });
    await run.advance(10 * MINUTE);
    expect(run.acked('source')).toEqual([0, 1]);
    expect(await invocationsIn(run, 10 * MINUTE)).toBeLessThanOrEqual(atRest + 2);
    await run.advance(20 * MINUTE - 1000);
    expect(records(run)).toEqual([]);
    await run.advance(delayMs);
    expect(records(run)).toMatchObject([{ start: START_MS, end: START_MS + HOUR, get: { length: 2 } }]);
    expect([run.failed('source'), run.tuples('source').length]).toEqual([[], 2]);
    await run.advance(10 * MINUTE);
    expect(await invocationsIn(run, 2 * HOUR)).toBeLessThanOrEqual(12 * atRest + 1);
  },
);

test.each([
  ['directly', false],
  ['through a stateful bolt', true],
])('a tuple that is retried for ten minutes is not late when it comes %s', async (_how, relayed) => {
  const output = captureOutput();
  const source = new Source(FIELDS);
  let shut = true;
  const builder = new TopologyBuilder();
  builder.setSpout('source', source.spout);
  builder
    .setBolt(
      'gate',
      gate(({ at }) => shut && at === 15),
    )
    .shuffleGrouping('source');
  if (relayed) builder.setBolt('relay', statefulRelay).shuffleGrouping('gate');
  builder.setBolt('window', tens).globalGrouping(relayed ? 'relay' : 'gate');
  const run = await start(builder);
  for (const times of [[1, 12], [15], [25, 35]]) {
    source.rows.push(...times.map((at) => ({ at })));
    await run.advance(20_000);
  }
  await run.advance(10 * MINUTE);
  expect(contents(run)).toEqual([[1]]);
  expect(output.join('')).toMatch(/held back for \d+ minutes.*"source" was last caught up at/);
  shut = false;
  await run.advance(5 * MINUTE);
  expect(contents(run)).toEqual([[1], [12, 15], [25], [35]]);
  expect(run.deadLetters()).toEqual([]);
});

test('a spout task that has yet to speak holds the watermark, unless it is caught up', async () => {
  captureOutput();
  const source = new Source(FIELDS);
  source.rows.push({ at: 1 }, { at: 25 }, { at: 2, task: 1 });
  source.down.add(1);
  const run = await start(windowing(source, () => tens().withIdleTime({ hours: 1 }), 3));
  await run.advance(5 * MINUTE);
  expect(contents(run)).toEqual([]);
  source.down.clear();
  await run.advance(15 * MINUTE);
  expect([contents(run), run.deadLetters()]).toEqual([[[1, 2]], []]);
});

test('a spout task that starts late and has a tuple fail was not caught up before it started', async () => {
  captureOutput();
  const source = new Source(FIELDS);
  source.rows.push({ at: 1 }, { at: 25 }, { at: 2, task: 1 });
  source.down.add(1);
  let shut = true;
  const builder = new TopologyBuilder();
  builder.setSpout('source', source.spout, 2);
  builder
    .setBolt(
      'gate',
      gate(({ at }) => shut && at === 2),
    )
    .shuffleGrouping('source');
  builder.setBolt('window', () => tens().withIdleTime({ hours: 1 })).globalGrouping('gate');
  const run = await start(builder);
  await run.advance(10_000);
  source.down.clear();
  await run.advance(6 * MINUTE);
  expect(run.failed('source')).toContain(2);
  shut = false;
  await run.advance(3 * MINUTE);
  expect([contents(run), run.deadLetters()]).toEqual([[[1, 2]], []]);
});

test('a tuple behind the watermark is dead-lettered, and idleness alone makes none late', async () => {
  const source = new Source(FIELDS);
  const run = await start(windowing(source, tens));
  source.rows.push({ at: 1 });
  await run.advance(HOUR);
  source.rows.push({ at: 10 }, { at: 11 });
  await run.advance(HOUR);
  expect(contents(run)).toEqual([[1], [11]]);
  expect(run.deadLetters()).toMatchObject([
    { component: 'window', values: { at: 10 }, reason: expect.stringContaining('1 ms late') },
  ]);
});

test('an input that never speaks holds windows for the idle time and no longer', async () => {
  const source = new Source(FIELDS, ['default', 'quiet']);
  const run = await start(windowing(source, tens));
  source.rows.push({ at: 1 }, { at: 11 });
  await run.advance(50_000);
  expect(contents(run)).toEqual([]);
  await run.advance(20_000);
  expect(contents(run)).toEqual([[1], [11]]);
});

test('untracked tuples move the watermark by the lag alone', async () => {
  const source = new Source(FIELDS);
  const run = await start(
    windowing(source, () => tens().withLag({ ms: 5 })),
    { 'topology.acker.executors': 0 },
  );
  source.rows.push({ at: 1 }, { at: 12 }, { at: 24 });
  await run.advance(10_000);
  expect(contents(run)).toEqual([[1]]);
});

test.each([
  ['directly', false],
  ['through a stateful bolt', true],
])(
  'chained windows, fed %s, fire as time passes and make none of their results late',
  async (_how, relayed) => {
    const source = new Source(FIELDS);
    for (let second = 1; second <= 480; second += 13) {
      const at = START_MS + second * 1000;
      // The rare keys leave their tasks to close windows by the clock, long after the busy one.
      source.rows.push({ at, after: at, k: second % 5 === 0 ? `rare ${second % 3}` : 'busy', n: 1 });
    }
    const builder = new TopologyBuilder();
    builder.setSpout('source', source.spout);
    const sum = (size) => new Sum().withTumblingWindow(size).withTimestampField('at');
    builder.setBolt('first', () => sum({ seconds: 20 }).keyBy(['k']), 3).fieldsGrouping('source', ['k']);
    if (relayed) builder.setBolt('relay', statefulRelay).shuffleGrouping('first');
    builder.setBolt('window', () => sum({ minutes: 1 })).globalGrouping(relayed ? 'relay' : 'first');
    const run = await start(builder);
    await run.advance(8 * MINUTE);
    expect(records(run).length).toBeGreaterThan(2);
    await run.advance(7 * MINUTE);
    const inMinuteTo = (end) =>
      source.rows.filter(({ at }) => Number(at) > end - MINUTE && Number(at) <= end).length;
    const ends = Array.from({ length: 8 }, (_, minute) => START_MS + (minute + 1) * MINUTE);
    expect(records(run).map(({ at, n }) => [at, n])).toEqual(ends.map((end) => [end, inMinuteTo(end)]));
    expect(run.deadLetters()).toEqual([]);
  },
);

test('a session ends after its gap of silence, for each key apart', async () => {
  const source = new Source(FIELDS);
  const at = (minutes, k) => ({ at: minutes, k, n: 1, after: START_MS + minutes * MINUTE });
  source.rows.push(at(0, 'a'), at(1, 'b'), at(3, 'a'), at(6, 'a'), at(20, 'a'));
  const run = await start(
    windowing(source, () => new Lister().withSessionWindow({ minutes: 5 }).keyBy(['k'])),
  );
  await run.advance(30 * MINUTE);
  expect(records(run).map(({ key, get }) => [key.k, get])).toEqual([
    ['b', [1]],
    ['a', [0, 3, 6]],
    ['a', [20]],
  ]);
});
