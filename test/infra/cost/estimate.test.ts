import { BasicBolt, resource, Spout, TopologyBuilder } from 'stormless';
import { KinesisSpout, SqsSpout } from 'stormless/connectors';
import { describe, expect, test } from 'vitest';
import { findBreakEven } from '../../../infra/cost/break-even.js';
import { describe as describeEstimate } from '../../../infra/cost/describe.js';
import { estimate } from '../../../infra/cost/estimate.js';
import { idleCostOf } from '../../../infra/cost/idle-cost.js';
import { MeteredRun, sumOf, totalOf } from '../../../infra/cost/metered-run.js';
import { MONTH_MS } from '../../../infra/cost/month.js';
import { recordSpouts } from '../../../infra/cost/own-data.js';
import { PRINTED, runTrial, spanMsFor } from '../../../infra/cost/trial.js';
import { PRICES } from '../../../infra/local/prices.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { project } from '../bundle/project.js';
import { CAUTIOUS, HOPEFUL } from '../../../infra/local/assumptions.js';
import { basic, chain, forward, range, stateful } from '../../functions/engine/parts.js';
import { warningsOf } from '../../../infra/cost/warnings.js';

function spoutOf(values) {
  return class extends Spout {
    left = [...values];
    row = {};
    declareOutputFields(declarer) {
      declarer.declare(['n']);
    }
    open(_conf, _context, collector) {
      this.collector = collector;
    }
    nextTuple() {
      if (this.left.length === 0) return;
      this.row.n = this.left.shift();
      this.collector.emit(this.row, this.row.n);
    }
  };
}

const fromQueue = (batchWindowSecs) => () =>
  new SqsSpout({ queue: resource('in'), fields: ['n'], batchWindowSecs });

const fromKinesis = () => new KinesisSpout({ stream: resource('in'), fields: ['n'] });
const counting = basic(function (input) {
  this.state.put(input.get('n'), this.state.get(input.get('n'), 0) + 1);
}, stateful);

function topologyOf(spout, execute = (_input, _context): unknown => undefined) {
  class Sink extends BasicBolt {
    prepare(_conf, context) {
      this.context = context;
    }
    execute(input) {
      return execute(input, this.context);
    }
  }
  const builder = new TopologyBuilder();
  builder.setSpout('source', spout);
  builder.setBolt('sink', Sink).shuffleGrouping('source');
  return builder.createTopology();
}

function fedTrial(topology, rate, spanMs, changes = {}) {
  const records = new Map([['source', ['{"n":1}']]]);
  const subject = {
    topology,
    conf: {},
    plan: planTopology(topology),
    prices: PRICES,
    emits: new Map(),
    records,
  };
  return runTrial({ ...subject, realLimitMs: Infinity, ...changes }, rate, spanMs);
}

const ask = (topology, changes = {}) =>
  estimate({
    topology,
    conf: {},
    rate: 1,
    prices: { ...PRICES, clusterMonth: 0 },
    samples: new Map(),
    ...changes,
  });

describe('a trial', () => {
  test('bills one batch for each batching window, and a record waits half a window', async () => {
    const onlyInvocations = {
      ...Object.fromEntries(Object.keys(PRICES).map((name) => [name, 0])),
      lambdaInvocation: 1,
    };
    const trial = await fedTrial(topologyOf(fromQueue(20)), 10, 200_000, {
      prices: onlyInvocations,
      assumptions: HOPEFUL,
    });
    expect(trial.components.get('source').lambda).toBeCloseTo(MONTH_MS / 20_000, 6);
    expect(trial.dollarsPerMonth).toBe(
      trial.components.get('source').lambda + trial.components.get('sink').lambda,
    );
    expect(trial.latencyMs).toBeGreaterThan(10_000);
    expect(trial.latencyMs).toBeLessThan(13_000);
    expect(trial.keptUp).toBe(true);
  });

  test("gives the bolts a scheduled spout's own tuples, over and over, at the rate", async () => {
    const seen = [];
    const topology = topologyOf(
      spoutOf([1, 2, 3]),
      (input, context) => void seen.push([input.get('n'), context.now()]),
    );
    const emits = await recordSpouts(topology, {}, ['source']);
    seen.length = 0;
    await fedTrial(topology, 2, 30_000, { emits, records: new Map() });
    expect(seen.map(([n]) => n)).toEqual(Array.from({ length: 60 }, (_, index) => (index % 3) + 1));
    expect(seen.at(-1)[1] - seen[0][1]).toBeGreaterThan(27_000);
  });

  test('bills each metric that gets data, the alarms, and what is logged or printed', async () => {
    const quiet = await fedTrial(topologyOf(fromQueue(1)), 1, 20_000);
    const text = 'x'.repeat(10_000);
    const chatty = topologyOf(fromQueue(1), (_, context) => {
      context.metric('size', 1);
      context.log.info(text);
      process.stdout.write(`${text}\n`);
    });
    const loud = await fedTrial(chatty, 1, 20_000);
    const textDollars = ((MONTH_MS / 1000) * text.length * (PRICES.logGb + PRICES.logGbMonth)) / 2 ** 30;
    const [before, after] = [quiet, loud].map(({ components }) => components.get('sink'));
    // Acked, Latency and Backlog.
    expect(before.metrics).toBeCloseTo(0.9, 6);
    expect(after.metrics).toBeCloseTo(1.2, 6);
    expect(after.alarms).toBeCloseTo(0.2, 6);
    expect((after.logs - before.logs) / textDollars).toBeCloseTo(1, 0);
    expect(loud.components.get(PRINTED).logs / textDollars).toBeCloseTo(1, 1);
  });

  test('says how much a topology that falls behind does handle', async () => {
    const slow = topologyOf(fromQueue(1), (_, context) => context.sleep(100));
    const { keptUp, handledRate } = await fedTrial(slow, 30, 60_000);
    expect(keptUp).toBe(false);
    expect(handledRate).toBeGreaterThan(5);
    expect(handledRate).toBeLessThanOrEqual(10);
  });

  test('stops the arrivals when its real time is up, and scales what it has', async () => {
    const { records, spanMs, keptUp } = await fedTrial(topologyOf(fromQueue(1)), 1, 300_000, {
      realLimitMs: -1,
    });
    expect({ records, spanMs, keptUp }).toEqual({ records: 1, spanMs: 1000, keptUp: true });
  });
});

describe('the meter', () => {
  const only = (name) => ({ ...Object.fromEntries(Object.keys(PRICES).map((each) => [each, 0])), [name]: 1 });
  const perSecond = ({ dollarsPerMonth }) => (1000 * dollarsPerMonth) / MONTH_MS;

  test('may take five pollers to gather a batch each', async () => {
    const invocations = async (assumptions) =>
      (
        await fedTrial(topologyOf(fromQueue(20)), 10, 200_000, {
          prices: only('lambdaInvocation'),
          assumptions,
        })
      ).components.get('source').lambda;
    expect((await invocations(CAUTIOUS)) / (await invocations(HOPEFUL))).toBeCloseTo(5, 0);
  });

  test("may take a quiet queue's record to wait twenty seconds for a window of one", async () => {
    const latencyMs = async (assumptions) =>
      (await fedTrial(topologyOf(fromQueue(1)), 0.01, 3_600_000, { assumptions })).latencyMs;
    expect((await latencyMs(HOPEFUL)) / 1000).toBeCloseTo(1, 0);
    expect((await latencyMs(CAUTIOUS)) / 10_000).toBeCloseTo(2, 0);
  });

  test('bills a trickle more than no traffic at all', async () => {
    const topology = topologyOf(fromQueue(1));
    const prices = { ...only('sqsFifoRequest'), sqsStandardRequest: 1 };
    const { dollarsPerMonth } = await fedTrial(topology, 1 / 60, 1_200_000, { prices });
    expect(dollarsPerMonth).toBeGreaterThan(idleCostOf(planTopology(topology), prices).dollarsPerMonth);
  });

  test('bills a batch for each shard', async () => {
    const records = new Map([['in', ['{"n":1}']]]);
    const changes = { prices: only('lambdaInvocation'), records, assumptions: { ...CAUTIOUS, shards: 6 } };
    const { components } = await fedTrial(chain(fromKinesis, { pass: forward }), 600, 30_000, changes);
    expect((1000 * components.get('in').lambda) / MONTH_MS).toBeCloseTo(5.4, 0);
  });

  test('bills each cold start', async () => {
    const prices = only('lambdaGbSecond');
    const gbSeconds = async (coldStartMs) =>
      perSecond(
        await fedTrial(topologyOf(fromQueue(1)), 0.001, 10_000_000, {
          prices,
          assumptions: { ...CAUTIOUS, coldStartMs },
        }),
      );
    // Each record meets a new spout of 0.5 GB, which then waits for a new bolt of 1 GB.
    expect(1000 * ((await gbSeconds(3000)) - (await gbSeconds(1000)))).toBeCloseTo(2 * (0.5 + 0.5 + 1), 0);
  });

  test("bills a log's entries in a short trial as a long one does, which sees them deleted", async () => {
    const topology = chain(fromKinesis, { count: counting });
    const records = new Map([['in', ['{"n":1}']]]);
    const writes = async (spanMs) =>
      perSecond(await fedTrial(topology, 0.2, spanMs, { prices: only('dynamodbWriteUnit'), records }));
    // For each record: a root, its edge, an entry, and the entry's delete.
    for (const spanMs of [300_000, 3 * 3_600_000]) expect((await writes(spanMs)) / 0.2).toBeCloseTo(4, 1);
    const { components } = await fedTrial(topology, 1, 60_000, { records });
    expect(components.get('count').storage).toBeGreaterThan(0);
  });
});

test('the idle floor is what an idle run is billed', async () => {
  const metered = new MeteredRun(topologyOf(fromQueue(1)));
  await metered.run.advance(3_600_000);
  const dollars = (totalOf(sumOf(metered.charges().values())) * MONTH_MS) / 3_600_000;
  await metered.run.stop();
  expect(dollars).toBeCloseTo(idleCostOf(metered.run.plan).dollarsPerMonth, 6);
});

describe('an estimate', () => {
  test('names the spout that has no data, and how to give it some', async () => {
    await expect(ask(topologyOf(fromQueue(1)))).rejects.toThrow('--feed source=FILE');
    await expect(ask(topologyOf(spoutOf([])))).rejects.toThrow('"source" emitted nothing');
    await expect(ask(topologyOf(spoutOf([1])), { samples: new Map([['source', 'a.txt']]) })).rejects.toThrow(
      'not an event-source spout',
    );
  });

  test('warns of a short sample and of records that were dead-lettered', async () => {
    const samples = new Map([['source', project({ 'a.jsonl': '{"n":1}\nnot json\n' })('a.jsonl')]]);
    const answer = await ask(topologyOf(fromQueue(1)), { samples, rate: 0.1 });
    expect(describeEstimate(answer).split('\n')[1]).toBe(
      'Read the 2 warnings below before you rely on that.',
    );
    expect(answer.warnings).toEqual([
      expect.stringContaining('15 dead letters'),
      expect.stringMatching(/has 2 records, and was repeated.*Give it 30 records/),
    ]);
  });

  test.each([
    [0, 'more tasks or memory'],
    [5, 'Mend its failures first'],
  ])('that fell behind with %i failures advises: %s', (failed, advice) => {
    const subject = { plan: { components: [] }, emits: [], records: [] };
    const trial = { keptUp: false, rate: 2, handledRate: 1, failed, deadLettered: 0 };
    expect(warningsOf(subject, trial)[0]).toContain(advice);
  });

  test('gives the changes that save over a fifth, each with its latency', async () => {
    const lines = range(3000).map((n) => `{"n":${n % 50}}\n`);
    const samples = new Map([['in', project({ 'a.jsonl': lines.join('') })('a.jsonl')]]);
    const topology = chain(fromKinesis, { pass: [forward, (bolt) => bolt.setNumTasks(4)], count: counting });
    const { savings, dollarsPerMonth, latencyMs, range: ends } = await ask(topology, { samples, rate: 10 });
    const byChange = Object.fromEntries(savings.map(({ change, ...figures }) => [change, figures]));
    expect(Object.keys(byChange).sort()).toEqual([
      'all of these',
      'batchWindowSecs: 10 for in',
      'one task for pass',
      'stormless.inline: true',
    ]);
    expect(savings[0].dollarsPerMonth).toBeLessThan(0.8 * dollarsPerMonth);
    expect(byChange['stormless.inline: true'].latencyMs).toBeLessThan(latencyMs);
    expect(byChange['batchWindowSecs: 10 for in'].latencyMs).toBeGreaterThan(5000);
    expect(ends.dollarsPerMonth[0]).toBeLessThan(ends.dollarsPerMonth[1]);

    const tuned = () => new KinesisSpout({ stream: resource('in'), fields: ['n'], batchWindowSecs: 10 });
    const conf = { 'stormless.inline': true };
    expect((await ask(chain(tuned, { count: counting }), { samples, rate: 10, conf })).savings).toEqual([]);
  });

  test('warns of ids that would fill a state, and of a rate that one shard cannot take', async () => {
    const topology = chain(fromKinesis, { count: [counting, (bolt) => bolt.exactlyOnce()] });
    const records = new Map([['in', range(3000).map((n) => ({ n }))]]);
    const warningsAt = async (rate) =>
      warningsOf(
        { plan: planTopology(topology), emits: new Map(), records },
        await fedTrial(topology, rate, 2000, { records }),
      );
    expect(await warningsAt(500)).toEqual([]);
    expect(await warningsAt(2000)).toEqual([
      expect.stringMatching(/ids that a task of "count" remembers would grow to about 137 MB/),
      expect.stringContaining('2,000 a second needs --shards 2'),
    ]);
  });

  test('refuses a trial too large to run', async () => {
    const conf = { 'stormless.spout.schedule': 'rate(1 day)' };
    await expect(ask(topologyOf(spoutOf([1])), { conf, rate: 100 })).rejects.toThrow('Use a lower rate');
  });
});

describe('the break-even rate', () => {
  const find = (from, price, most = Infinity) => {
    const point = (rate) => {
      const handledRate = Math.min(rate, most);
      return { rate, handledRate, keptUp: rate <= most, dollarsPerMonth: 3 + 10 * Math.sqrt(handledRate) };
    };
    return findBreakEven(point(from), 3, price, async (rate) => point(rate));
  };

  test.each([0.01, 1, 225, 20_000])('is found from a trial at %d a second', async (from) => {
    const { rate, extrapolated } = await find(from, 153);
    expect(rate / 225).toBeCloseTo(1, 1);
    expect(extrapolated).toBe(false);
  });

  test('is 0 when idling costs more than the cluster', async () => {
    expect((await find(1, 2)).rate).toBe(0);
  });

  test('is extrapolated past what the topology can handle', async () => {
    expect(await find(1, 106, 25)).toEqual({ rate: 50, extrapolated: true });
  });

  test('is never below a rate that was found cheaper', async () => {
    const first = { rate: 100, handledRate: 100, keptUp: true, dollarsPerMonth: 10 };
    const choked = async (rate) => ({ rate, handledRate: 20, keptUp: false, dollarsPerMonth: 80 });
    expect(await findBreakEven(first, 3, 160, choked)).toEqual({ rate: 100, extrapolated: true });
  });
});

describe('a scheduled spout at ten a second', () => {
  const Quiet = spoutOf([1]);
  class Told extends Quiet {
    ack() {}
  }
  const trialOf = async (spout, conf = {}) => {
    const topology = topologyOf(spout);
    const plan = planTopology(topology, conf);
    const emits = await recordSpouts(topology, conf, ['source']);
    const subject = {
      topology,
      conf,
      plan,
      prices: PRICES,
      emits,
      records: new Map(),
      realLimitMs: Infinity,
    };
    return runTrial(subject, 10, spanMsFor(plan, 10, 600));
  };

  test('is read after each ack only if it has an ack method', async () => {
    const [quiet, told] = [await trialOf(Quiet), await trialOf(Told)];
    const sqs = ({ components }) => components.get('source').sqs;
    expect(sqs(told)).toBeGreaterThan(1.5 * sqs(quiet));
  });

  test("is tried for ten of its own schedule's periods, even of one minute", async () => {
    const trial = await trialOf(Quiet, { 'stormless.spout.schedule': 'rate(1 minute)' });
    expect(trial).toMatchObject({ keptUp: true, spanMs: 600_000 });
  });
});
