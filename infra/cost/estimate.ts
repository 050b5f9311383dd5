import { TopologyError } from '../../shared/base/errors.js';
import type { Config } from '../../shared/model/context.js';
import type { StormTopology } from '../../shared/model/topology.js';
import { componentOf } from '../../shared/plan/lookup.js';
import { planTopology } from '../../shared/plan/plan-topology.js';
import type { Plan } from '../../shared/plan/plan.js';
import { isEventSpout } from '../common/plan-queries.js';
import { counted } from '../common/text.js';
import type { Prices } from '../local/prices.js';
import { findBreakEven, type BreakEven } from './break-even.js';
import { idleCostOf, type IdleCost } from './idle-cost.js';
import { sumOf, type Charges } from './metered-run.js';
import { recordSpouts } from './own-data.js';
import { readSample } from './sample.js';
import { runTrial, spanMsFor, type Subject, type Trial } from './trial.js';

const TRIAL_RECORDS = 100_000;
/** For the trials that only look for the break-even rate. */
const SEARCH_RECORDS = 10_000;
const REAL_LIMIT_MS = 30_000;

export interface Question {
  readonly topology: StormTopology;
  readonly conf: Config;
  /** Records a second, for each spout. */
  readonly rate: number;
  readonly prices: Prices;
  /** The path of sample records, for each event-source spout. */
  readonly samples: ReadonlyMap<string, string>;
  /** Told of each rate before it is tried. */
  readonly onTrial?: (rate: number) => void;
}

/** What `cost --json` prints. Money is in dollars a month. */
export interface Estimate {
  readonly version: 1;
  readonly rate: number;
  readonly dollarsPerMonth: number;
  readonly services: Charges;
  readonly components: Readonly<Record<string, Charges>>;
  readonly idleCost: IdleCost;
  readonly latencyMs: number;
  readonly keptUp: boolean;
  readonly breakEven: BreakEven | null;
  readonly prices: Prices;
  readonly sample: { readonly records: number; readonly spanMs: number };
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
  { topology, conf, prices }: Question,
  plan: Plan,
  records: Subject['records'],
): Promise<Subject> {
  const scheduled = plan.components.filter(({ trigger }) => trigger?.type === 'schedule').map(({ id }) => id);
  const emits =
    scheduled.length > 0 ? await recordSpouts(topology, conf, scheduled) : new Map<string, never[]>();
  return { topology, conf, plan, prices, emits, records, realLimitMs: REAL_LIMIT_MS };
}

function warningsOf({ emits, records }: Subject, trial: Trial): string[] {
  const { keptUp, handledRate, failed, deadLettered, firstError } = trial;
  const short = [...emits, ...records].filter(([, { length }]) => length < trial.records / 2);
  const cause = firstError instanceof Error ? ` The first error: ${firstError.message}` : '';
  return [
    !keptUp &&
      `The topology fell behind: it finished about ${Number(handledRate.toPrecision(2))} records a second. ` +
        'The bill is for that, and the latency would go on growing. Give the busy components more tasks or memory.',
    failed + deadLettered > 0 &&
      `The trial had ${counted(failed, 'failure')} and ${counted(deadLettered, 'dead letter')}, ` +
        `so its bill is not that of a healthy topology.${cause}`,
    ...short.map(
      ([id, { length }]) =>
        `The sample of "${id}" has ${counted(length, 'record')}, and was repeated. ` +
        'Repeats compress better, make less state, and may be dropped as duplicates or as late.',
    ),
  ].filter((warning) => warning !== false);
}

export async function estimate(question: Question): Promise<Estimate> {
  const { rate, prices, onTrial } = question;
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
  const measure = async (other: number): Promise<Trial | undefined> => {
    const otherSpanMs = spanMsFor(plan, other, SEARCH_RECORDS);
    if (otherSpanMs === undefined) return undefined;
    onTrial?.(other);
    return runTrial(subject, other, otherSpanMs);
  };
  onTrial?.(rate);
  const trial = await runTrial(subject, rate, spanMs);
  const idleCost = idleCostOf(plan, prices);
  return {
    version: 1,
    rate,
    dollarsPerMonth: trial.dollarsPerMonth,
    services: sumOf(trial.components.values()),
    components: Object.fromEntries(trial.components),
    idleCost,
    latencyMs: trial.latencyMs,
    keptUp: trial.keptUp,
    breakEven: (await findBreakEven(trial, idleCost.dollarsPerMonth, prices.clusterMonth, measure)) ?? null,
    prices,
    sample: { records: trial.records, spanMs: trial.spanMs },
    warnings: [...omissions, ...warningsOf(subject, trial), ...plan.warnings],
  };
}
