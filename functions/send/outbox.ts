// What a stateful bolt has committed and still answers for. It never waits: each step looks at the
// roots of what is on its way, turns failures into new parcels, and sends what the window has room for.
import { placeOf } from '../../shared/windows/prefix-max.js';
import type { Emission } from '../../shared/wire/emission.js';
import { Parcel, type ParcelLabel } from '../../shared/wire/parcel.js';
import type { Provenance } from '../../shared/wire/provenance.js';
import type { Failure } from '../acker/failures.js';
import { sendDeadLetters } from '../emit/dead-letters.js';
import type { Routes } from '../emit/routes.js';
import { Tracer } from '../emit/tracer.js';
import type { Unemitted } from '../execute/operator.js';
import type { Changes } from '../log/changes.js';
import type { Ledger } from '../log/ledger.js';
import { firedOrigin, progressBehind, type PublishedProgress } from '../log/mark.js';
import type { OutboxBatch, TaskNotes } from '../log/notes.js';
import { chunk } from '../runtime/collections.js';
import type { Invocation } from '../runtime/invocation.js';
import { Backpressure, MAX_BATCH_TUPLES } from './backpressure.js';
import { packBatch, type PackedBatch } from './batches.js';
import { leadsToEventTime } from './readers.js';
import { aheadOfWindow, behindInLine, lineIsFull } from './refused.js';
import { havingReached, planRetries, type FailedEmission } from './retries.js';
import { outcomeOf, pollRoots, type RootStatus } from './root-status.js';

const FIRST_WINDOW = 256;
const MAX_PENDING_BATCHES = 48;
const FULL = { tuples: 500_000, parcels: 10_000, bytes: 64 * 2 ** 20 };
/** The timer queue counts in seconds. */
const FIRST_CHECK_MS = 1000;

/** One step's view of the outbox. The ledger changes only when the step commits. */
export class Outbox {
  readonly #invocation: Invocation;
  readonly #ledger: Ledger;
  readonly #backpressure: Backpressure;
  /** Oldest first. */
  readonly #parcels: Map<string, Parcel>;
  readonly #sent: Map<string, number>;
  #pending: OutboxBatch[];

  constructor(invocation: Invocation, ledger: Ledger) {
    this.#invocation = invocation;
    this.#ledger = ledger;
    this.#backpressure = new Backpressure(invocation, ledger.notes.window, FIRST_WINDOW);
    this.#parcels = new Map(ledger.parcels);
    this.#sent = new Map(ledger.notes.departed);
    this.#pending = [...(ledger.notes.flights ?? [])];
  }

  /** Set while it is too full for the task to take input. */
  get refusal(): Failure | undefined {
    let tuples = 0;
    let bytes = 0;
    for (const parcel of this.#parcels.values()) {
      tuples += parcel.count;
      bytes += parcel.rows.length;
    }
    if (tuples <= FULL.tuples && bytes <= FULL.bytes && this.#parcels.size <= FULL.parcels) return undefined;
    const reason = `Bolt "${this.#invocation.component.id}" is busy: its output is not taken as fast as it is made.`;
    return { kind: 'busy', reason };
  }

  /** Tells the input that a window below would refuse. It waits in its source, so that the other origins get by. */
  get isAhead(): (provenance: Provenance | undefined) => boolean {
    return aheadOfWindow(this.#parcels.values());
  }

  /** When a step should next look, if no input brings one sooner. */
  get nextCheckMs(): number {
    const nowMs = this.#invocation.now();
    let atMs = Infinity;
    for (const { sentAtMs, deadlineMs } of this.#pending) {
      const patientMs = nowMs + Math.max(FIRST_CHECK_MS, (nowMs - sentAtMs) / 4);
      atMs = Math.min(atMs, deadlineMs > nowMs ? Math.min(deadlineMs, patientMs) : patientMs);
    }
    for (const parcel of this.#nextInLine()) {
      const dueMs = isFresh(parcel) ? this.#backpressure.closedUntilMs : parcel.label.dueMs;
      // What is due already is waiting for a batch to settle.
      if (dueMs > nowMs || this.#pending.length === 0) atMs = Math.min(atMs, dueMs);
    }
    return atMs;
  }

  /** Some of its output is on its way. */
  get isSending(): boolean {
    return this.#pending.length > 0;
  }

  async review(): Promise<void> {
    await this.#settleAll(await pollRoots(this.#invocation, this.#pending, Infinity));
  }

  /** Settles the batches whose trees have ended in this invocation. The others have roots, which a review will read. */
  async takeOutcomes(batches: readonly PackedBatch[]): Promise<void> {
    const outcomes = new Map(
      batches.map((batch) => [batch.pending?.rootId, outcomeOf(this.#invocation, batch)]),
    );
    this.#pending = this.#pending.map((batch) =>
      outcomes.has(batch.rootId) ? { ...batch, isInline: undefined } : batch,
    );
    await this.#settleAll(this.#pending.map(({ rootId }) => outcomes.get(rootId)));
  }

  add(label: ParcelLabel, emissions: readonly Emission[]): void {
    for (const some of chunk(emissions, MAX_BATCH_TUPLES))
      this.adopt(Parcel.of(this.#invocation.newId(), label, some));
  }

  adopt(parcel: Parcel): void {
    this.#parcels.set(parcel.id, parcel);
  }

  /** Packs what may leave now. Send it only after the commit, which names its roots. */
  async pack(routes: Routes, isInline?: true): Promise<PackedBatch[]> {
    const invocation = this.#invocation;
    const { acking } = invocation.plan.settings;
    const nowMs = invocation.now();
    const loads = { all: 0, fresh: 0, batches: this.#pending.length };
    for (const { count, fresh } of this.#pending) {
      loads.all += count;
      if (fresh) loads.fresh += count;
    }
    const packing: Promise<PackedBatch>[] = [];
    // Fresh tuples keep their order, so one that has to wait holds back those behind it. So does a batch that is being run inline.
    let freshBlocked = this.#pending.some(({ isInline }) => isInline);
    for (const parcel of this.#nextInLine()) {
      const fresh = isFresh(parcel);
      if (fresh ? freshBlocked : parcel.label.dueMs > nowMs) continue;
      let emissions: readonly Emission[] | undefined;
      while (this.#unsent(parcel) > 0 && (loads.batches < MAX_PENDING_BATCHES || !acking)) {
        const count = acking ? this.#nextCount(parcel, loads.all, loads.fresh) : this.#unsent(parcel);
        if (count === 0) break;
        const from = parcel.count - this.#unsent(parcel);
        this.#sent.set(parcel.id, from + count);
        loads.all += count;
        loads.fresh += fresh ? count : 0;
        loads.batches++;
        const slice = (emissions ??= parcel.emissions).slice(from, from + count);
        packing.push(
          this.#pack(routes, parcel, slice, { parcelId: parcel.id, from, fresh, load: loads.all, isInline }),
        );
      }
      freshBlocked ||= fresh && this.#unsent(parcel) > 0;
    }
    const batches = await Promise.all(packing);
    this.#closeDelivered();
    return batches;
  }

  /** Its part of the step's log entry. */
  changes(): Pick<Changes, 'opened' | 'closed'> & { notes: TaskNotes } {
    const stored = this.#ledger.parcels;
    const failedAtMs = Array.from(this.#parcels.values(), ({ label }) => label.firstFailedAtMs).filter(
      Boolean,
    );
    const retryingSinceMs =
      failedAtMs.length > 0 ? Math.floor(failedAtMs.reduce((a, b) => Math.min(a, b))) : undefined;
    const used = this.#parcels.size > 0 || this.#ledger.notes.window !== undefined;
    return {
      opened: [...this.#parcels.values()].filter(({ id }) => !stored.has(id)),
      closed: [...stored.keys()].filter((id) => !this.#parcels.has(id)),
      notes: used
        ? {
            window: this.#backpressure.state,
            flights: this.#pending,
            departed: [...this.#sent],
            retryingSinceMs,
          }
        : {},
    };
  }

  /** `sequence` is the entry that will say so. */
  progress(sequence: number, unemitted: Unemitted | undefined): PublishedProgress {
    const { open, settled = sequence, caughtUpAtMs = Infinity, dueMs = Infinity } = unemitted ?? {};
    const owed = leadsToEventTime(this.#invocation) ? new Map<string, bigint>() : undefined;
    if (dueMs < Infinity) owed?.set(firedOrigin(this.#invocation.component.id), placeOf(dueMs) - 1n);
    return progressBehind(
      [...this.#parcels.values()],
      Number(open ?? 0),
      BigInt(settled),
      caughtUpAtMs,
      owed,
    );
  }

  /** The parcels with tuples to send, but for those that wait behind refused ones. Oldest first. */
  #nextInLine(): Parcel[] {
    const parcels = [...this.#parcels.values()];
    const [clogged, behind, isAhead] = [lineIsFull(parcels), behindInLine(parcels), aheadOfWindow(parcels)];
    const waits = (parcel: Parcel): boolean =>
      isFresh(parcel) ? clogged || parcel.provenances.every(isAhead) : behind.has(parcel);
    return parcels.filter((parcel) => this.#unsent(parcel) > 0 && !waits(parcel));
  }

  #unsent(parcel: Parcel): number {
    return parcel.count - (this.#sent.get(parcel.id) ?? 0);
  }

  /** Zero if it is better to wait for room than to send a sliver. */
  #nextCount(parcel: Parcel, inFlight: number, freshInFlight: number): number {
    const backpressure = this.#backpressure;
    const room = isFresh(parcel)
      ? backpressure.freshRoom(inFlight, freshInFlight)
      : backpressure.room(inFlight);
    const unsent = this.#unsent(parcel);
    const worthIt = room >= Math.min(unsent, backpressure.batchSize) || backpressure.closedUntilMs > 0;
    return worthIt ? Math.min(unsent, room) : 0;
  }

  async #pack(
    routes: Routes,
    parcel: Parcel,
    emissions: readonly Emission[],
    place: Pick<OutboxBatch, 'parcelId' | 'from' | 'fresh' | 'load' | 'isInline'>,
  ): Promise<PackedBatch> {
    const batch = await packBatch(this.#invocation, routes, emissions, parcel.label, Infinity);
    if (batch.pending) this.#pending.push({ ...batch.pending, ...place });
    return batch;
  }

  /** `statuses` are those of the pending batches, in order. */
  async #settleAll(statuses: readonly (RootStatus | undefined)[]): Promise<void> {
    const batches = this.#pending;
    this.#pending = batches.filter((_, at) => !statuses[at]?.settled);
    for (const [at, status] of statuses.entries())
      if (status?.settled) await this.#settle(batches[at]!, status);
    this.#closeDelivered();
  }

  async #settle(batch: OutboxBatch, status: RootStatus): Promise<void> {
    this.#backpressure.settled(batch, status);
    if (status.failures.size === 0) return;
    const { label, emissions } = this.#parcels.get(batch.parcelId)!;
    const tracer = Tracer.of(this.#invocation);
    const failed: FailedEmission[] = [];
    for (const [index, failure] of [...status.failures].sort(([left], [right]) => left - right)) {
      const emission = emissions[batch.from + index]!;
      failed.push({ emission, failure });
      tracer?.failedBelow(emission, failure, batch.rootId, index);
    }
    const { retries, deadLetters } = planRetries(
      this.#invocation,
      havingReached(label, status.reached),
      batch.count,
      failed,
    );
    for (const retry of retries) this.adopt(retry);
    await sendDeadLetters(this.#invocation, deadLetters);
  }

  #closeDelivered(): void {
    const pending = new Set(this.#pending.map(({ parcelId }) => parcelId));
    for (const [id, count] of this.#sent) {
      if (pending.has(id) || count < this.#parcels.get(id)!.count) continue;
      this.#parcels.delete(id);
      this.#sent.delete(id);
    }
  }
}

function isFresh({ label }: Parcel): boolean {
  return label.attempts === 0;
}
