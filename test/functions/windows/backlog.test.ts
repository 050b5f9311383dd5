import { FailedError, resource, TopologyBuilder } from 'stormless';
import { SqsSpout } from 'stormless/connectors';
import { describe, expect, test } from 'vitest';
import { startLocalRun } from '../../../infra/local/local-run.js';
import {
  counting,
  DAY,
  fields,
  gauge,
  passing,
  PAST_MS,
  range,
  relay,
  SHARD_KEYS,
  slow,
  STREAMS,
} from './backlog-parts.js';
import { captureOutput, HOUR, MINUTE, start, Sum } from './harness.js';

describe.each(Object.keys(STREAMS))('from %s', (kind) => {
  test.each([
    ['is new', 0],
    ['has been silent for longer than its mark lasts', 8 * DAY],
  ])('a shard that %s holds the watermark while its first batch is delayed', async (_how, silenceMs) => {
    captureOutput();
    let down = false;
    const decode = (body) => {
      const row = JSON.parse(body);
      if (down && row.k === 'a') throw new FailedError('The registry is down.');
      return row;
    };
    const { seen, bolt } = gauge({ seconds: 10 });
    const builder = new TopologyBuilder();
    builder.setSpout('in', () => STREAMS[kind]({ decode }));
    builder.setBolt('window', bolt).globalGrouping('in');
    const run = await start(builder);
    let fed = 0;
    const feed = async (keys, seconds) => {
      for (const end = fed + seconds * keys.length; fed < end; await run.advance(1000)) {
        const at = PAST_MS + fed * 1000;
        await run.feed(
          'in',
          keys.map((k) => ({ at, k, n: 1 })),
          { key: 'k' },
        );
        fed += keys.length;
      }
    };
    if (silenceMs > 0) await feed(SHARD_KEYS, 1).then(() => run.advance(silenceMs));
    fed += 100;
    await feed(SHARD_KEYS.slice(1), 45);
    expect(seen.total).toBeGreaterThan(0);
    down = true;
    await feed(SHARD_KEYS, 40);
    down = false;
    await run.advance(5 * MINUTE);
    expect([seen.total, run.deadLetters()]).toEqual([fed - 100, []]);
  });

  test.each([
    ['three shards are quiet', { shardOf: () => 'a' }],
    ['most tasks hear nothing from a shard', { tasks: 8 }],
    ['a stateful bolt lies between', { relays: 1 }],
    [
      'all these hold, with two stateful bolts',
      { shardOf: (k) => (k === 'a' ? k : 'b'), tasks: 4, relays: 2 },
    ],
  ])(
    'windows fire as a backlog is read, though %s',
    async (_what, { shardOf = (k) => k, tasks = 1, relays = 0 }) => {
      const { seen, bolt } = gauge({ minutes: 1 });
      const builder = new TopologyBuilder();
      builder.setSpout('in', () => STREAMS[kind]({ batchSize: 20 }));
      // Kafka cannot be asked, so its quiet partitions are trusted only up to 80 s ago.
      let last = builder.setBolt('slow', slow(kind === 'kafka' ? 340 : 40)).shuffleGrouping('in');
      for (const index of range(relays))
        last = builder.setBolt(`relay${index}`, relay, 2).shuffleGrouping(last);
      builder.setBolt('window', bolt, tasks).fieldsGrouping(last, ['k']);
      const run = await start(builder);
      await run.feed(
        'in',
        SHARD_KEYS.map((k) => ({ at: PAST_MS, k, n: 1 })),
        { key: 'k' },
      );
      await run.advance(2 * MINUTE);
      const rows = range(1000).map((i) => ({ at: PAST_MS + HOUR + i * 1000, k: SHARD_KEYS[i % 4], n: 1 }));
      await run.feed(
        'in',
        rows.map((row) => ({ ...row, shard: shardOf(row.k) })),
        { key: 'shard' },
      );
      await run.drain();
      expect([seen.total, run.deadLetters()]).toEqual([1004, []]);
      expect(seen.peak).toBeLessThan(500);
    },
  );
});

test('a backfill of 30 days through a stateful bolt holds no more than three times what one of a day does', async () => {
  const peakOf = async (days) => {
    const { seen, bolt } = gauge({ hours: 1 });
    const rowAt = (i) => ({ at: PAST_MS + 1 + i * 5 * MINUTE, k: `k${i % 5}`, n: 1 });
    const builder = new TopologyBuilder();
    builder.setSpout('in', counting(days * 288, rowAt)).setMaxSpoutPending(32);
    builder.setBolt('slow', slow(5)).shuffleGrouping('in');
    builder.setBolt('relay', relay, 2).fieldsGrouping('slow', ['k']);
    builder.setBolt('window', bolt, 2).fieldsGrouping('relay', ['k']);
    const run = await start(builder);
    await run.drain();
    expect([seen.total, run.deadLetters()]).toEqual([days * 288, []]);
    return seen.peak;
  };
  expect(await peakOf(30)).toBeLessThanOrEqual(3 * (await peakOf(1)));
});

test.each([1, 2])(
  'a light shard that races ahead through %i stateful bolts waits for a heavy one, and the state never fills',
  async (relays) => {
    const output = captureOutput();
    const { seen, bolt } = gauge({ hours: 1 });
    const builder = new TopologyBuilder();
    let last = builder.setSpout('in', () => STREAMS.kinesis({ batchSize: 50 }));
    for (const index of range(relays))
      last = builder.setBolt(`relay${index}`, relay, 2).shuffleGrouping(last);
    builder
      .setBolt('window', bolt)
      .globalGrouping(last)
      .addConfiguration('stormless.state.max.bytes', 30_000);
    const run = await start(builder);
    const rows = range(2000).map((i) => ({ at: PAST_MS + 1 + i * 2 * MINUTE, k: i % 4 ? 'a' : 'b', n: 1 }));
    await run.feed('in', rows, { key: 'k' });
    await run.drain();
    expect([seen.total, run.deadLetters()]).toEqual([2000, []]);
    expect(output.join('')).not.toMatch(/is full/);
  },
);

test('a window fires behind another as a backlog is read, though one task of the first has no keys', async () => {
  const { seen, bolt } = gauge({ minutes: 10 });
  const builder = new TopologyBuilder();
  const rowAt = (i) => ({ at: PAST_MS + 1 + i * 30_000, k: i === 0 ? 'once' : 'busy', n: 1 });
  builder.setSpout('in', counting(2000, rowAt)).setMaxSpoutPending(32);
  builder.setBolt('slow', slow(20)).shuffleGrouping('in');
  const minutes = () => new Sum().withTumblingWindow({ minutes: 1 }).withTimestampField('at').keyBy(['k']);
  builder.setBolt('first', minutes, 8).fieldsGrouping('slow', ['k']);
  builder.setBolt('window', bolt).globalGrouping('first');
  const run = await start(builder);
  await run.drain();
  expect([seen.total, run.deadLetters()]).toEqual([2000, []]);
  expect(seen.peak).toBeLessThan(250);
});

test('a message of a queue that is retried for ten minutes is not late', async () => {
  captureOutput();
  let shut = true;
  const { seen, bolt } = gauge({ seconds: 10 });
  const builder = new TopologyBuilder();
  builder.setSpout('in', () => new SqsSpout({ queue: resource('in'), fields }));
  const gate = passing(({ k }) => {
    if (shut && k === 'bad') throw new Error('refused');
  });
  builder.setBolt('gate', gate).shuffleGrouping('in');
  builder.setBolt('window', bolt).globalGrouping('gate');
  const run = await start(builder);
  for (const [index, k] of ['a', 'a', 'bad', 'a', 'a'].entries()) {
    await run.feed('in', [{ at: PAST_MS + index * MINUTE, k, n: 1 }]);
    await run.advance(2 * MINUTE - 10_000);
  }
  expect(seen.total).toBe(2);
  shut = false;
  await run.advance(5 * MINUTE);
  expect([seen.total, run.deadLetters()]).toEqual([5, []]);
});

test('windows fire close behind the backlog of a queue, however long its messages had waited', async () => {
  const { seen, bolt } = gauge({ minutes: 1 });
  const builder = new TopologyBuilder();
  builder.setSpout('in', () => new SqsSpout({ queue: resource('in'), fields, fifo: true }));
  builder.setBolt('slow', slow(500)).shuffleGrouping('in');
  builder.setBolt('window', bolt).globalGrouping('slow');
  const run = await start(builder);
  for (const minute of range(4)) {
    await run.feed(
      'in',
      range(200).map((i) => ({ at: PAST_MS + 1 + (minute * 200 + i) * 6000, k: 'a', n: 1 })),
    );
    await run.advance(MINUTE);
  }
  await run.advance(5 * MINUTE);
  await run.drain();
  expect([seen.total, run.deadLetters()]).toEqual([800, []]);
  expect(seen.peak).toBeLessThan(70);
});

test('a first backfill that takes ten minutes loses nothing of a spout task that is slow to reach the window', async () => {
  const { seen, bolt } = gauge({ hours: 1 });
  const builder = new TopologyBuilder();
  const rowAt = (i) => ({ at: PAST_MS + 1 + i * 10 * MINUTE, k: 'a', n: 1 });
  const slowly = (Spout) =>
    class extends Spout {
      async nextTuple() {
        if (this.state.get('next', 0) < 150) await this.context.sleep(4000);
        super.nextTuple();
      }
    };
  builder.setSpout('dense', counting(150, rowAt));
  builder.setSpout('sparse', slowly(counting(150, rowAt)));
  const filter = passing();
  filter.prototype.execute = ({ record }, collector) => {
    if (record.at === rowAt(140).at) collector.emit(record);
  };
  builder.setBolt('filter', filter).shuffleGrouping('sparse');
  builder.setBolt('window', bolt).globalGrouping('dense').globalGrouping('filter');
  const run = await start(builder);
  await run.advance(12 * MINUTE);
  await run.drain();
  expect([seen.total, run.deadLetters()]).toEqual([151, []]);
});

test.each([
  ['the end of a backlog', 25],
  ['what came while a slow batch was out', 10],
])(
  'in Kafka, %s is not late, though it fails for minutes and does not say when it arrived',
  async (_, firstCount) => {
    const { seen, bolt } = gauge({ seconds: 10 });
    const builder = new TopologyBuilder();
    builder.setSpout('in', () => STREAMS.kafka({ batchSize: 20 }));
    const flaky = passing(async ({ at, k }, context) => {
      if (k === 'a' && at === PAST_MS + 1) await context.sleep(8000);
      if (k === 'a' && at > PAST_MS + 20_000 && context.now() < PAST_MS + 40 * DAY + 5 * MINUTE)
        throw new FailedError();
    });
    builder.setBolt('flaky', flaky, 4).fieldsGrouping('in', ['k']);
    builder.setBolt('window', bolt).fieldsGrouping('flaky', ['k']);
    const run = await start(builder);
    const rows = range(25).map((i) => ({ at: PAST_MS + 1 + i * 1000, k: 'a', n: 1 }));
    await run.feed('in', rows.slice(0, firstCount), { key: 'k' });
    await run.advance(3000);
    await run.feed('in', [...rows.slice(firstCount), { at: PAST_MS + MINUTE, k: 'b', n: 1 }], { key: 'k' });
    await run.advance(10 * MINUTE);
    await run.drain();
    expect([seen.total, run.deadLetters()]).toEqual([26, []]);
  },
);

test('a Kafka partition with a record every 45 s has no lag once an outage is over', async () => {
  let isDown = true;
  const decode = (body) => {
    if (isDown) throw new FailedError();
    return JSON.parse(body);
  };
  const builder = new TopologyBuilder();
  builder.setSpout('in', () => STREAMS.kafka({ decode }));
  builder.setBolt('window', gauge({ seconds: 10 }).bolt).globalGrouping('in');
  const lags = [];
  const activity = ({ component }, { acked, backlogMs }) =>
    component === 'in' && acked > 0 && lags.push(backlogMs);
  const run = startLocalRun(builder.createTopology(), { monitor: { activity }, write: () => {} });
  for (const index of range(8)) {
    await run.feeds.feed('in', [{ at: Math.floor(run.now()), k: 'a', n: 1 }], { key: 'k' });
    await run.advance(index === 0 ? 65_000 : 45_000);
    isDown = false;
    if (index === 0) await run.advance(3000);
  }
  await run.stop();
  expect(lags[0]).toBeGreaterThan(60_000);
  expect(lags.slice(1)).toEqual(Array(7).fill(0));
});
