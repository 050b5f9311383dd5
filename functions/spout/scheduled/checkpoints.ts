// Each batch has a checkpoint of the spout's state, which commits only when no batch up to it is
// pending. The batch's failed tuples go into the same entry as parcels. So a run that is killed is read
// again and never skipped, and a tuple that keeps failing does not pin the offset.
import { publishesProgress } from '../../../shared/plan/lookup.js';
import type { MapKey } from '../../../shared/wire/keys.js';
import type { Parcel } from '../../../shared/wire/parcel.js';
import { changesNothing, noChanges, type Changes } from '../../log/changes.js';
import { ABSENT, deltaOf, type Delta, type Slot } from '../../log/keyspace.js';
import { progressBehind } from '../../log/log-item.js';
import type { TaskLog } from '../../log/log.js';
import type { TaskNotes } from '../../log/notes.js';
import type { StateChanges } from '../../log/state-draft.js';
import type { Invocation } from '../../runtime/invocation.js';

/** How stale the mark of a spout may grow when it serves only to forget ids. */
const COARSE_MARK_MS = 600_000;

export interface Checkpoint {
  readonly parcel: Parcel | undefined;
  readonly state: StateChanges | undefined;
  /** How many tuples the task has emitted, this batch included. */
  readonly position: number;
  /** When the source was found dry, if this batch emptied it. */
  readonly dryAtMs: number | undefined;
}

export class Checkpoints {
  /** As of the checkpoints that are settled. */
  position: number;
  caughtUpAtMs: number;
  readonly #invocation: Invocation;
  readonly #log: TaskLog;
  /** Each move of the mark costs an idle spout a write. */
  readonly #markPeriodMs: number;
  readonly #open: Checkpoint[] = [];
  #settled: StateChanges[] = [];

  constructor(invocation: Invocation, log: TaskLog) {
    this.#invocation = invocation;
    this.#log = log;
    const { plan, component } = invocation;
    this.#markPeriodMs = component.marked
      ? 0
      : publishesProgress(plan, component)
        ? COARSE_MARK_MS
        : Infinity;
    this.position = log.ledger.notes.source?.position ?? 0;
    this.caughtUpAtMs = log.ledger.notes.source?.caughtUpAtMs ?? 0;
  }

  add(checkpoint: Checkpoint): void {
    this.#open.push(checkpoint);
  }

  advance(isPending: (parcel: Parcel) => boolean): void {
    for (let next = this.#open[0]; next && !(next.parcel && isPending(next.parcel)); next = this.#open[0]) {
      this.#open.shift();
      this.position = next.position;
      if (next.state) this.#settled.push(next.state);
      if (next.dryAtMs !== undefined && next.dryAtMs >= this.caughtUpAtMs + this.#markPeriodMs)
        this.caughtUpAtMs = Math.floor(next.dryAtMs);
    }
  }

  /** `unread` says that the task will come back to its source by itself. */
  async commit(retries: readonly Parcel[], notes: TaskNotes, unread: boolean): Promise<void> {
    const log = this.#log;
    const stored = log.ledger.parcels;
    // The failures of later batches need no record: a new run would read those batches again.
    const open = new Map(
      retries.filter(({ label }) => label.position <= this.position).map((parcel) => [parcel.id, parcel]),
    );
    const changes: Changes = {
      ...noChanges(notes),
      values: mergeDeltas(this.#settled.map(({ values }) => values)),
      expiries: mergeDeltas(this.#settled.map(({ expiries }) => expiries)),
      opened: [...open.values()].filter(({ id }) => !stored.has(id)),
      closed: [...stored.keys()].filter((id) => !open.has(id)),
    };
    this.#settled = [];
    const progress = progressBehind(
      [...open.values()],
      Number(unread),
      BigInt(this.position),
      this.caughtUpAtMs,
    );
    if (changesNothing(changes, log.ledger.notes) && progress.open === (log.head?.open ?? 0)) return;
    if (await log.append(this.#invocation, changes, progress)) return;
    throw new Error(
      `Another run of spout "${this.#invocation.component.id}" has committed first, so this one stops.`,
    );
  }
}

function mergeDeltas(deltas: readonly Delta[]): Delta {
  const latest = new Map<MapKey, Slot>();
  for (const { keys, values, deleted } of deltas) {
    for (const key of deleted) latest.set(key, ABSENT);
    keys.forEach((key, at) => latest.set(key, values[at]));
  }
  return deltaOf(Array.from(latest, ([key, value]) => ({ key, value })));
}
