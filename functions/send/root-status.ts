// How the sender of a batch learns what has become of it.
import { Acker } from '../acker/acker.js';
import { authorsOf, readNotes, type Failure } from '../acker/failures.js';
import type { Checksum } from '../acker/items.js';
import { whereStuck } from '../acker/stuck.js';
import { isTracked } from '../emit/transport.js';
import type { PendingBatch } from '../log/notes.js';
import type { Invocation } from '../runtime/invocation.js';
import type { PackedBatch } from './batches.js';
import { readersClearOf } from './readers.js';

export interface RootStatus {
  /** By index in the batch. Once it is settled, every other tuple is acked. */
  readonly failures: ReadonlyMap<number, Failure>;
  readonly settled: boolean;
  /** How long the trees took; infinite if they did not finish. */
  readonly latencyMs: number;
  /** Once it is settled with failures: the timed bolts that its tuples have all got through to, even so. */
  readonly reached?: readonly string[];
}

/** Undefined unless all its trees have ended in this invocation, so that it needs no root. */
export function outcomeOf(
  invocation: Invocation,
  { pending, outgoing, notes }: PackedBatch,
): RootStatus | undefined {
  if (!pending || outgoing.some(isTracked)) return undefined;
  const texts = notes.map(({ text }) => text);
  return balanced(invocation, texts, invocation.now() - pending.sentAtMs);
}

function balanced(invocation: Invocation, notes: readonly string[], latencyMs: number): RootStatus {
  return {
    failures: readNotes(notes),
    settled: true,
    latencyMs: Math.max(1, latencyMs),
    reached: notes.length > 0 ? readersClearOf(invocation, authorsOf(notes)) : undefined,
  };
}

/** Progress may extend a batch's deadline, but not past `latestDeadlineMs`. */
export async function pollRoots(
  invocation: Invocation,
  batches: readonly PendingBatch[],
  latestDeadlineMs: number,
): Promise<RootStatus[]> {
  // The time is taken first: a root that is open when read later was open at this time too.
  const nowMs = invocation.now();
  const roots = await new Acker(invocation.ports).read(batches.map(({ rootId }) => rootId));
  return Promise.all(
    batches.map((batch, at) => statusOf(invocation, batch, roots[at], nowMs, latestDeadlineMs)),
  );
}

async function statusOf(
  invocation: Invocation,
  batch: PendingBatch,
  root: Checksum | undefined,
  nowMs: number,
  latestDeadlineMs: number,
): Promise<RootStatus> {
  const failures = readNotes(root?.notes ?? []);
  const failRest = (reason: string): RootStatus => {
    const failure = { kind: 'group', reason } as const;
    for (let index = 0; index < batch.count; index++) if (!failures.has(index)) failures.set(index, failure);
    return { failures, settled: true, latencyMs: Infinity };
  };
  const open = { failures, settled: false, latencyMs: Infinity };
  if (!root && !batch.isInline) return failRest('Timed out: the record of its batch has expired.');
  if (!root)
    return nowMs < batch.deadlineMs ? open : failRest('Timed out: the spout that ran it inline has died.');
  if (root.overflow !== undefined) return failRest(root.overflow);
  const ageMs = nowMs - batch.sentAtMs;
  if (root.balanced)
    return balanced(invocation, root.notes, Math.min(root.lastAckAtMs - batch.sentAtMs, ageMs));
  const allowedUntilMs = Math.max(batch.deadlineMs, root.extendedToMs);
  if (nowMs < Math.min(allowedUntilMs, latestDeadlineMs)) return open;
  const { where, boltIds } = await whereStuck(invocation, root);
  const advice = root.extendedToMs > 0 ? ' It was making progress: raise topology.message.timeout.secs.' : '';
  const status = failRest(`Timed out after ${Math.round(ageMs / 1000)} s.${where}${advice}`);
  if (readersClearOf(invocation, boltIds).length === 0) return status;
  // A branch may have failed, and so finished, while the others were followed.
  const [latest] = await new Acker(invocation.ports).read([batch.rootId]);
  if (!latest || latest.overflow !== undefined) return status;
  return { ...status, reached: readersClearOf(invocation, [...boltIds, ...authorsOf(latest.notes)]) };
}
