import { FailedError, PermanentError, resource, TopologyBuilder, WindowedBolt } from 'stormless';
import { KinesisSpout } from 'stormless/connectors';
import { describe, expect, test } from 'vitest';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { ascending, basic, chain, counter, drained, forward, range, start, stateful } from './parts.js';
import { RefusedError } from '../../../functions/runtime/ports.js';

const INLINE = { conf: { 'stormless.inline': true } };
const kinesis =
  (options = {}) =>
  () =>
    new KinesisSpout({ stream: resource('in'), fields: ['n'], ...options });
const collectInto = (seen) => basic((input) => void seen.push(input.get('n')));
const rowsFrom = (first, count) => range(count).map((n) => ({ n: first + n }));

/** Counts its tuples, and passes them on. */
const count = basic(function (input, collector) {
  this.state.put('total', this.state.get('total', 0) + 1);
  collector.emit(input.record);
}, stateful);

/** A run from Kinesis, past the first event of its environment, which takes the queues. */
async function warm(topology, options = {}) {
  const tuples = { inline: 0, queued: 0 };
  const activity = (_task, { isInline, executed }) =>
    void (tuples[isInline ? 'inline' : 'queued'] += executed);
  const started = start(topology, { ...INLINE, monitor: { activity }, ...options });
  const { run } = started;
  let fed = 0;
  const feed = async (records, secs = 1.2, feedOptions = {}) => {
    await run.feeds.feed('in', rowsFrom(fed, records), feedOptions);
    fed += records;
    await run.advance(secs * 1000);
  };
  await feed(20, 5);
  Object.assign(tuples, { inline: 0, queued: 0 });
  return { ...started, feed, tuples, fed: () => fed };
}

async function end({ run }) {
  await run.drain();
  await run.stop();
}

describe('inline bolts', () => {
  async function outcome(options) {
    const [failed, ids] = [new Set(), []];
    const check = basic((input, collector) => {
      range(2).forEach(() => collector.emit(input.record));
      if (input.get('n') % 10 === 0 && failed.size < failed.add(input.get('n')).size)
        throw new FailedError('once');
    });
    const sum = basic(function (input) {
      ids.push(input.id);
      this.state.put(input.get('n') % 7, this.state.get(input.get('n') % 7, 0) + 1);
    }, stateful);
    const builder = new TopologyBuilder();
    builder.setBolt('check', check, 3).shuffleGrouping(builder.setSpout('in', counter(500)));
    builder.setBolt('sum', sum, 2).fieldsGrouping('check', ['n']).exactlyOnce();
    const { run, acked, reasons } = await drained(builder.createTopology(), options);
    const results = {
      states: await run.taskStates('sum'),
      ids: ids.sort(),
      acked: ascending(acked),
      reasons,
    };
    return { results, dollars: run.usage().dollars };
  }

  test('give the same state, ids, acks and failures as queues do, for less', async () => {
    const [queued, inline] = [await outcome({}), await outcome(INLINE)];
    expect(queued.results.acked).toEqual(range(500));
    expect(inline.results).toEqual(queued.results);
    expect(inline.dollars).toBeLessThan(queued.dollars);
  });

  test('cost a batch one invocation, one read and one entry for a task, and its shard a mark', async () => {
    const live = await warm(
      chain(kinesis(), { pass: forward, count: [count, (bolt) => bolt.exactlyOnce()] }),
    );
    await live.feed(10);
    const before = live.run.usage();
    for (let left = 10; left > 0; left--) await live.feed(10);
    const after = live.run.usage();
    await end(live);
    const each = (of) => (of(after) - of(before)) / 10;
    expect({
      invocations: each(({ lambda }) => lambda.requests),
      sqs: each(({ sqs }) => sqs.requests),
      reads: each(({ dynamodb }) => dynamodb.readUnits),
      writes: each(({ dynamodb }) => dynamodb.writeUnits),
    }).toEqual({ invocations: 1, sqs: 0, reads: 1, writes: 2 });
  });

  test('below a stateful bolt need no root and no wake-up for each batch, and get each tuple once', async () => {
    const seen = [];
    const live = await warm(chain(kinesis(), { count, sink: collectInto(seen) }));
    const rootsBefore = [...live.run.cloud.acker.entries()].length;
    const before = live.run.usage().lambda.requests;
    for (let left = 20; left > 0; left--) await live.feed(5);
    expect([...live.run.cloud.acker.entries()]).toHaveLength(rootsBefore);
    expect(live.run.usage().lambda.requests - before).toBe(20);
    await live.run.advance(600_000);
    await end(live);
    expect(seen).toEqual(range(120));
  });

  test('that any task may take reach few stateful tasks in a batch, each in order, and all in turn', async () => {
    const seen = range(4).map(() => []);
    const noting = basic(function (input) {
      seen[this.context.getThisTaskIndex()].push(input.get('n'));
    }, stateful);
    const builder = new TopologyBuilder();
    builder.setBolt('noting', noting, 4).localOrShuffleGrouping(builder.setSpout('in', kinesis()));
    const live = await warm(builder.createTopology());
    for (let left = 30; left > 0; left--) await live.feed(20);
    await end(live);
    const batchesOf = (ns) => new Set(ns.map((n) => Math.floor(n / 20))).size;
    expect(seen.map(batchesOf).reduce((sum, batches) => sum + batches)).toBeLessThanOrEqual(31 + 5);
    expect(seen.map((ns) => ns.length >= 128)).toEqual([true, true, true, true]);
    expect(seen).toEqual(seen.map(ascending));
  });

  test('count the dead letters of their output', async () => {
    const refusing = basic((input) => {
      if (input.get('n') === 25) throw new PermanentError('no');
    });
    const live = await warm(chain(kinesis(), { count, refusing }));
    await live.feed(10);
    await end(live);
    expect([
      live.tuples.queued,
      live.run.totals().find(({ component }) => component === 'count').deadLettered,
    ]).toEqual([0, 1]);
  });

  test('are warned of what they keep in a field', async () => {
    const tally = basic(function () {
      this.seen = [...(this.seen ?? []), 1];
    });
    const live = await warm(chain(kinesis(), { tally }));
    for (let left = 3; left > 0; left--) await live.feed(1);
    await live.run.advance(600_000);
    await end(live);
    expect(live.logs.join()).toContain('Bolt "tally" lost what it kept in its field "seen"');
  });

  test.each([
    [5, false],
    [100, true],
    [1000, true],
  ])('fire a timer %i s ahead, though the host died before it sent the wake-up', async (secs, emits) => {
    const fired = [];
    function execute(input, collector) {
      if (input.get('n') === 21) this.context.timers.set('key', startMs + 1000 * secs);
      if (emits || input.get('n') < 21) collector.emit(input.record);
    }
    const live = await warm(
      chain(kinesis(), {
        timed: basic(execute, { ...stateful, onTimer: (key) => void fired.push(key) }),
        forward,
      }),
    );
    // This batch's backstop is the one that must stand in.
    await live.feed(1, emits ? 2 : 55);
    const startMs = live.run.now();
    const { queues } = live.run.cloud;
    const send = queues.send;
    queues.send = () => ((queues.send = send), Promise.reject(new RefusedError('cut off')));
    await live.feed(1, secs + 140);
    expect(fired).toEqual(['key']);
    await end(live);
  });

  test('fire a window by its watermark, with no drain', async () => {
    class Counting extends WindowedBolt {
      declareOutputFields(declarer) {
        declarer.declare(['n']);
      }
      execute(window, collector) {
        collector.emit({ n: window.get().length });
      }
    }
    const sizes = [];
    const windows = () =>
      new Counting().withTumblingWindow({ ms: 50 }).withClosedStart().withTimestampField('n');
    const live = await warm(chain(kinesis(), { count, windows, sink: collectInto(sizes) }));
    for (let left = 14; left > 0; left--) await live.feed(10);
    await live.run.advance(10_000);
    expect(sizes.slice(0, 3)).toEqual([50, 50, 50]);
    expect(live.tuples.queued).toBeLessThan(live.tuples.inline / 10);
    await end(live);
  });
});

describe('the queue is taken', () => {
  const sleeping = (msFor, seen = []) =>
    basic(async function (input, collector) {
      await this.context.sleep(msFor(input.get('n')));
      seen.push(input.get('n'));
      collector.emit(input.record);
    });

  test('by what a step has no time for, and for a while after, in order', async () => {
    const [first, last] = [[], []];
    const slow = sleeping((n) => (n === 25 ? 700 : 0), first);
    const live = await warm(chain(kinesis(), { slow, count, sink: collectInto(last) }));
    await live.feed(20, 1.5);
    await live.feed(20, 3);
    expect(live.tuples).toEqual({ inline: 3 * 6, queued: 3 * (14 + 20) });
    await live.feed(20);
    expect(live.tuples.inline).toBe(18 + 60);
    await end(live);
    expect([first, last]).toEqual([range(80), range(80)]);
  });

  test('nearly always by a bolt that stays slow', async () => {
    const live = await warm(chain(kinesis(), { slow: sleeping(() => 300) }));
    for (let left = 200; left > 0; left--) await live.feed(2, 3);
    await end(live);
    expect(live.tuples.inline).toBeLessThan(live.tuples.queued / 10);
  });

  test('by a burst of a hundred times the rate, which times nothing out and keeps its order', async () => {
    const [first, last] = [[], []];
    const work = sleeping(() => 1, first);
    const live = await warm(chain(kinesis(), { work, count, sink: collectInto(last) }));
    for (let left = 10; left > 0; left--) await live.feed(50);
    expect(live.tuples.queued).toBe(0);
    for (let left = 5; left > 0; left--) await live.feed(5000, 1);
    await live.run.advance(120_000);
    expect(live.tuples.queued).toBeGreaterThan(0.8 * 3 * 25_000);
    const { queued } = live.tuples;
    for (let left = 5; left > 0; left--) await live.feed(50);
    expect(live.tuples.queued).toBe(queued);
    await end(live);
    expect(live.reasons).toEqual([]);
    expect([first, last]).toEqual([range(live.fed()), range(live.fed())]);
  });

  test('by a large batch for a bolt with several tasks', async () => {
    const live = await warm(chain(kinesis(), { pass: [forward, (bolt) => bolt.setNumTasks(2)] }));
    for (let left = 3; left > 0; left--) await live.feed(10_000, 3);
    await end(live);
    expect(live.tuples.queued).toBeGreaterThan(20_000);
  });

  test('by untracked tuples, and by those that follow them', async () => {
    const builder = new TopologyBuilder();
    const seen = [];
    const spout = counter(500, {
      nextTuple() {
        const n = this.state.get('next', 0);
        if (n === 500) return;
        this.state.put('next', n + 1);
        this.collector.emit({ n }, n === 3 ? undefined : n);
      },
    });
    builder.setBolt('sink', collectInto(seen)).shuffleGrouping(builder.setSpout('in', spout));
    const inline = [];
    const monitor = { activity: (_task, { isInline }) => inline.push(isInline) };
    await drained(builder.createTopology(), { ...INLINE, monitor });
    expect(seen).toEqual(range(500));
    expect(inline).not.toContain(true);
  });

  test('once a state has outgrown its share of the host, which then never loads it', async () => {
    const hoard = basic(function (input) {
      this.state.put(input.get('n'), 'x'.repeat(200_000));
    }, stateful);
    const builder = new TopologyBuilder();
    builder.setBolt('hoard', hoard).shuffleGrouping(builder.setSpout('in', kinesis()).setMemoryLoad(128));
    const live = await warm(builder.createTopology());
    for (let left = 10; left > 0; left--) await live.feed(10);
    expect(live.tuples).toEqual({ inline: 70, queued: 30 });
    // Long enough for Lambda to recycle the host.
    await live.run.advance(600_000);
    const reads = () => live.run.usage().components.in.s3.requests;
    const before = reads();
    for (let left = 3; left > 0; left--) await live.feed(1, 10);
    expect(reads()).toBe(before);
    await end(live);
  });

  test('for a while by a bolt that fails every tuple in its host', async () => {
    let failures = 3;
    const picky = basic((input) => {
      if (input.get('n') >= 20 && failures-- > 0) throw new Error('denied');
    });
    const live = await warm(chain(kinesis(), { picky }));
    await live.feed(3, 1.5);
    await live.feed(3, 5);
    expect(live.tuples).toEqual({ inline: 3, queued: 6 });
    await end(live);
  });
});

test("a stateful bolt's output keeps its order while four shards race for its log", async () => {
  const seen = [];
  const numbering = basic(function (_input, collector) {
    const n = this.state.get('next', 0);
    this.state.put('next', n + 1);
    collector.emit({ n });
  }, stateful);
  const sink = basic(async function (input) {
    await this.context.sleep(input.get('n') % 25 === 0 ? 300 : 1);
    seen.push(input.get('n'));
  });
  const live = await warm(chain(kinesis({ batchWindowSecs: 0, batchSize: 10 }), { numbering, sink }));
  for (const round of range(300)) await live.feed(1 + (round % 3), (round % 5) * 0.05, { key: 'n' });
  await end(live);
  expect(seen).toEqual(range(live.fed()));
  expect(Math.min(live.tuples.inline, live.tuples.queued)).toBeGreaterThan(100);
});

describe('the plan', () => {
  const planOf = (bolts, conf = INLINE.conf, spout = kinesis()) =>
    Object.fromEntries(planTopology(chain(spout, bolts), conf).components.map((each) => [each.id, each]));

  test('is as before for a topology that has not opted in', () => {
    const { in: spout, count: bolt } = planOf({ count }, {});
    expect([bolt.inlinedBy, spout.settings.memoryMb, spout.trigger.batchSize]).toEqual([
      undefined,
      512,
      1000,
    ]);
  });

  test("gives a host a bolt's memory and the largest batches, unless it has its own", () => {
    expect(planOf({ count }).in).toMatchObject({
      settings: { memoryMb: 1024 },
      trigger: { batchSize: 10_000 },
    });
    const own = planOf({ pass: forward }, INLINE.conf, kinesis({ batchSize: 1000 })).in;
    expect(own).toMatchObject({ settings: { memoryMb: 512 }, trigger: { batchSize: 1000 } });
  });

  const OBSTACLES = [
    ['a rate limit', (bolt) => bolt.setRateLimit({ perSecond: 5 })],
    ['it takes ticks', (bolt) => bolt.addConfiguration('topology.tick.tuple.freq.secs', 5)],
    ['as much memory', (bolt) => bolt.setMemoryLoad(2048)],
  ];

  test.each(OBSTACLES)('leaves out a bolt, and all below it, for %s', (_, configure) => {
    const { first, apart, last } = planOf({ first: forward, apart: [forward, configure], last: forward });
    expect([first, apart, last].map(({ inlinedBy }) => inlinedBy)).toEqual([['in'], undefined, undefined]);
  });

  test.each(OBSTACLES)('refuses inline() for %s', (reason, configure) => {
    expect(() => planOf({ apart: [forward, (bolt) => configure(bolt).inline()] }, {})).toThrow(reason);
  });

  test('refuses inline() below a bolt that is not inline', () => {
    expect(() => planOf({ first: forward, last: [forward, (bolt) => bolt.inline()] }, {})).toThrow(
      /Bolt "last" cannot be inline.*through inline and fused bolts alone/,
    );
  });
});
