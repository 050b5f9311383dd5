import { VIRTUAL_START_MS, type LocalRun } from '../../../infra/local/local-run.js';
import type { SourceConf } from '../workloads/components.js';

/** Long enough for a first part to end, and for Lambda to recycle what ran it. */
const LATER_MS = VIRTUAL_START_MS + 30 * 60_000;

/** The source emits `first` tuples, and `second` more in `runSecondPart`. */
export function inTwoParts(first: number, second: number): SourceConf {
  return { 'bench.tuples': first, 'bench.later': { atMs: LATER_MS, tuples: first + second } };
}

export async function runFirstPart(run: LocalRun): Promise<void> {
  await run.drain();
  await run.advance(LATER_MS - 1 - run.now());
}

export async function runSecondPart(run: LocalRun): Promise<void> {
  await run.advance(1);
  await run.drain();
}

export function sumOver(
  run: LocalRun,
  kind: 'spout' | 'bolt',
  count: 'acked' | 'executed' | 'failed' | 'latencyMs',
): number {
  const ids = run.plan.components.filter((each) => each.kind === kind).map(({ id }) => id);
  return run.totals().reduce((sum, totals) => sum + (ids.includes(totals.component) ? totals[count] : 0), 0);
}

/** A run that lost or repeated tuples has measured something else. */
export function requireClean(run: LocalRun, tuples: number): void {
  const [acked, failed] = [sumOver(run, 'spout', 'acked'), sumOver(run, 'spout', 'failed')];
  if (acked === tuples && failed === 0) return;
  throw new Error(`The run is void: of ${tuples} tuples, ${acked} were acked and ${failed} failed.`, {
    cause: run.errors()[0]?.error,
  });
}
