import { join } from 'node:path';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { timed, warmTimed, type Spent } from '../timing.js';
import { bareWordCount } from '../workloads/bare.js';
import { firstRows } from '../workloads/inputs.js';
import { WORKLOADS, type Workload } from '../workloads/topologies.js';
import { inTwoParts, requireClean, runFirstPart, runSecondPart } from './runs.js';

const WORD_COUNT_MODULE = join(import.meta.dirname, '../workloads/word-count.ts');

/** As `stormless run --drain` runs it, after half as many tuples to warm up. Only `words` can have threads. */
export async function localSpeed(workload: Workload, tuples: number, workers: number): Promise<Spent> {
  const run = startLocalRun(WORKLOADS[workload].build(), {
    conf: { ...inTwoParts(tuples / 2, tuples), 'topology.workers': workers },
    entry: workload === 'words' ? WORD_COUNT_MODULE : undefined,
    instant: true,
  });
  await runFirstPart(run);
  requireClean(run, tuples / 2);
  const spent = await timed(() => runSecondPart(run));
  requireClean(run, 1.5 * tuples);
  await run.stop();
  return spent;
}

export function bareSpeed(lines: number): Promise<Spent> {
  const rows = firstRows('text', lines);
  return warmTimed(3, () => rows.forEach(bareWordCount(() => {})));
}
