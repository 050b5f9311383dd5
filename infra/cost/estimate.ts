import { TopologyError } from '../../shared/base/errors.js';
import type { Config } from '../../shared/model/context.js';
import type { StormTopology } from '../../shared/model/topology.js';
import { componentOf } from '../../shared/plan/lookup.js';
import { planTopology } from '../../shared/plan/plan-topology.js';
import type { Plan } from '../../shared/plan/plan.js';
import { isEventSpout } from '../common/plan-queries.js';
import { CAUTIOUS, HOPEFUL } from '../local/assumptions.js';
import type { Prices } from '../local/prices.js';
import { findBreakEven, type BreakEven } from './break-even.js';
import { idleCostOf, type IdleCost } from './idle-cost.js';
import { sumOf, type Charges } from './metered-run.js';
import { recordSpouts } from './own-data.js';
import { readSample } from './sample.js';
import { runTrial, spanMsFor, type Subject, type Trial } from './trial.js';
import { findSavings, type Saving } from './savings.js';
import { warningsOf } from './warnings.js';

export const TRIAL_RECORDS = 100_000;
/** For the trials that only look for the break-even rate. */
const SEARCH_RECORDS = 10_000;
const REAL_LIMIT_MS = 30_000;

export interface Question {
  readonly topology: StormTopology;
  readonly conf: Config;
  /** Records a second, for each spout. */
  readonly rate: number;
  readonly prices: Prices;
  /** How many shards each spout's stream has. One by default. */
  readonly shards?: number;
  /** The path of sample records, for each event-source spout. */
  readonly samples: ReadonlyMap<string, string>;
  /** Told of each rate, and of any change to the topology, before it is tried. */
  readonly onTrial?: (rate: number, change?: string) => void;
}

/** What `cost --json` prints. Money is in dollars a month. All but `range` is on the cautious assumptions. */
export interface Estimate {
  readonly version: 1;
  readonly rate: number;
  readonly dollarsPerMonth: number;
  readonly services: Charges;
  readonly components: Readonly<Record<string, Charges>>;
  readonly idleCost: IdleCost;
  readonly latencyMs: number;
  /** The least and the most, on hopeful and on cautious assumptions about Lambda. */
  readonly range: Readonly<Record<'dollarsPerMonth' | 'latencyMs', readonly [number, number]>>;
  readonly savings: readonly Saving[];
  readonly keptUp: boolean;
  readonly breakEven: BreakEven | null;
  readonly prices: Prices;
  readonly sample: { readonly records: number; readonly spanMs: number; readonly shards?: number };
  readonly warnings: readonly string[];
}

/** Adds to `warnings` what it had to leave out. */
async function readSamples(
  plan: Plan,
  samples: Question['samples'],
  warnings: string[],
): Promise<Subject['records']> {
  for (const id of samples.keys()) {
    if (!isEventSpout(componentOf(plan, id)))
      throw new TopologyError(`"${id}" cannot be fed, because it is not an event-source spout.`);
  }
  const records = new Map<string, unknown[]>();
  for (const { id, trigger } of plan.components.filter(isEventSpout)) {
    const path = samples.get(id);
    if (path === undefined) {
      const what = trigger!.type === 's3' ? 'a sample object' : 'sample records, one on each line';
      throw new TopologyError(
        `"${id}" reads an event source, so it has no data here. Give it ${what}: --feed ${id}=FILE`,
      );
    }
    const sample = await readSample(path, trigger!);
    records.set(id, sample.records);
    if (sample.warning) warnings.push(sample.warning);
  }
  return records;
}

async function subjectOf(
  { topology, conf, prices, shards }: Question,
  plan: Plan,
  records: Subject['records'],
): Promise<Subject> {
  const scheduled = plan.components.filter(({ trigger }) => trigger?.type === 'schedule').map(({ id }) => id);
  const emits =
    scheduled.length > 0 ? await recordSpouts(topology, conf, scheduled) : new Map<string, never[]>();
  return {
    topology,
    conf,
    plan,
    prices,
    emits,
    records,
    assumptions: { ...CAUTIOUS, shards },
    realLimitMs: REAL_LIMIT_MS,
  };
}

export async function estimate(question: Question): Promise<Estimate> {
  const { rate, prices, shards = 1, onTrial } = question;
  const plan = planTopology(question.topology, question.conf);
  const spanMs = spanMsFor(plan, rate, TRIAL_RECORDS);
  if (spanMs === undefined) {
    throw new TopologyError(
      'A spout is read so seldom that ten of its batches are too much to try at this rate. ' +
        'Use a lower rate, or a schedule that fires more often.',
    );
  }
  const omissions: string[] = [];
  const subject = await subjectOf(question, plan, await readSamples(plan, question.samples, omissions));
  const measure = async (
    tried: Subject,
    at: number,
    records: number,
    change?: string,
  ): Promise<Trial | undefined> => {
    const ownSpanMs = spanMsFor(tried.plan, at, records);
    if (ownSpanMs === undefined) return undefined;
    onTrial?.(at, change);
    return runTrial(tried, at, ownSpanMs);
  };
  onTrial?.(rate);
  const trial = await runTrial(subject, rate, spanMs);
  const hopeful = await runTrial({ ...subject, assumptions: { ...HOPEFUL, shards } }, rate, spanMs);
  const rangeOf = (figure: 'dollarsPerMonth' | 'latencyMs'): [number, number] => [
    Math.min(trial[figure], hopeful[figure]),
    Math.max(trial[figure], hopeful[figure]),
  ];
  const atOtherRate = (other: number): Promise<Trial | undefined> => measure(subject, other, SEARCH_RECORDS);
  const idleCost = idleCostOf(plan, prices);
  const breakEven = await findBreakEven(trial, idleCost.dollarsPerMonth, prices.clusterMonth, atOtherRate);
  const readsShards = plan.components.some(({ trigger }) => trigger && 'startingPosition' in trigger);
  return {
    version: 1,
    rate,
    dollarsPerMonth: trial.dollarsPerMonth,
    services: sumOf(trial.components.values()),
    components: Object.fromEntries(trial.components),
    idleCost,
    latencyMs: trial.latencyMs,
    range: { dollarsPerMonth: rangeOf('dollarsPerMonth'), latencyMs: rangeOf('latencyMs') },
    // The bill of a topology that falls behind is not for the same work.
    savings: trial.keptUp
      ? await findSavings(subject, trial, (changed, change) => measure(changed, rate, TRIAL_RECORDS, change))
      : [],
    keptUp: trial.keptUp,
    breakEven: breakEven ?? null,
    prices,
    sample: { records: trial.records, spanMs: trial.spanMs, ...(readsShards && { shards }) },
    warnings: [...omissions, ...warningsOf(subject, trial, breakEven?.rate), ...plan.warnings],
  };
}
