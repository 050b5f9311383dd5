import { join } from 'node:path';
import example from '../../../examples/word-count/topology.js';
import { MeteredRun, sumOf, totalOf, type Charges } from '../../../infra/cost/metered-run.js';
import { MONTH_MS } from '../../../infra/cost/month.js';
import { peakMb, timed, warmTimed, type Spent } from '../timing.js';
import { firstRows, rowsOf } from '../workloads/inputs.js';
import { WORKLOADS, type Workload } from '../workloads/topologies.js';
import { inTwoParts, requireClean, runFirstPart, runSecondPart, sumOver } from './runs.js';

const MAX_WARM_UP_TUPLES = 100_000;
const HOUR_MS = 3_600_000;

export interface FullLoad extends Spent {
  readonly charges: Charges;
  readonly dollars: number;
  /** Tuples that a bolt executed. */
  readonly hops: number;
  readonly modelledMs: number;
  readonly peakMb: number;
}

async function drained(workload: Workload, tuples: number): Promise<FullLoad> {
  const metered = new MeteredRun(WORKLOADS[workload].build(), { 'bench.tuples': tuples });
  const { run } = metered;
  const spent = await timed(() => run.drain());
  requireClean(run, tuples);
  const charges = sumOf(metered.charges().values());
  const modelledMs = run.now() - metered.startMs;
  await run.stop();
  const hops = sumOver(run, 'bolt', 'executed');
  return { ...spent, charges, dollars: totalOf(charges), hops, modelledMs, peakMb: peakMb() };
}

/** A whole run, from a closed pending window to the last ack, in a process that has warmed up. */
export async function billAtFullLoad(workload: Workload, tuples: number): Promise<FullLoad> {
  rowsOf(WORKLOADS[workload].input);
  await drained(workload, Math.min(tuples, MAX_WARM_UP_TUPLES));
  return drained(workload, tuples);
}

/** Dollars a month for the example, once it has read its file. */
export async function billWhenIdle(): Promise<number> {
  const input = join(import.meta.dirname, '../../../examples/word-count/sample.txt');
  const metered = new MeteredRun(example, { input });
  const reported = (): unknown => JSON.stringify(metered.run.totals());
  await metered.run.advance(HOUR_MS);
  const [before, activity] = [sumOf(metered.charges().values()), reported()];
  await metered.run.advance(HOUR_MS);
  const after = sumOf(metered.charges().values());
  await metered.run.stop();
  // A metric is billed only for the hours in which it gets data.
  const unbilled = reported() === activity ? after.metrics - before.metrics : 0;
  return ((totalOf(after) - totalOf(before) - unbilled) * MONTH_MS) / HOUR_MS;
}

/** One tuple for a task whose state has to be read from the store first. */
export async function coldLoad(keys: number): Promise<{ load: Spent; json: Spent; modelledMs: number }> {
  const stored = JSON.stringify(firstRows('keys', keys).map((key) => [key, 1]));
  const json = await warmTimed(1, () => new Map(JSON.parse(stored)));
  const { run } = new MeteredRun(WORKLOADS.manyKeys.build(), inTwoParts(keys, 1));
  await runFirstPart(run);
  const beforeMs = sumOver(run, 'spout', 'latencyMs');
  gc!();
  const load = await timed(() => runSecondPart(run));
  requireClean(run, keys + 1);
  await run.stop();
  return { load, json, modelledMs: sumOver(run, 'spout', 'latencyMs') - beforeMs };
}
