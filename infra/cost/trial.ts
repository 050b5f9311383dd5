// One run at one rate: records arrive for a while, the topology drains, and the bill is scaled to a month.
import { TopologyError } from '../../shared/base/errors.js';
import type { Config } from '../../shared/model/context.js';
import type { StormTopology } from '../../shared/model/topology.js';
import { keepsItsOwnTime } from '../../shared/plan/lookup.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import { isQueueFed } from '../../shared/plan/traits.js';
import { VIRTUAL_START_MS, type LocalRun } from '../local/local-run.js';
import type { Prices } from '../local/prices.js';
import { Arrivals } from './arrivals.js';
import { logDollars } from './cloudwatch.js';
import { chargesOf, MeteredRun, sumOf, totalOf, type Charges } from './metered-run.js';
import { firingsPerMonth, MONTH_MS } from './month.js';
import { ackCounter, PacedSpout, replaceSpouts, type Emit, type Pacing } from './own-data.js';
import { silenced } from './silenced.js';
import type { Assumptions } from '../local/assumptions.js';
import { LogReader } from '../../functions/log/log-reader.js';
import { logPartition } from '../../shared/plan/names.js';
import { taskIndexesOf } from '../../shared/plan/task-indexes.js';

export const RATES = { least: 0.001, most: 20_000 } as const;
/** Pays for what user code prints, which cannot be traced to a component. */
export const PRINTED = '__stdout';
const MAX_RECORDS = 2_000_000;
const MINUTE_MS = 60_000;
const SPAN_MS = { least: 10_000, usual: 5 * MINUTE_MS };
/** A trial holds at least this many batches, so that the first and the last weigh little. */
const LEAST_BATCHES = 10;
/** Not a divisor of any span, so that the looks do not keep step with the batches. */
const BACKLOG_LOOKS = 4999;
const LEAST_GRACE_MS = 5000;

export interface Subject {
  readonly topology: StormTopology;
  readonly conf: Config;
  readonly plan: Plan;
  readonly prices: Prices;
  /** What each scheduled spout emits. */
  readonly emits: ReadonlyMap<string, readonly Emit[]>;
  /** What each event source is given. */
  readonly records: ReadonlyMap<string, readonly unknown[]>;
  /** `CAUTIOUS` by default. */
  readonly assumptions?: Assumptions;
  /** Records stop arriving after this much real time, since slow user code cannot be hurried. */
  readonly realLimitMs: number;
}

export interface Trial {
  /** Records a second, for each spout. */
  readonly rate: number;
  /** How many each spout was given. */
  readonly records: number;
  readonly spanMs: number;
  readonly dollarsPerMonth: number;
  /** For a month. */
  readonly components: ReadonlyMap<string, Charges>;
  /** The mean time from a record's arrival to its ack. */
  readonly latencyMs: number;
  readonly keptUp: boolean;
  readonly handledRate: number;
  readonly failed: number;
  readonly deadLettered: number;
  readonly firstError: unknown;
  /** By bolt: the most that one task's remembered ids came to. */
  readonly idBytes: ReadonlyMap<string, number>;
}

/** How long a spout's source may keep a record before it hands it over. */
function gatheringMs(spout: ComponentPlan, rate: number): number {
  const { trigger } = spout;
  if (trigger && 'batchSize' in trigger)
    return 1000 * Math.min(trigger.batchWindowSecs, trigger.batchSize / rate);
  if (trigger?.type !== 'schedule' || !keepsItsOwnTime(spout)) return 0;
  return MONTH_MS / firingsPerMonth(trigger.expression);
}

function longestGatheringMs({ components }: Plan, rate: number): number {
  return Math.max(...components.map((each) => gatheringMs(each, rate)));
}

/** How long records arrive in a trial of about `records`. Undefined if a fair one would take too many. */
export function spanMsFor(plan: Plan, rate: number, records: number): number | undefined {
  const batchMs = Math.max(longestGatheringMs(plan, rate), 1000 / rate);
  const ms = Math.max(
    Math.min((1000 * records) / rate, SPAN_MS.usual),
    SPAN_MS.least,
    LEAST_BATCHES * batchMs,
  );
  // Schedules and idle polls come by the minute.
  const spanMs = ms < MINUTE_MS ? Math.ceil(ms) : Math.round(ms / MINUTE_MS) * MINUTE_MS;
  return (rate * spanMs) / 1000 <= MAX_RECORDS && spanMs <= 12 * MONTH_MS ? spanMs : undefined;
}

/** Returns what gives the mean backlog in the second half of the arrivals, when the start no longer shows. */
function watchBacklog(
  { cloud: { scheduler } }: LocalRun,
  backlog: () => number,
  arrivals: Arrivals,
): () => number {
  const looks: number[] = [];
  const gapMs = arrivals.spanMs / BACKLOG_LOOKS;
  const look = (): void => {
    const nextMs = looks.push(backlog()) * gapMs;
    if (nextMs < arrivals.spanMs) scheduler.at(arrivals.startMs + nextMs, look);
  };
  look();
  return () => {
    const later = looks.slice(looks.length >> 1);
    return later.reduce((sum, each) => sum + each, 0) / later.length;
  };
}

function feedSources(run: LocalRun, { records }: Subject, arrivals: Arrivals): () => void {
  let refusal: TopologyError | undefined;
  for (const [id, sample] of records) {
    const put = async (index: number): Promise<void> =>
      run.feeds.of(id).put(sample[index % sample.length], {});
    arrivals.deliver(run.cloud.scheduler, (index) => {
      put(index).catch(({ message }: Error) => {
        refusal ??= new TopologyError(
          `Record ${(index % sample.length) + 1} for "${id}" cannot be fed: ${message}`,
        );
      });
    });
  }
  return () => {
    if (refusal) throw refusal;
  };
}

/** Lets the records arrive, and then waits a little for them. Resolves to how many are still open. */
async function offer(
  run: LocalRun,
  subject: Subject,
  arrivals: Arrivals,
  backlog: () => number,
): Promise<number> {
  const throwRefusal = feedSources(run, subject, arrivals);
  const giveUpAtMs = performance.now() + subject.realLimitMs;
  // The last batch never fills, so it waits as long as at the lowest rate.
  const isPolled = subject.plan.components.some(({ trigger }) => isQueueFed(trigger));
  const gatherMs =
    longestGatheringMs(subject.plan, RATES.least) + (isPolled ? run.cloud.assumptions.longPollMs : 0);
  await run.until(() => {
    throwRefusal();
    if (performance.now() > giveUpAtMs) arrivals.stopAt(run.now());
    const overMs = run.now() - arrivals.startMs - arrivals.spanMs;
    return (
      overMs >= gatherMs + Math.max(LEAST_GRACE_MS, arrivals.spanMs / 10) || (overMs >= 0 && backlog() <= 0)
    );
  });
  return Math.max(0, backlog());
}

async function idBytesOf({ plan, cloud }: LocalRun): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  for (const bolt of plan.components.filter(({ dedupHorizonMs }) => dedupHorizonMs !== undefined)) {
    for (const taskIndex of taskIndexesOf(bolt)) {
      const log = new LogReader(logPartition(bolt.id, taskIndex));
      await log.refresh(cloud);
      sizes.set(bolt.id, Math.max(sizes.get(bolt.id) ?? 0, log.ledger.seen.sizeBytes));
    }
  }
  return sizes;
}

export async function runTrial(subject: Subject, rate: number, wantedSpanMs: number): Promise<Trial> {
  const { topology, conf, prices, emits, records, assumptions } = subject;
  const arrivals = new Arrivals(VIRTUAL_START_MS, rate, wantedSpanMs);
  const pacings = new Map(
    [...emits].map(([id, own]): [string, Pacing] => [id, { emits: own, arrivals, settled: 0 }]),
  );
  const paced = replaceSpouts(topology, emits.keys(), (id, own) => new PacedSpout(own, pacings.get(id)!));
  const tap = pacings.size > 0 ? ackCounter(pacings) : undefined;
  const metered = new MeteredRun(paced, conf, { tap, assumptions });
  const { run } = metered;
  const feeds = [...records.keys()].map((id) => run.feeds.of(id));
  const backlog = (): number =>
    feeds.reduce((sum, feed) => sum + feed.backlog, 0) +
    [...pacings.values()].reduce((sum, { settled }) => sum + arrivals.by(run.now()) - settled, 0);
  const meanBacklog = watchBacklog(run, backlog, arrivals);
  let open = 0;
  let spanMs = 0;
  const printedBytes = await silenced(async () => {
    try {
      open = await offer(run, subject, arrivals, backlog);
      // One that has fallen behind has been running flat out all along.
      spanMs = open > 0 ? run.now() - arrivals.startMs : arrivals.spanMs;
      if (open === 0) await run.drain();
    } finally {
      await run.stop();
    }
  });

  const charges = metered.charges(prices, spanMs);
  if (printedBytes > 0)
    charges.set(
      PRINTED,
      chargesOf((service) => (service === 'logs' ? logDollars(printedBytes, prices) : 0)),
    );
  const components = new Map(
    [...charges].map(([id, own]) => [id, chargesOf((service) => (own[service] * MONTH_MS) / spanMs)]),
  );
  const spouts = emits.size + records.size;
  return {
    rate,
    records: arrivals.count,
    spanMs,
    components,
    dollarsPerMonth: totalOf(sumOf(components.values())),
    // Little's law.
    latencyMs: (1000 * meanBacklog()) / (rate * spouts),
    keptUp: open === 0,
    handledRate: open === 0 ? rate : (1000 * (arrivals.count - open / spouts)) / spanMs,
    failed: run.totals().reduce((sum, { failed }) => sum + failed, 0),
    deadLettered: (await run.deadLetters()).length,
    firstError: run.errors()[0]?.error,
    idBytes: await idBytesOf(run),
  };
}
