// What an event-source spout tells the windows and timers downstream of it.
import type { Invocation } from '../../invocation.js';
import { TRUSTED_DELIVERY_MS, type Lag } from '../../sources/events/lag.js';
import type { SourceRecord, SourceSpout } from '../../sources/events/source-spout.js';
import { heldBack, SourceMarks } from '../../timers/source-marks.js';
import { settle } from '../../user-code.js';
import { holdUntilMs } from './deferral.js';

/** The name under which a deployment locates the trigger's queue or stream. */
export const SOURCE_LOCATION = '__source';

/** The name of local mode's stand-in for a spout's `checkLag`. */
export function lagMockName(spoutId: string): string {
  return `__source/${spoutId}`;
}

/** Says that a batch has been delivered. Call the result with those of its records that go back. */
export async function announce(
  invocation: Invocation,
  records: readonly SourceRecord[],
  comesAgain: boolean,
): Promise<(unfinished: readonly SourceRecord[]) => Promise<void>> {
  const { ports, component, deadlineMs } = invocation;
  if (!component.marked || records.length === 0) return () => Promise.resolve();
  const marks = new SourceMarks(ports, component.id);
  const nowMs = invocation.now();
  const arrivalOf = ({ arrivedAtMs = nowMs }: SourceRecord): number => Math.min(arrivedAtMs, nowMs);
  const id = invocation.newId();
  await marks.hold('delivered', id, {
    origin: '',
    after: 0n,
    bornAtMs: records.reduce((least, record) => Math.min(least, arrivalOf(record)), nowMs),
    untilMs: comesAgain ? holdUntilMs(invocation, deadlineMs) : deadlineMs,
  });
  return async (unfinished) => {
    const left = new Set(unfinished);
    const lastOfShard = new Map(records.filter((each) => !left.has(each)).map((each) => [each.shard, each]));
    for (const [shard, last] of lastOfShard)
      if (shard !== undefined) await marks.setShard(shard, last.position ?? 0n);
    await noteBacklog(marks, invocation.now(), arrivalOf(records.at(-1)!));
    if (left.size === 0 || !comesAgain) await marks.release('delivered', id);
  };
}

/** Between two batches of a backlog nothing else holds the mark. One item serves each period of arrivals. */
async function noteBacklog(marks: SourceMarks, nowMs: number, lastArrivalMs: number): Promise<void> {
  if (lastArrivalMs > nowMs - TRUSTED_DELIVERY_MS / 2) return;
  const bornAtMs = lastArrivalMs - (lastArrivalMs % TRUSTED_DELIVERY_MS);
  const hold = { origin: '', after: 0n, bornAtMs, untilMs: nowMs + TRUSTED_DELIVERY_MS };
  await marks.hold('delivered', `backlog ${bornAtMs}`, hold);
}

/** Pokes come through the one wake queue, so this is the only writer of the source's mark. */
export async function answerPoke(invocation: Invocation, spout: SourceSpout): Promise<void> {
  const { ports, component } = invocation;
  const marks = new SourceMarks(ports, component.id);
  const nowMs = invocation.now();
  const { caughtUpAtMs, shards } = await marks.read();
  const source = (ports.resources.mock(lagMockName(component.id)) as typeof spout | undefined) ?? spout;
  const location = ports.resources.locate(SOURCE_LOCATION) ?? '';
  let lag: Lag;
  try {
    const answer = source.checkLag({ nowMs, location, caughtUpAtMs, shards });
    await settle(ports.clock, answer);
    lag = await answer;
  } catch (error) {
    // The bolt that waits will ask again.
    return invocation.report('execute', error);
  }
  const { settledUntilMs = 0, deliveredUntilMs = 0 } = lag;
  const holds = deliveredUntilMs > settledUntilMs ? await marks.holds('delivered') : [];
  const untilMs = Math.min(nowMs, Math.max(settledUntilMs, heldBack(deliveredUntilMs, holds)));
  if (untilMs > caughtUpAtMs) await marks.setCaughtUp(untilMs);
}
