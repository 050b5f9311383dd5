// What an event-source spout tells the windows, timers and exactly-once bolts downstream of it.
import { publishesProgress } from '../../../shared/plan/lookup.js';
import { LAST_PLACE } from '../../../shared/windows/prefix-max.js';
import { handoverMs, longestDeliveryMs } from '../../progress/shard-progress.js';
import {
  heldBack,
  holdLifeMs,
  originOf,
  OTHER_SHARDS,
  SourceProgress,
} from '../../progress/source-progress.js';
import type { Hold, LastHold, SourceMarks } from '../../progress/source-progress.js';
import { groupBy } from '../../runtime/collections.js';
import type { Invocation } from '../../runtime/invocation.js';
import { settle } from '../../runtime/user-code.js';
import { TRUSTED_DELIVERY_MS, type Lag } from './lag.js';
import type { SourceRecord, SourceSpout } from './source-spout.js';

/** A record that is older than this on delivery is part of a backlog, or has come before. */
const PROMPT_MS = TRUSTED_DELIVERY_MS / 2;
/** Lambda may leave one shard of a backlog waiting for this long while it reads the others. */
const TURN_MS = 5 * TRUSTED_DELIVERY_MS;

/** The name under which a deployment locates the trigger's queue or stream. */
export const SOURCE_LOCATION = '__source';

/** The name of local mode's stand-in for a spout's `checkLag`. */
export function lagMockName(spoutId: string): string {
  return `__source/${spoutId}`;
}

/** A record's place in its shard. In a source with no shards, the time of its first delivery serves. */
export function positionOf(
  { position, firstDeliveredAtMs, arrivedAtMs }: SourceRecord,
  nowMs: number,
): bigint {
  return position ?? BigInt(Math.floor(firstDeliveredAtMs || arrivedAtMs || nowMs));
}

/** A shard has one batch out at a time, so each of its holds replaces the last. */
function shardHoldId(shard: string): string {
  return `shard ${shard}`;
}

/**
 * Dates the records of shards that do not say when they arrived, by the shard's last batch. Too late a date would let
 * the shard seem caught up to a time at which they were still waiting, and other shards' timestamps make them late.
 */
export async function withArrivals(
  { plan, ports, component }: Invocation,
  records: readonly SourceRecord[],
): Promise<readonly SourceRecord[]> {
  const undated = records.filter(({ shard, arrivedAtMs }) => shard && arrivedAtMs === undefined);
  const shards = new Set(undated.map(({ shard }) => shard!));
  if (shards.size === 0 || !publishesProgress(plan, component)) return records;
  const progress = new SourceProgress(ports, component.id);
  const lasts = new Map<string | undefined, LastHold | undefined>();
  await Promise.all(
    [...shards].map(async (shard) =>
      lasts.set(shard, await progress.holdOf('delivered', shardHoldId(shard))),
    ),
  );
  const nowMs = Math.floor(ports.clock.now());
  return records.map((each) =>
    each.shard && each.arrivedAtMs === undefined
      ? { ...each, ...timesAfter(lasts.get(each.shard), nowMs, component.marked) }
      : each,
  );
}

/** `waitingFromMs` only holds windows and timers back. As an arrival, it would make a healthy shard look like a backlog. */
function timesAfter(
  last: LastHold | undefined,
  nowMs: number,
  feedsTimedBolt: boolean,
): Pick<SourceRecord, 'arrivedAtMs' | 'waitingFromMs' | 'firstDeliveredAtMs'> {
  if (!last) return { firstDeliveredAtMs: nowMs };
  const { bornAtMs, nextFromMs = bornAtMs, followedUntilMs } = last;
  const hasComeAgain = followedUntilMs === undefined;
  if (hasComeAgain)
    return { arrivedAtMs: nextFromMs, waitingFromMs: bornAtMs, firstDeliveredAtMs: nextFromMs };
  const mayHaveWaited = feedsTimedBolt && nowMs <= followedUntilMs;
  return { waitingFromMs: mayHaveWaited ? nextFromMs : undefined, firstDeliveredAtMs: nowMs };
}

/** Says that a batch has been delivered. Call the result with those of its records that go back. */
export async function announce(
  invocation: Invocation,
  records: readonly SourceRecord[],
  comesAgain: boolean,
): Promise<(unfinished: readonly SourceRecord[]) => Promise<void>> {
  const { plan, ports, component, deadlineMs } = invocation;
  if (!publishesProgress(plan, component)) return () => Promise.resolve();
  const progress = new SourceProgress(ports, component.id);
  const nowMs = invocation.now();
  const untilMs = Math.ceil(deadlineMs + (comesAgain ? holdLifeMs(component) : 0));
  const arrivalOf = ({ arrivedAtMs = nowMs, waitingFromMs = arrivedAtMs }: SourceRecord): number =>
    Math.min(waitingFromMs, nowMs);
  const holdFor = (some: readonly SourceRecord[]): Hold => ({
    origin: originOf(component.id, some[0]!.shard),
    after: some.map((each) => positionOf(each, nowMs)).reduce((a, b) => (a < b ? a : b)) - 1n,
    bornAtMs: some.reduce((least, record) => Math.min(least, arrivalOf(record)), nowMs),
    untilMs,
    // A source leaves records undated only in a batch that is not full, so what follows came after its delivery.
    nextFromMs: some.at(-1)!.firstDeliveredAtMs ?? arrivalOf(some.at(-1)!),
  });

  const conclusions = [...groupBy(records, ({ shard }) => shard)].map(async ([shard, own]) => {
    const id = shard === undefined ? invocation.newId() : shardHoldId(shard);
    const hold = holdFor(own);
    // Ids are kept for longer than a prompt batch takes to come again, so only a timed bolt needs its hold.
    // Kinesis needs none even then: its shards are listed, and each is asked what follows its mark.
    const held =
      (component.marked && component.trigger!.type !== 'kinesis') || hold.bornAtMs < nowMs - PROMPT_MS;
    if (held) await progress.hold('delivered', id, hold);
    return async (unfinished: ReadonlySet<SourceRecord>) => {
      const left = own.filter((each) => unfinished.has(each));
      await markShards(
        invocation,
        own.filter((each) => !unfinished.has(each)),
      );
      if (isInBacklog(own.at(-1)!, invocation.now()))
        await noteBacklog(progress, invocation.now(), own.at(-1)!);
      if (left.length > 0 && comesAgain) await progress.hold('delivered', id, holdFor(left));
      else if (held && shard !== undefined)
        await progress.lift('delivered', id, hold, nextBatchByMs(invocation, own.at(-1)!));
      else if (held) await progress.release('delivered', id);
    };
  });
  const concluders = await Promise.all(conclusions);
  return async (unfinished) => {
    const left = new Set(unfinished);
    await Promise.all(concluders.map((conclude) => conclude(left)));
  };
}

/** When the records that are waiting behind this one will have been delivered. */
function nextBatchByMs(invocation: Invocation, last: SourceRecord): number {
  const nowMs = Math.ceil(invocation.now());
  return nowMs + (isInBacklog(last, nowMs) ? TRUSTED_DELIVERY_MS : 0) + handoverMs(invocation.component);
}

function isInBacklog({ arrivedAtMs = Infinity }: SourceRecord, nowMs: number): boolean {
  return arrivedAtMs < nowMs - PROMPT_MS;
}

/** Moves each shard's mark to the last of these records. All before them must be settled, or have their holds. */
export async function markShards(invocation: Invocation, records: readonly SourceRecord[]): Promise<void> {
  const progress = new SourceProgress(invocation.ports, invocation.component.id);
  const nowMs = Math.ceil(invocation.now());
  const lasts = new Map(records.map((record) => [record.shard, record]));
  lasts.delete(undefined);
  const writes = [...lasts].map(([shard, last]) =>
    progress.setShard(
      shard!,
      last.position ?? 0n,
      isInBacklog(last, nowMs) ? nowMs + TURN_MS : nowMs,
      invocation.deadlineMs,
    ),
  );
  await Promise.all(writes);
}

/** Between two batches of a backlog nothing else holds the mark. One item serves each period of arrivals. */
async function noteBacklog(progress: SourceProgress, nowMs: number, last: SourceRecord): Promise<void> {
  const bornAtMs = last.arrivedAtMs! - (last.arrivedAtMs! % TRUSTED_DELIVERY_MS);
  const hold = {
    origin: '',
    after: backlogAfter(last, nowMs),
    bornAtMs,
    untilMs: nowMs + TRUSTED_DELIVERY_MS,
  };
  await progress.hold('delivered', `backlog ${bornAtMs}`, hold);
}

/** How far the source as a whole may be settled while the backlog behind this record waits. */
function backlogAfter(last: SourceRecord, nowMs: number): bigint {
  if (last.shard !== undefined) return 0n;
  // A queue's positions are times of delivery, so what is still in it lies after all that can be settled.
  return last.firstDeliveredAtMs ? LAST_PLACE : positionOf(last, nowMs) - 1n;
}

/** Pokes come through the one wake queue, so this is the only writer of the source's mark. */
export async function answerPoke(invocation: Invocation, spout: SourceSpout): Promise<void> {
  const { ports, component } = invocation;
  const progress = new SourceProgress(ports, component.id);
  const nowMs = invocation.now();
  const marks = await progress.read();
  const { caughtUpAtMs, shards } = marks;
  const source = (ports.resources.mock(lagMockName(component.id)) as typeof spout | undefined) ?? spout;
  const location = ports.resources.locate(SOURCE_LOCATION) ?? '';
  let lag: Lag = {};
  try {
    const answer = source.checkLag({
      nowMs,
      location,
      caughtUpAtMs,
      shards,
      deliveryMs: longestDeliveryMs(component),
    });
    await settle(ports.clock, answer);
    lag = await answer;
  } catch (error) {
    // The bolt that waits will ask again.
    invocation.report('execute', error);
  }
  const { settledUntilMs = 0, deliveredUntilMs = 0 } = lag;
  const holds = await progress.holds('delivered');
  const untilMs = Math.min(nowMs, Math.max(settledUntilMs, heldBack(deliveredUntilMs, holds)));
  const byShard = new Map(lag.shards ? [] : marks.shardsCaughtUpAtMs);
  for (const [shard, atMs] of shardTimes(lag, marks, nowMs)) {
    const own = holds.filter(({ origin }) => origin === originOf(component.id, shard));
    byShard.set(shard, Math.max(marks.shardsCaughtUpAtMs.get(shard) ?? 0, heldBack(Math.floor(atMs), own)));
  }
  await progress.setCaughtUp(Math.max(caughtUpAtMs, untilMs), nowMs, byShard);
}

/** Up to when each shard has been delivered. A source that cannot be asked is trusted for its silent ones. */
function shardTimes(
  { shards, deliveredUntilMs = 0 }: Lag,
  marks: SourceMarks,
  nowMs: number,
): [string, number][] {
  if (shards) return [...shards, [OTHER_SHARDS, nowMs]];
  const silent = [...marks.quietFromMs].filter(([, fromMs]) => fromMs <= deliveredUntilMs);
  return silent.map(([shard]) => [shard, deliveredUntilMs]);
}
