// Backpressure: how many tuples a sender may have in flight. The window grows while trees finish well
// inside the timeout and shrinks when they do not. When nearly everything fails, that is an outage and not
// poison, so the window closes to one fresh tuple now and then, and the data waits in its source.
import type { BackpressureState, Load, PendingBatch } from '../log/notes.js';
import type { Invocation } from '../runtime/invocation.js';
import { backoffMs } from '../runtime/retrying.js';
import type { RootStatus } from './root-status.js';

export const MAX_BATCH_TUPLES = 16_384;
const BATCHES_PER_WINDOW = 4;
const SMALL_BATCH = 32;
const MAX_GROWTH = 4;
/** The share of the message timeout that trees should take, which leaves room for a crash. */
const TARGET_SHARE = 0.2;
/** Not all, since a filter or one healthy task lets some tuples through any outage. */
const OUTAGE_SHARE = 0.8;
const OUTAGE_STRIKES = 4;
const MAX_STRIKES = 20;
const FIRST_PROBE_MS = 100;
const LONGEST_PROBE_MS = 30_000;

export class Backpressure {
  readonly #invocation: Invocation;
  readonly #maxSize: number;
  #size: number;
  #strikes: number;
  #nextProbeMs: number;

  constructor(
    invocation: Invocation,
    stored: BackpressureState | undefined,
    firstSize: number,
    maxBatch: number = MAX_BATCH_TUPLES,
  ) {
    this.#invocation = invocation;
    this.#maxSize = Math.min(
      invocation.component.settings.maxPending || Infinity,
      BATCHES_PER_WINDOW * maxBatch,
    );
    this.#size = Math.min(stored?.size ?? firstSize, this.#maxSize);
    this.#strikes = stored?.strikes ?? 0;
    this.#nextProbeMs = stored?.nextProbeMs ?? 0;
  }

  get state(): BackpressureState {
    return { size: this.#size, strikes: this.#strikes, nextProbeMs: this.#nextProbeMs };
  }

  /** No fresh tuple leaves before this time. */
  get closedUntilMs(): number {
    return this.#strikes >= OUTAGE_STRIKES ? this.#nextProbeMs : 0;
  }

  /** The size of a full batch: a few fit in the window, so that the stages work side by side. */
  get batchSize(): number {
    return Math.max(Math.ceil(this.#size / BATCHES_PER_WINDOW), Math.min(this.#size, SMALL_BATCH));
  }

  /** How many tuples may leave now. */
  room(inFlight: number): number {
    return Math.max(0, this.#size - inFlight);
  }

  freshRoom(inFlight: number, freshInFlight: number): number {
    if (this.#strikes < OUTAGE_STRIKES) return this.room(inFlight);
    const mayProbe = freshInFlight === 0 && this.#invocation.now() >= this.#nextProbeMs;
    return mayProbe ? Math.min(1, this.room(inFlight)) : 0;
  }

  settled(batch: PendingBatch & Load, { failures, latencyMs }: RootStatus): void {
    let errors = 0;
    let overloaded = false;
    let refused = false;
    for (const { kind } of failures.values()) {
      if (kind === 'busy') refused = true;
      if (kind === 'group' && batch.fresh) overloaded = true;
      if (kind === 'error' || kind === 'group') errors++;
    }
    const down = errors >= batch.count * OUTAGE_SHARE;
    if (!down) this.#recover(batch.fresh);
    else if (batch.fresh) this.#strike();

    // A lone suspect that times out says nothing about the load.
    if (!batch.fresh && latencyMs === Infinity) return;
    const targetMs = this.#invocation.plan.settings.messageTimeoutMs * TARGET_SHARE;
    // Each bound follows from the load that the batch met, so the batches of one episode move it once.
    if (overloaded || latencyMs > 2 * targetMs) this.#resize(Math.min(this.#size, batch.load / 2));
    else if (refused) this.#resize(Math.min(this.#size, Math.max(batch.load / 2, SMALL_BATCH)));
    else if (!down && this.#strikes < OUTAGE_STRIKES) {
      this.#resize(Math.max(this.#size, batch.load * Math.min(MAX_GROWTH, targetMs / latencyMs)));
    }
  }

  #strike(): void {
    this.#strikes = Math.min(this.#strikes + 1, MAX_STRIKES);
    if (this.#strikes < OUTAGE_STRIKES) return;
    this.#resize(Math.min(this.#size, SMALL_BATCH));
    const { random } = this.#invocation.ports;
    const delayMs = backoffMs(this.#strikes - OUTAGE_STRIKES, FIRST_PROBE_MS, LONGEST_PROBE_MS, random);
    this.#nextProbeMs = this.#invocation.now() + delayMs;
  }

  /** A retry that passes shows a cure. A probe that passes may only have been filtered out, so it takes a few. */
  #recover(fresh: boolean): void {
    this.#strikes = fresh ? Math.max(0, this.#strikes - OUTAGE_STRIKES) : 0;
    this.#nextProbeMs = this.#invocation.now();
  }

  #resize(size: number): void {
    this.#size = Math.max(1, Math.min(Math.round(size), this.#maxSize));
  }
}
