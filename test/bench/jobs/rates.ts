// Bills at a steady rate, by the trial that `stormless cost` runs.
import { resource, type Config, type StormTopology } from 'stormless';
import { SqsSpout } from 'stormless/connectors';
import { TRIAL_RECORDS } from '../../../infra/cost/estimate.js';
import { sumOf, type Charges } from '../../../infra/cost/metered-run.js';
import { runTrial, spanMsFor, type Subject, type Trial } from '../../../infra/cost/trial.js';
import { CAUTIOUS, HOPEFUL } from '../../../infra/local/assumptions.js';
import { PRICES } from '../../../infra/local/prices.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { EVERYDAY, usageRecords, type Everyday } from '../workloads/everyday.js';
import { rowsOf } from '../workloads/inputs.js';
import { wordCount } from '../workloads/topologies.js';

export interface AtRate extends Pick<Trial, 'dollarsPerMonth' | 'latencyMs' | 'keptUp'> {
  readonly charges: Charges;
}

/** After a shorter trial, since code that has not been compiled yet is billed for more time. */
async function billed(
  topology: StormTopology,
  conf: Config,
  rate: number,
  recordsFor: (count: number) => Subject['records'],
  more: Pick<Subject, 'assumptions'>,
): Promise<AtRate> {
  const plan = planTopology(topology, conf);
  const spanMs = spanMsFor(plan, rate, TRIAL_RECORDS)!;
  const records = recordsFor(Math.ceil((rate * spanMs) / 1000));
  const subject = {
    topology,
    conf,
    plan,
    prices: PRICES,
    emits: new Map(),
    records,
    realLimitMs: Infinity,
    ...more,
  };
  await runTrial(subject, rate, spanMs / 3);
  const { dollarsPerMonth, latencyMs, keptUp, components, failed, deadLettered } = await runTrial(
    subject,
    rate,
    spanMs,
  );
  if (failed + deadLettered > 0) throw new Error(`The run is void: ${failed + deadLettered} tuples failed.`);
  return { dollarsPerMonth, latencyMs, keptUp, charges: sumOf(components.values()) };
}

export function everydayAtRate(name: Everyday, rate: number, inline: boolean, shards = 1): Promise<AtRate> {
  const recordsFor = (count: number) => new Map([['usage', usageRecords(count, rate)]]);
  return billed(EVERYDAY[name](), { 'stormless.inline': inline }, rate, recordsFor, {
    assumptions: { ...CAUTIOUS, shards },
  });
}

/** The inline word count from an SQS queue, on hopeful assumptions and on cautious ones. */
export async function wordsAtRate(rate: number, batchWindowSecs: number): Promise<AtRate[]> {
  const options = {
    queue: resource('lines'),
    batchWindowSecs,
    fields: ['value'],
    decode: (value) => ({ value }),
  };
  const topology = wordCount({ source: () => new SqsSpout(options) });
  const recordsFor = () => new Map([['source', rowsOf('text')]]);
  const conf = { 'stormless.inline': true };
  return [
    await billed(topology, conf, rate, recordsFor, { assumptions: HOPEFUL }),
    await billed(topology, conf, rate, recordsFor, { assumptions: CAUTIOUS }),
  ];
}
