// A task commits by taking the next number in its log, so of two rival steps only one takes effect.
import type { Invocation } from '../runtime/invocation.js';
import type { Item } from '../runtime/ports.js';
import { encodeChanges, LOG_VERSION, type Changes } from './changes.js';
import { CHANGED_LOG_VERSION, toRow, type LogItem } from './log-item.js';
import { LogReader } from './log-reader.js';
import { HOLDING, type PublishedProgress } from './mark.js';
import { ownershipIn, type Ownership } from './ownership.js';

/** Past this, a blob costs less than the write units to store an item and later delete it. */
const MAX_ITEM_DATA_BYTES = 5 * 1024;
const MIN_TAIL_BYTES = 512 * 1024;
/** Longer than any invocation, or a stale writer could find an old number free. */
const RETIRED_ENTRY_LIFE_MS = 3_600_000;
const SNAPSHOT_TIME_SHARE = 0.25;
const SWEEP_ENTRIES = 50;
/** In message timeouts. An envelope that comes again later than this finds its tuples timed out. */
const CURSOR_LIFE = 10;

type Housekeeping = Pick<LogItem, 'base' | 'baseBlob' | 'retired' | 'retiredAtMs'>;
/** These hold for one entry only, so a `progress` that is copied from the head does not carry them on. */
type EntryFacts = Pick<LogItem, 'leaseUntilMs' | 'stateBytes' | 'ledgerBytes'>;
const NO_FACTS: EntryFacts = { leaseUntilMs: undefined, stateBytes: undefined, ledgerBytes: undefined };

export class TaskLog extends LogReader {
  /** The task count, for as long as no rescale has touched this log. Zero if it was made for a later count. */
  firstTasks = 0;

  get ownership(): Ownership {
    return ownershipIn(this.head) ?? { epoch: 0, tasks: this.firstTasks };
  }

  /** False if another step has taken the number. After a rejection, the entry may still have landed. */
  append(
    invocation: Invocation,
    changes: Changes,
    progress: PublishedProgress,
    facts: EntryFacts = {},
  ): Promise<boolean> {
    const keepHouse = (writer: string): Promise<Housekeeping> => this.#keepHouse(invocation, writer);
    return this.#commit(invocation, changes, { ...progress, ...NO_FACTS, ...facts }, keepHouse);
  }

  /** As `append`, but `whole` takes the place of all that the task had. The numbers go on, as emitted ids hash them. */
  replace(invocation: Invocation, whole: Changes, progress: PublishedProgress): Promise<boolean> {
    const base = this.sequence;
    const { retired = base, retiredAtMs = Math.round(invocation.now()) } = this.head ?? {};
    const onEmptySnapshot = { base, baseBlob: undefined, retired, retiredAtMs };
    return this.#commit(invocation, whole, { ...progress, ...NO_FACTS }, () => onEmptySnapshot);
  }

  async #commit(
    invocation: Invocation,
    changes: Changes,
    progress: PublishedProgress & EntryFacts,
    keepHouse: (writer: string) => Housekeeping | Promise<Housekeeping>,
  ): Promise<boolean> {
    const { state, blobs } = invocation.ports;
    const sequence = this.sequence + 1;
    const writer = invocation.newId();
    const bytes = encodeChanges('log-entry', changes);
    const blob =
      bytes.length > MAX_ITEM_DATA_BYTES ? `state/${this.partition}/${sequence}-${writer}` : undefined;
    const [housekeeping] = await Promise.all([keepHouse(writer), blob && blobs.put(blob, bytes)]);
    const ownership = progress.ownership ?? this.head?.ownership;
    const isSealed = ownershipIn({ ...progress, ownership })?.sealedAtMs !== undefined;
    // A lease gives the whole head as its progress, so all else is set after it.
    const item: LogItem = {
      ...progress,
      ...(isSealed && HOLDING),
      v: (ownership ?? changes.notes.stateVersions) === undefined ? LOG_VERSION : CHANGED_LOG_VERSION,
      ownership,
      writer,
      forgotEarlyAtMs: progress.forgotEarlyAtMs ?? this.head?.forgotEarlyAtMs,
      blob,
      data: blob ? undefined : bytes,
      ...housekeeping,
    };

    const key = { partition: this.partition, sort: sequence };
    const stored = (await state.create(key, item as unknown as Item)) === 'stored';
    if (stored || (await state.get([key]))[0]?.writer === writer) {
      this.applyEntry({ sequence, item }, changes, bytes.length);
      for (const parcel of changes.opened) parcel.compact();
      return true;
    }
    const orphans = [blob, item.baseBlob].filter((name) => name?.endsWith(writer));
    await Promise.all(orphans.map((name) => blobs.delete(name!)));
    return false;
  }

  /** A snapshot is taken when the tail has grown as large, so each change is written about twice in all. */
  async #keepHouse(invocation: Invocation, writer: string): Promise<Housekeeping> {
    let { base = 0, baseBlob, retired, retiredAtMs } = this.head ?? {};
    const nowMs = invocation.now();
    if (
      retired !== undefined &&
      nowMs > retiredAtMs! + RETIRED_ENTRY_LIFE_MS &&
      (await this.#sweep(invocation, retired))
    ) {
      [retired, retiredAtMs] = base > retired ? [base, Math.round(nowMs)] : [];
    }
    // A step that has spent its time, as on a cold start, leaves the snapshot to the next.
    const hasTime =
      invocation.deadlineMs - nowMs > invocation.component.settings.timeoutMs * SNAPSHOT_TIME_SHARE;
    if (hasTime && this.tailBytes > Math.max(this.snapshotBytes, MIN_TAIL_BYTES)) {
      base = this.sequence;
      baseBlob = `state/${this.partition}/snapshot-${base}-${writer}`;
      await invocation.ports.blobs.put(baseBlob, this.#snapshot(invocation));
      if (retired === undefined) [retired, retiredAtMs] = [base, Math.round(nowMs)];
    }
    return { base, baseBlob, retired, retiredAtMs };
  }

  #snapshot(invocation: Invocation): Uint8Array {
    const nowMs = invocation.now();
    this.ledger.forgetCursorsBefore(nowMs - CURSOR_LIFE * invocation.plan.settings.messageTimeoutMs);
    if (invocation.component.dedupHorizonMs === undefined) this.ledger.seen.forgetBefore(Infinity);
    const bytes = encodeChanges('snapshot', this.ledger.whole());
    this.snapshotBytes = bytes.length;
    return bytes;
  }

  /** Deletes some of the entries up to `retired`, and the snapshots before it. True once none is left. */
  async #sweep({ ports }: Invocation, retired: number): Promise<boolean> {
    const { partition } = this;
    const { rows } = await ports.state.query({ partition, limit: SWEEP_ENTRIES });
    const old = rows.map(toRow).filter(({ sequence }) => sequence <= retired);
    await Promise.all(
      old.map(async ({ sequence, item }) => {
        const ownSnapshot = item.base === sequence - 1 ? item.baseBlob : undefined;
        // Blobs go first: only their item remembers them.
        for (const name of [item.blob, ownSnapshot]) if (name) await ports.blobs.delete(name);
        await ports.state.delete({ partition, sort: sequence });
      }),
    );
    return old.length < rows.length;
  }
}
