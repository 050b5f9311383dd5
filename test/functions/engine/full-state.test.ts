import { FailedError, resource, TopologyBuilder, WindowedBolt } from 'stormless';
import { DynamoDBStreamSpout, KafkaSpout, KinesisSpout, SqsSpout } from 'stormless/connectors';
import { expect, test } from 'vitest';
import { LogReader } from '../../../functions/log/log-reader.js';
import { logPartition } from '../../../shared/plan/names.js';
import { ascending, basic, chain, counter, drained, range, rich, start, stateful } from './parts.js';

const MINUTE = 60_000;
const KB = 'x'.repeat(1000);
const limit = (bytes) => ({ 'stormless.state.max.bytes': bytes, 'stormless.retry.max.age.secs': 1 });
const keeper = (options?) =>
  basic(function (input) {
    this.state.put(input.get('n'), KB, options);
  }, stateful);

async function ledgerOf(run, id) {
  const log = new LogReader(logPartition(id, 0));
  await log.refresh(run.cloud);
  return log;
}

test('a drain ends soon at a state that stays full, names the bolt and the remedy, and dead-letters nothing', async () => {
  const { run, logs } = start(chain(counter(1e9), { bolt: keeper() }), { conf: limit(11_000) });
  const startMs = run.now();
  await expect(run.drain()).rejects.toThrow(
    /^Bolt "bolt" is full, and nothing is freeing room.*limit of 11000 bytes.*raise stormless.state.max.bytes/,
  );
  expect(run.now() - startMs).toBeLessThan(5 * MINUTE);
  await run.stop();
  expect([[...(await run.state('bolt')).keys()], await run.deadLetters()]).toEqual([range(10), []]);
  expect(logs.join('\n')).toMatch(/passed 70% of its limit/);
});

test('input waits for hours at a full state, for few requests, and stays in its source', async () => {
  const { run } = start(chain(counter(1e9), { bolt: keeper() }), { conf: limit(11_000) });
  await run.advance(5 * MINUTE);
  const steps = run.usage().components.bolt.lambda.requests;
  await run.advance(120 * MINUTE);
  await run.stop();
  expect(run.usage().components.bolt.lambda.requests - steps).toBeLessThan(4 * 120);
  expect((await run.state('in')).get('next')).toBeLessThan(21_000);
  expect([await run.deadLetters(), new Set(run.errors().map(({ phase }) => phase))]).toEqual([
    [],
    new Set(['stuck']),
  ]);
});

test('keys that expire make room for the input that waits', async () => {
  const { acked, letters, run } = await drained(chain(counter(40), { bolt: keeper({ ttlSecs: 600 }) }), {
    conf: limit(11_000),
  });
  expect([ascending(acked), letters]).toEqual([range(40), []]);
  expect(new Set(run.errors().map(({ phase }) => phase))).toEqual(new Set(['full']));
});

test.each([
  ['a spout', {}],
  ['a stateful bolt', { pass: basic((input, collector) => void collector.emit(input.record), stateful) }],
])('deletes get past the refused tuples before them in %s', async (_, between) => {
  const bolt = basic(function (input) {
    const n = input.get('n');
    if (n < 600) this.state.put(n, KB);
    else this.state.delete(n - 600);
  }, stateful);
  const { run, letters } = await drained(chain(counter(900), { ...between, bolt }), { conf: limit(320_000) });
  expect([ascending((await run.state('bolt')).keys()), letters]).toEqual([range(600).slice(300), []]);
});

test('deletes get past the refused tuples although a window reads the same spout', async () => {
  class Quiet extends WindowedBolt {
    declareOutputFields() {}
    execute() {}
  }
  const bolt = basic(function (input) {
    const n = input.get('n');
    if (n < 600) this.state.put(n, KB);
    else this.state.delete(n - 600);
  }, stateful);
  const builder = new TopologyBuilder();
  builder.setSpout('in', counter(900));
  builder.setBolt('bolt', bolt).globalGrouping('in');
  builder.setBolt('window', () => new Quiet().withTumblingWindow({ minutes: 1 })).globalGrouping('in');
  const { run } = await drained(builder.createTopology(), { conf: limit(320_000) });
  expect(ascending((await run.state('bolt')).keys())).toEqual(range(600).slice(300));
});

test('timers that clean up fire ahead of the input that waits for their room', async () => {
  const bolt = basic(
    function (input) {
      this.state.put(input.get('n'), KB);
      this.context.timers.set(input.get('n'), this.context.now() + MINUTE);
    },
    {
      ...stateful,
      onTimer(key) {
        this.state.delete(key);
      },
    },
  );
  const { acked, letters } = await drained(chain(counter(35), { bolt }), { conf: limit(11_500) });
  expect([ascending(acked), letters]).toEqual([range(35), []]);
});

test('a drain ends at a full state whose timers recur and free nothing', async () => {
  function setTimer(this) {
    this.context.timers.set('again', this.context.now() + 30 * MINUTE);
  }
  const bolt = basic(
    function (input) {
      this.state.put(input.get('n'), KB);
      setTimer.call(this);
    },
    { ...stateful, onTimer: setTimer },
  );
  const { run } = start(chain(counter(15), { bolt }), { conf: limit(11_500) });
  await expect(run.drain()).rejects.toThrow(/is full, and nothing is freeing room/);
  await run.stop();
});

test('a drain ends soon at a full state whose due timer finds no room itself', async () => {
  const bolt = basic(
    function (input) {
      this.state.put(input.get('n'), KB);
      this.context.timers.set('grow', this.context.now() + 1000);
    },
    {
      ...stateful,
      onTimer() {
        this.state.put('large', KB.repeat(10));
      },
    },
  );
  const { run } = start(chain(counter(15), { bolt }), { conf: limit(11_500) });
  const startMs = run.now();
  await expect(run.drain()).rejects.toThrow(/is full, and nothing is freeing room/);
  expect(run.now() - startMs).toBeLessThan(10 * MINUTE);
  await run.stop();
});

test('a drain that will not wait for a distant expiry says when that is', async () => {
  const { run } = start(chain(counter(15), { bolt: keeper({ ttlSecs: 86_400 }) }), { conf: limit(11_000) });
  await expect(run.drain()).rejects.toThrow(/nothing is freeing room before 2030-01-02T00:00/);
  await run.stop();
});

test("a refused tuple waits with the engine, and is not a failure for the spout's own fail", async () => {
  const failed = [];
  const spout = counter(25, { fail: (id) => void failed.push(id) });
  const { acked, letters } = await drained(chain(spout, { bolt: keeper({ ttlSecs: 600 }) }), {
    conf: limit(11_000),
  });
  expect([ascending(acked), failed, letters]).toEqual([range(25), [], []]);
});

test.each([
  ['Kinesis', () => new KinesisSpout({ stream: resource('s'), fields: ['n'] })],
  ['Kafka', () => new KafkaSpout({ cluster: resource('s'), topic: 't', fields: ['n'] })],
  ['DynamoDB', () => new DynamoDBStreamSpout({ table: resource('s'), fields: ['n'] })],
])('what was acked behind a refused record is not sent again at each delivery from %s', async (_, spout) => {
  const bolt = basic(function (input) {
    if (input.get('n') < 0) this.state.put('hot', this.state.get('hot', 0) + 1);
    else this.state.put(input.get('n'), KB, { ttlSecs: 600 });
  }, stateful);
  const { run } = start(chain(spout, { bolt }), { conf: limit(11_000) });
  await run.feeds.feed('in', [...range(11).map((n) => ({ n })), ...range(80).map(() => ({ n: -1 }))]);
  await run.drain();
  await run.stop();
  const state = await run.state('bolt');
  expect([state.get('hot'), state.has(10)]).toEqual([80, true]);
});

test('a rich bolt that catches the error and fails its tuple has that tuple wait too', async () => {
  const bolt = rich(function (input) {
    try {
      this.state.put(input.get('n'), KB, { ttlSecs: 60 });
      this.collector.ack(input);
    } catch {
      this.collector.fail(input);
    }
  }, stateful);
  const { acked, letters } = await drained(chain(counter(25), { bolt }), { conf: limit(11_000) });
  expect([ascending(acked), letters]).toEqual([range(25), []]);
});

test('a tuple that failed once and then waited for room is not dead-lettered at its next failure', async () => {
  let failures = 0;
  const bolt = basic(function (input) {
    if (input.get('n') === 1 && failures === 0) throw new FailedError(`failure ${++failures}`);
    this.state.put(input.get('n'), KB, { ttlSecs: 600 });
    if (input.get('n') === 1 && failures === 1) throw new FailedError(`failure ${++failures}`);
  }, stateful);
  const { acked, letters } = await drained(chain(counter(2), { bolt }), { conf: limit(1500) });
  expect([acked, failures, letters]).toEqual([[0, 1], 2, []]);
});

test.each([
  ['Kinesis', () => new KinesisSpout({ stream: resource('s'), fields: ['n'] })],
  ['SQS', () => new SqsSpout({ queue: resource('s'), fields: ['n'] })],
])('records that do not fit wait in %s', async (_, spout) => {
  const { run } = start(chain(spout, { bolt: keeper({ ttlSecs: 1800 }) }), { conf: limit(105_000) });
  await run.feeds.feed(
    'in',
    range(180).map((n) => ({ n })),
  );
  await run.advance(25 * MINUTE);
  expect(run.feeds.backlogOf('in')).toBe(79);
  await run.drain();
  await run.stop();
  expect([ascending((await run.state('bolt')).keys()), await run.deadLetters()]).toEqual([
    range(180).slice(101),
    [],
  ]);
});

test('an untracked tuple that does not fit is dead-lettered, since nobody would send it again', async () => {
  const conf = { ...limit(11_000), 'topology.acker.executors': 0 };
  const { letters } = await drained(chain(counter(12), { bolt: keeper() }), { conf });
  expect(letters).toMatchObject(
    [10, 11].map((n) => ({ values: { n }, reason: expect.stringMatching(/would pass its limit/) })),
  );
});

test('a drain waits at a full state while the input that frees it is in an outage', async () => {
  const upAtMs = Date.UTC(2030, 0, 1, 0, 10);
  const flaky = basic(function (input, collector) {
    if (this.context.now() < upAtMs) throw new FailedError('down');
    collector.emit(input.record);
  });
  const bolt = basic(function (input) {
    if (input.getSourceComponent() === 'puts') this.state.put(input.get('n'), KB);
    else this.state.delete(input.get('n'));
  }, stateful);
  const builder = new TopologyBuilder();
  builder.setSpout('puts', counter(15));
  builder.setBolt('flaky', flaky).shuffleGrouping(builder.setSpout('deletes', counter(5)));
  builder.setBolt('bolt', bolt).globalGrouping('puts').globalGrouping('flaky');
  const { run } = await drained(builder.createTopology(), { conf: { 'stormless.state.max.bytes': 11_000 } });
  expect(ascending((await run.state('bolt')).keys())).toEqual(range(15).slice(5));
});

test.each([undefined, { ttlSecs: 3600 }])(
  'a key takes its own size, its value and 32 bytes, with the options %j',
  async (options) => {
    const bolt = basic(function () {
      try {
        for (let key = 0; ; key++) this.state.put(String(key).padStart(10), 'v'.repeat(25), options);
      } catch {
        // The state is full, which is what is measured.
      }
    }, stateful);
    const { run } = await drained(chain(counter(1), { bolt }), { conf: limit(7100) });
    expect((await run.state('bolt')).size).toBe(7100 / (10 + 2 + 25 + 2 + 32));
  },
);

test('a step deletes few of many expired keys, and reads none of them', async () => {
  const found = [];
  const bolt = basic(function (input) {
    if (input.get('n') === 0) for (const key of range(20_000)) this.state.put(key, 1, { ttlSecs: 60 });
    else found.push(this.state.has(19_999), [...this.state].length);
  }, stateful);
  const { run } = start(chain(() => new SqsSpout({ queue: resource('s'), fields: ['n'] }), { bolt }));
  for (const n of [0, 1]) {
    await run.feeds.feed('in', [{ n }]);
    await run.advance(2 * MINUTE);
  }
  await run.stop();
  expect([found, (await ledgerOf(run, 'bolt')).ledger.values.entries.size]).toEqual([[false, 0], 19_000]);
});

test('an outbox counts towards the size by which warm state is evicted', async () => {
  const grow = basic((_, collector) => void collector.emit({ n: KB.repeat(100) }), stateful);
  const down = basic(() => {
    throw new FailedError('down');
  });
  const { run } = start(chain(counter(10), { grow, down }));
  await run.advance(MINUTE);
  await run.stop();
  expect((await ledgerOf(run, 'grow')).ledger.sizeBytes).toBeGreaterThan(10 * 100_000);
});
