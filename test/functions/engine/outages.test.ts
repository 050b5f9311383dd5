// An id is forgotten only when nothing can send it again.
import { FailedError, resource, TopologyBuilder } from 'stormless';
import { DynamoDBStreamSpout, KafkaSpout, KinesisSpout, SqsSpout } from 'stormless/connectors';
import { expect, test } from 'vitest';
import { LogReader } from '../../../functions/log/log-reader.js';
import { lagMockName } from '../../../functions/spout/events/progress.js';
import { logPartition } from '../../../shared/plan/names.js';
import { basic, counter, drained, range, start, stateful } from './parts.js';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const START_MS = Date.UTC(2030, 0, 1);
/** An id that ends in no digit shares nothing with the next, so each takes 20 bytes. */
const idOf = (n) => `${n}-event`;
const options = { fields: ['n'], messageId: ({ n }) => idOf(n) };
const SOURCES = {
  Kinesis: () => new KinesisSpout({ stream: resource('s'), ...options }),
  SQS: () => new SqsSpout({ queue: resource('s'), ...options }),
};
const count = basic(function () {
  this.state.put('all', this.state.get('all', 0) + 1);
}, stateful);
const records = (from, to) =>
  range(to)
    .slice(from)
    .map((n) => ({ n }));
const counted = async (run) => (await run.state('count')).get('all');

function counting(spout) {
  const builder = new TopologyBuilder();
  builder.setSpout('in', spout);
  return { builder, counter: builder.setBolt('count', count).globalGrouping('in').exactlyOnce() };
}

/** The most bytes that the ids of "count" take at the end of any minute, until it has counted `total`. */
async function peakIdBytes(run, total) {
  const log = new LogReader(logPartition('count', 0));
  let peak = 0;
  while (((await counted(run)) ?? 0) < total) {
    await run.advance(MINUTE);
    await log.refresh(run.cloud);
    log.ledger.forgetIdsReleasedBefore(run.now() - 2 * MINUTE);
    peak = Math.max(peak, log.ledger.seen.sizeBytes);
  }
  return peak;
}

test.each(Object.entries(SOURCES))(
  'a sink beside the counter is down for three days, and %s records count once',
  async (_, spout) => {
    const { builder } = counting(spout);
    const sink = basic(function () {
      const ms = this.context.now() - START_MS;
      if (ms > 10_000 && ms < 72 * HOUR) throw new FailedError('down');
    });
    builder.setBolt('sink', sink).globalGrouping('in');
    // Long timeouts and a short retry age make the days pass in fewer steps.
    const conf = { 'topology.message.timeout.secs': 300, 'stormless.retry.max.age.secs': 1 };
    const { run } = start(builder.createTopology(), { conf, schedules: 'once' });
    await run.feeds.feed('in', records(0, 1000));
    await run.advance(11_000);
    await run.feeds.feed('in', records(1000, 2000));
    await run.advance(10 * MINUTE);
    // A producer's repeats, which come within the horizon and then wait out the outage.
    await run.feeds.feed('in', records(0, 100));
    await run.advance(72 * HOUR);
    await run.drain();
    await run.stop();
    expect(await counted(run)).toBe(2000);
  },
);

test.each(Object.entries(SOURCES))(
  'a backlog of three days in %s never fills a state with room for a day of its ids',
  async (name) => {
    const [PER_HOUR, LIMIT] = [100, 24 * 100 * 20];
    const Spout = name === 'SQS' ? SqsSpout : KinesisSpout;
    class Backlogged extends Spout {
      split(event) {
        const arrivalOf = ({ data }) =>
          START_MS - 72 * HOUR + (JSON.parse(String(data.body)).at * HOUR) / PER_HOUR;
        return super.split(event).map((record) => ({ ...record, arrivedAtMs: arrivalOf(record) }));
      }
    }
    const source = { [name === 'SQS' ? 'queue' : 'stream']: resource('s'), batchSize: 10 };
    const { builder, counter } = counting(() => new Backlogged({ ...source, ...options }));
    counter.addConfiguration('stormless.state.max.bytes', LIMIT);
    // It takes 48 minutes, which is within the horizon.
    const slow = basic(function () {
      return this.context.sleep(400);
    });
    builder.setBolt('slow', slow).globalGrouping('in');
    const { run, reasons } = start(builder.createTopology());
    // Every tenth record is repeated by its producer half an hour later.
    const backlog = range(72 * PER_HOUR).flatMap((n) => [
      { n, at: n },
      ...(n % 10 === 0 && n >= 50 ? [{ n: n - 50, at: n }] : []),
    ]);
    await run.feeds.feed('in', backlog);
    expect(await peakIdBytes(run, 72 * PER_HOUR)).toBeLessThan(LIMIT);
    await run.drain();
    await run.stop();
    expect([await counted(run), reasons]).toEqual([72 * PER_HOUR, []]);
  },
);

test('a spout that never runs dry for three days never fills the state with ids', async () => {
  const endless = counter(0, {
    async nextTuple() {
      const n = this.state.get('next', 0);
      if (n === 1000) return;
      await this.context.sleep(260_000);
      this.state.put('next', n + 1);
      this.collector.emit({ n }, idOf(n));
    },
  });
  const { builder, counter: bolt } = counting(endless);
  bolt.addConfiguration('stormless.state.max.bytes', 2000);
  const conf = { 'topology.message.timeout.secs': 400 };
  const { run, reasons } = start(builder.createTopology(), { conf, schedules: 'once' });
  await run.advance(74 * HOUR);
  await run.stop();
  expect([await counted(run), reasons]).toEqual([1000, []]);
});

test.each(Object.entries(SOURCES))(
  'at an everyday rate from %s, ids go soon after their horizon',
  async (_, spout) => {
    const { run } = start(counting(spout).builder.createTopology(), { schedules: 'once' });
    for (const n of range(300)) {
      await run.feeds.feed('in', [{ n }]);
      await run.advance(MINUTE);
    }
    const log = new LogReader(logPartition('count', 0));
    await log.refresh(run.cloud);
    log.ledger.forgetIdsReleasedBefore(run.now());
    await run.stop();
    expect(log.ledger.seen.sizeBytes / 20).toBeGreaterThanOrEqual(60);
    expect(log.ledger.seen.sizeBytes / 20).toBeLessThan(90);
    expect(log.head.forgotEarlyAtMs).toBeUndefined();
  },
);

test('a replay that meets a bolt whose ids fill its state is acked, and counts once', async () => {
  const spout = counter(0, {
    nextTuple() {
      const n = this.state.get('next', 0);
      if (n === 30) return;
      this.state.put('next', n + 1);
      this.collector.emit({ n }, idOf(n));
    },
  });
  let failed = false;
  const once = basic((input) => {
    if (input.get('n') === 3 && !failed) throw new FailedError(String((failed = true)));
  });
  const { builder, counter: bolt } = counting(spout);
  bolt.addConfiguration('stormless.state.max.bytes', 500);
  builder.setBolt('once', once).globalGrouping('in');
  const { run, reasons } = await drained(builder.createTopology());
  expect([await counted(run), reasons]).toEqual([30, ['Bolt "once" threw FailedError: true']]);
});

test.each([
  ['Kafka', KafkaSpout, { cluster: resource('k'), topic: 't' }],
  ['DynamoDB', DynamoDBStreamSpout, { table: resource('k') }],
])(
  '%s loses a checkpoint and is silent for two hours, and its records count once',
  async (_, Base, source) => {
    let isDown = false;
    class Flaky extends Base {
      split(event) {
        if (isDown && run.now() < START_MS + 2 * HOUR) throw new Error('not delivered');
        return super.split(event);
      }
      respond(outcome, event) {
        if (isDown) return super.respond(outcome, event);
        isDown = true;
        throw new Error('checkpoint lost');
      }
    }
    const { builder, counter: declarer } = counting(() => new Flaky({ ...source, fields: ['n'] }));
    declarer.globalGrouping(builder.setSpout('other', SOURCES.Kinesis));
    const { run } = start(builder.createTopology(), { schedules: 'once' });
    // Local mode knows the true backlog, which a deployed spout cannot.
    run.cloud.resources.set(lagMockName('in'), undefined);
    await run.feeds.feed('in', records(0, 20));
    for (const n of range(26)) {
      await run.feeds.feed('other', [{ n }]);
      await run.advance(5 * MINUTE);
    }
    await run.drain();
    await run.stop();
    expect(await counted(run)).toBe(20 + 26);
  },
);

test("with ids over half the limit, a producer's repeats wait out an outage in a scheduled spout's source", async () => {
  const source = range(1200);
  const { builder } = counting(
    counter(0, {
      nextTuple() {
        const at = this.state.get('at', 0);
        if (at === source.length) return;
        this.state.put('at', at + 1);
        this.collector.emit({ n: source[at] }, idOf(source[at]));
      },
    }),
  );
  const sink = basic(function () {
    const ms = this.context.now() - START_MS;
    if (ms > 5 * MINUTE && ms < 2 * HOUR) throw new FailedError('down');
  });
  builder.setBolt('sink', sink).globalGrouping('in');
  const { run } = start(builder.createTopology(), { conf: { 'stormless.state.max.bytes': 40_000 } });
  await run.advance(10 * MINUTE);
  source.push(...range(30_000).map((n) => 1200 + (n % 100)), ...range(100));
  await run.advance(3 * HOUR);
  await run.stop();
  expect([(await run.state('in')).get('at'), await counted(run)]).toEqual([source.length, 1300]);
});
