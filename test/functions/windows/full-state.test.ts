import { FailedError, JoinBolt, resource, TopologyBuilder } from 'stormless';
import { KinesisSpout, SqsSpout } from 'stormless/connectors';
import { expect, test } from 'vitest';
import { ascending, counter, drained, range, start } from '../engine/parts.js';
import { SHARD_KEYS } from './backlog-parts.js';
import { HOUR, Lister, MINUTE, Source, START_MS, windowing } from './harness.js';

const KB = 'x'.repeat(1000);
const limit = (bytes) => ({ 'stormless.state.max.bytes': bytes, 'stormless.retry.max.age.secs': 1 });
const emitted = (run, id, field) => run.recording.tuples.get(id).map((tuple) => tuple.get(field));

function sourceOf(rows) {
  const source = new Source(['n', 'at', 'text']);
  source.rows.push(...rows.map((row, n) => ({ n, text: KB, ...row })));
  return source;
}

/** Rows ten seconds apart in event time, with a pause before every tenth. */
function backfill(count, pauseMs) {
  return counter(0, {
    declareOutputFields: (declarer) => declarer.declare(['n', 'at', 'text']),
    async nextTuple() {
      const n = this.state.get('next', 0);
      if (n === count) return;
      if (pauseMs > 0 && n % 10 === 0) await this.context.sleep(pauseMs);
      this.state.put('next', n + 1);
      this.collector.emit({ n, at: 1 + n * 10_000, text: KB }, n);
    },
  });
}

const windowed = (rows, bolt) => windowing(sourceOf(rows), bolt).createTopology();

function joining(fast, slow) {
  const builder = new TopologyBuilder();
  builder.setSpout('fast', fast);
  builder.setSpout('slow', slow);
  const join = () =>
    new JoinBolt('fast', 'n')
      .join('slow', 'n', 'fast')
      .select('n')
      .withTumblingWindow({ minutes: 1 })
      .withTimestampField('at');
  builder.setBolt('join', join).globalGrouping('fast').globalGrouping('slow');
  return builder.createTopology();
}

test.each([
  ['tumbling', (bolt) => bolt.withTumblingWindow({ minutes: 1 })],
  ['keyed', (bolt) => bolt.withTumblingWindow({ minutes: 1 }).keyBy(['text'])],
  ['sliding', (bolt) => bolt.withWindow({ minutes: 2 }, { minutes: 1 })],
  ['sliding by each tuple', (bolt) => bolt.withWindow({ minutes: 1 })],
  ['session', (bolt) => bolt.withSessionWindow({ minutes: 1 })],
])('a burst of three times the limit all passes through a %s window', async (_, define) => {
  const topology = windowed(
    range(90).map(() => ({})),
    () => define(new Lister()),
  );
  const { run, letters } = await drained(topology, { conf: limit(35_000), record: true });
  expect([ascending(emitted(run, 'window', 'getNew').flat()), letters]).toEqual([range(90), []]);
});

test.each([
  ['time', { minutes: 1 }],
  ['a count', { count: 28 }],
])('each window of %s has the whole limit, and still reports the last as expired', async (_, length) => {
  const rows = range(3 * 28).map((n) => ({ after: START_MS + Math.floor(n / 28) * MINUTE }));
  const topology = windowed(rows, () => new Lister().withTumblingWindow(length));
  const { run, reasons } = start(topology, { conf: limit(35_000), record: true, startTime: START_MS + 1000 });
  await run.advance(4 * MINUTE);
  await run.stop();
  const windows = range(3).map((at) => range(28).map((n) => at * 28 + n));
  expect([emitted(run, 'window', 'get'), reasons]).toEqual([windows, []]);
  expect(emitted(run, 'window', 'getExpired')).toEqual([[], ...windows.slice(0, 2)]);
});

test.each([0, 2000, 20_000])(
  'a backfill whose slower input pauses for %i ms joins every pair',
  async (pauseMs) => {
    const { run, letters } = await drained(joining(backfill(300, 0), backfill(300, pauseMs)), {
      conf: limit(100_000),
      record: true,
    });
    expect([ascending(emitted(run, 'join', 'n')), letters]).toEqual([range(300), []]);
  },
);

test('the faster input of a join waits in SQS, and none of it is late when it comes again', async () => {
  const queue = () => new SqsSpout({ queue: resource('s'), fields: ['n', 'at', 'text'], batchSize: 300 });
  const { run } = start(joining(queue, backfill(300, 2000)), { conf: limit(100_000), record: true });
  await run.feeds.feed(
    'fast',
    range(300).map((n) => ({ n, at: 1 + n * 10_000, text: KB })),
  );
  await run.drain();
  await run.stop();
  expect([ascending(emitted(run, 'join', 'n')), await run.deadLetters()]).toEqual([range(300), []]);
});

test('an event-time window that only just fits gets the tuples that end it', async () => {
  const rows = range(90).map((n) => ({ at: 1 + Math.floor(n / 30) * HOUR }));
  const topology = windowed(rows, () =>
    new Lister().withTumblingWindow({ hours: 1 }).withTimestampField('at'),
  );
  const { run } = await drained(topology, { conf: limit(35_000), record: true });
  expect(emitted(run, 'window', 'get').map((tuples) => tuples.length)).toEqual([30, 30, 30]);
});

test('an event-time window that is larger than the limit ends a drain with the remedy, and loses nothing', async () => {
  const topology = windowed(
    range(90).map(() => ({ at: 1 })),
    () => new Lister().withTumblingWindow({ hours: 1 }).withTimestampField('at'),
  );
  const { run } = start(topology, { conf: limit(35_000) });
  await expect(run.drain()).rejects.toThrow(
    /"window" is full.*shorter windows, or raise stormless.state.max.bytes/,
  );
  await run.stop();
  expect(await run.deadLetters()).toEqual([]);
});

test.each([1, 2])(
  'a window of a quarter of the limit gets in from a shard that was down while another filled %i task(s)',
  async (tasks) => {
    let isDown = true;
    const decode = (body) => {
      const row = JSON.parse(body);
      if (isDown && row.shard === SHARD_KEYS[0]) throw new FailedError('The registry is down.');
      return row;
    };
    const builder = new TopologyBuilder();
    const fields = ['n', 'at', 'text'];
    builder.setSpout('in', () => new KinesisSpout({ stream: resource('s'), fields, decode, batchSize: 2 }));
    const bolt = () => new Lister().withTumblingWindow({ seconds: 22 }).withTimestampField('at');
    builder.setBolt('window', bolt, tasks).fieldsGrouping('in', ['text']);
    const { run } = start(builder.createTopology(), { conf: limit(100_000), record: true });
    const rows = range(154).map((n) => ({
      n,
      at: 1 + n * 1000,
      text: KB,
      shard: SHARD_KEYS[n < 44 ? 0 : 1],
    }));
    await run.feeds.feed('in', rows, { key: 'shard' });
    await run.advance(3 * MINUTE);
    isDown = false;
    await run.drain();
    await run.stop();
    expect([ascending(emitted(run, 'window', 'get').flat()), await run.deadLetters()]).toEqual([
      range(154),
      [],
    ]);
  },
);
