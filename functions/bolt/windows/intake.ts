// Puts a pass's tuples into their windows. Aggregates stay decoded until the pass ends, which leaves no way to
// undo one tuple. So if any fails here the pass is spoilt, and is run again with care: saving after each tuple.
import { show } from '../../../shared/base/show.js';
import type { Contents } from '../../../shared/windows/contents.js';
import type { WindowSpec } from '../../../shared/windows/spec.js';
import { timestampOf } from '../../../shared/windows/timestamps.js';
import { deadLetterOf, type DeadLetter } from '../../emit/dead-letters.js';
import type { BasicCollector } from '../../execute/collectors.js';
import type { InboundTuple } from '../../execute/inbound-tuple.js';
import type { WindowNotes } from '../../log/notes.js';
import type { StateDraft } from '../../log/state-draft.js';
import { SHARES } from '../../progress/alignment.js';
import type { Watermark } from '../../progress/watermark.js';
import type { Invocation } from '../../runtime/invocation.js';

/** More than a tuple adds to the state when it opens a pane, which shows only once that is saved. */
const UNSAVED_BYTES = 256;

/** What the parts of one pass over a task's windows share. */
export interface Workings {
  readonly spec: WindowSpec;
  readonly notes: WindowNotes;
  readonly contents: Contents;
  readonly draft: StateDraft;
  /** To be dead-lettered before the commit. */
  readonly deadLetters: DeadLetter[];
  /** Undefined in processing time. */
  readonly watermark: Watermark | undefined;
}

export class Intake {
  needsRerun = false;
  readonly #workings: Workings;
  readonly #saveEachTuple: boolean;
  readonly #bolt: string;
  /** A clock that has gone back must not reopen a window. */
  readonly #arrivedAtMs: number;
  readonly #maxBytes: number;
  readonly #earliestDueMs: number;
  #unsavedBytes = 0;

  constructor(invocation: Invocation, workings: Workings, saveEachTuple: boolean, earliestDueMs: number) {
    this.#maxBytes = invocation.component.settings.maxStateBytes;
    this.#earliestDueMs = earliestDueMs;
    this.#workings = workings;
    this.#saveEachTuple = saveEachTuple;
    this.#bolt = `Bolt "${invocation.component.id}"`;
    this.#arrivedAtMs = Math.max(Math.floor(invocation.now()), (workings.notes.closedMs ?? -Infinity) + 1);
  }

  take(tuple: InboundTuple, collector: BasicCollector): void {
    if (this.needsRerun) return;
    const { notes, watermark } = this.#workings;
    const atMs = watermark ? this.#eventTimeOf(tuple) : this.#arrivedAtMs;
    if (atMs === undefined) return;
    if (notes.closedMs !== undefined && atMs <= notes.closedMs) this.#late(tuple, atMs, collector);
    else this.#add(tuple, atMs);
    watermark?.hear(tuple, atMs);
  }

  /** After the last tuple. */
  save(): void {
    try {
      if (!this.needsRerun) this.#workings.contents.save();
    } catch {
      this.needsRerun = true;
    }
  }

  /** Throws if the tuple must wait. */
  #requireRoom(tuple: InboundTuple, atMs: number): void {
    const { contents, draft, watermark } = this.#workings;
    const share = contents.freesRoom(tuple, atMs)
      ? SHARES.needed
      : (watermark?.shareFor(tuple, atMs, this.#earliestDueMs) ?? 1);
    const limitBytes = share * this.#maxBytes;
    if (draft.sizeBytes <= limitBytes && draft.sizeBytes + this.#unsavedBytes > limitBytes) {
      this.save();
      // What earlier tuples did must not be undone if this one fails.
      draft.mark();
      this.#unsavedBytes = 0;
    }
    if (draft.sizeBytes <= limitBytes) return;
    watermark?.refuse(tuple, atMs);
    if (share >= 1 || watermark!.isStalled) throw draft.refuseAsFull();
    throw draft.refuse(
      `${this.#bolt} is busy: this input is ahead in event time, and waits for a window to fire.`,
    );
  }

  #add(tuple: InboundTuple, atMs: number): void {
    const { contents, notes, draft } = this.#workings;
    if (draft.sizeBytes + this.#unsavedBytes > SHARES.ahead * this.#maxBytes) this.#requireRoom(tuple, atMs);
    this.#unsavedBytes += UNSAVED_BYTES;
    const name = contents.nameFor(tuple);
    try {
      contents.add(name, notes.arrivals++, atMs, tuple);
      if (this.#saveEachTuple) contents.save();
    } catch (error) {
      contents.forget();
      if (this.#saveEachTuple) throw error;
      this.needsRerun = true;
    }
  }

  #eventTimeOf(tuple: InboundTuple): number | undefined {
    const timestamp = this.#workings.spec.timestamp!;
    const isField = typeof timestamp === 'string';
    const value = isField ? tuple.get(timestamp) : timestamp(tuple);
    return (
      timestampOf(value) ??
      this.#deadLetter(
        tuple,
        `got ${show(value)} as a timestamp from ${isField ? `the field "${timestamp}"` : 'its extractor'}. ` +
          'Give epoch milliseconds, a Date or ISO 8601 text.',
      )
    );
  }

  #late(tuple: InboundTuple, atMs: number, collector: BasicCollector): void {
    const { spec, notes } = this.#workings;
    if (spec.lateStream !== undefined) return void collector.emit(spec.lateStream, [tuple]);
    this.#deadLetter(
      tuple,
      `got a tuple ${notes.closedMs! + 1 - atMs} ms late, with the timestamp ${new Date(atMs).toISOString()}. ` +
        'Allow for that with withLag, or take such tuples from withLateTupleStream.',
    );
  }

  #deadLetter(tuple: InboundTuple, why: string): undefined {
    this.#workings.deadLetters.push(deadLetterOf(tuple.record, `${this.#bolt} ${why}`, tuple.id));
  }
}
