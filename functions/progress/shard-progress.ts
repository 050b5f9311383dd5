// Reads an event source's marks and holds as one `Progress` for each of its origins.
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { MAX_SKEW_MS, UNORDERED } from '../../shared/windows/input-clock.js';
import type { Invocation } from '../runtime/invocation.js';
import type { Progress } from './origins.js';
import { heldBack, originOf, OTHER_SHARDS, settledPositions, SourceProgress } from './source-progress.js';

/** Beyond the batching window: how long a record takes from Lambda's poller to having its hold. */
const HANDOVER_MS = 1000;

/** How long a record that Lambda has fetched may take to have its hold, as another's clock sees it. */
export function handoverMs(spout: ComponentPlan): number {
  return batchWindowMs(spout) + HANDOVER_MS + MAX_SKEW_MS;
}

/** All that Lambda had fetched from the source by this time has a hold, or is settled. */
export function handedOverByMs(spout: ComponentPlan, nowMs: number): number {
  return nowMs - handoverMs(spout);
}

/** How long a record may go without a hold or a mark, if the invocation that it is gathered for hangs. */
export function longestDeliveryMs(spout: ComponentPlan): number {
  return batchWindowMs(spout) + spout.settings.timeoutMs;
}

export function batchWindowMs({ trigger }: ComponentPlan): number {
  return 'batchWindowSecs' in trigger! ? trigger.batchWindowSecs * 1000 : 0;
}

/** The first is for the source as a whole. A shard that has finished nothing is known by a listing or its hold. */
export async function readShardProgress(invocation: Invocation, spout: ComponentPlan): Promise<Progress[]> {
  const progress = new SourceProgress(invocation.ports, spout.id);
  const deliveredByMs = handedOverByMs(spout, invocation.now());
  const marks = await progress.read();
  // A batch's hold is released only once what it deferred has holds of its own.
  const delivered = await progress.holds('delivered');
  const deferred = (await progress.holds('deferred')).filter(
    ({ reached }) => !reached?.includes(invocation.component.id),
  );
  // A shard's mark says by itself how far a batch has got.
  const unordered = delivered.filter(({ origin }) => origin === UNORDERED);
  const settled = settledPositions(spout.id, marks, deliveredByMs, [...unordered, ...deferred]);
  const times = new Map(
    [...marks.shardsCaughtUpAtMs].map(([shard, atMs]) => [originOf(spout.id, shard), atMs]),
  );
  const others = originOf(spout.id, OTHER_SHARDS);
  const listedAtMs = times.get(others);
  times.delete(others);

  const origins = new Set([
    UNORDERED,
    ...settled.keys(),
    ...times.keys(),
    ...delivered.map(({ origin }) => origin),
  ]);
  return [...origins].map((origin) => {
    const isWhole = origin === UNORDERED;
    const ownMs = isWhole ? 0 : (times.get(origin) ?? listedAtMs ?? 0);
    const holds = isWhole ? deferred : deferred.filter((hold) => hold.origin === origin);
    return {
      component: spout.id,
      origin,
      settled: settled.get(origin) ?? 0n,
      caughtUpAtMs: heldBack(Math.max(marks.caughtUpAtMs, ownMs), holds),
      isListed: listedAtMs !== undefined,
    };
  });
}
