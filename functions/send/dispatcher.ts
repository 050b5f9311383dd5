// A spout's tuples from the moment they leave: it watches their roots, tells the spout how each ended,
// and replays for a spout that does not do so itself.
import type { Emission, Parcel } from '../../shared/wire/parcel.js';
import { sendDeadLetters } from '../emit/dead-letters.js';
import type { Flight, Load, WindowState } from '../log/notes.js';
import type { Invocation } from '../runtime/invocation.js';
import type { SpoutTask } from '../spout/task.js';
import { PendingWindow } from './backpressure.js';
import { board, judge, type Verdict } from './batches.js';
import { behindInLine, lineIsFull } from './refused.js';
import { sentence, type FailedEmission } from './retries.js';

const FIRST_WINDOW = 32;
const MAX_BYTES_IN_FLIGHT = 64 * 2 ** 20;
/** With this many tuples waiting for a retry, no fresh ones are read. */
const MAX_WAITING = 100_000;
const QUICKEST_POLL_MS = 20;
const SLOWEST_POLL_MS = 500;

interface SpoutFlight extends Flight, Load {
  readonly parcel: Parcel;
  readonly emissions: readonly Emission[];
  readonly tracked: number;
  readonly sizeBytes: number;
  /** The tuples whose failure has been dealt with. */
  readonly reported: Set<number>;
}

export interface Listener {
  /** Called for the fresh tuples of a spout with its own `fail`. */
  handedBack(parcel: Parcel, failed: FailedEmission): void;
  acked(emission: Emission): void;
}

export class Dispatcher {
  readonly window: PendingWindow;
  /** Retries that have yet to leave. */
  waiting: Parcel[] = [];
  listener: Listener | undefined;
  readonly #invocation: Invocation;
  readonly #task: SpoutTask;
  readonly #endMs: number;
  #flights: SpoutFlight[] = [];

  /** No flight lasts past `endMs`. */
  constructor(invocation: Invocation, task: SpoutTask, window: WindowState | undefined, endMs: number) {
    this.#invocation = invocation;
    this.#task = task;
    this.#endMs = endMs;
    this.window = new PendingWindow(invocation, window, FIRST_WINDOW, task.buffer.limit.tuples);
  }

  get idle(): boolean {
    return this.#flights.length === 0;
  }

  /** Every parcel that has failed before and is not settled, waiting or on its way. */
  get retries(): Parcel[] {
    return [...this.#flights.filter(({ fresh }) => !fresh).map(({ parcel }) => parcel), ...this.waiting];
  }

  get nextRetryMs(): number {
    return this.#nextInLine.reduce((least, { label }) => Math.min(least, label.dueMs), Infinity);
  }

  get clogged(): boolean {
    const waiting = this.waiting.reduce((sum, { count }) => sum + count, 0);
    return waiting >= MAX_WAITING || lineIsFull(this.#invocation, this.retries);
  }

  /** A young flight is looked at often and an old one seldom, which bounds both delay and reads. */
  get pollDelayMs(): number {
    const ageMs = this.#invocation.now() - (this.#flights[0]?.sentAtMs ?? Infinity);
    return Math.min(Math.max(ageMs / 8, QUICKEST_POLL_MS), SLOWEST_POLL_MS);
  }

  isFlying(parcel: Parcel): boolean {
    return this.#flights.some((flight) => flight.parcel === parcel);
  }

  /** How many fresh tuples to send as one batch now: none, if it is better to wait for more room. */
  nextBatchSize(): number {
    if (this.clogged || this.#sum('sizeBytes') > MAX_BYTES_IN_FLIGHT) return 0;
    const { window } = this;
    const room = window.freshRoom(this.#sum('tracked'), this.#flights.filter(({ fresh }) => fresh).length);
    return room >= window.batchSize || window.closedUntilMs > 0 ? Math.min(room, window.batchSize) : 0;
  }

  async launch(parcel: Parcel, sizeBytes: number): Promise<void> {
    const { emissions, label } = parcel;
    const boarded = await board(this.#invocation, this.#task.routes, emissions, label, this.#endMs);
    await boarded.send();
    if (!boarded.flight) return this.#ack(emissions, new Set(), 0);
    const tracked = emissions.reduce((sum, emission) => sum + Number(emission.tracked), 0);
    const load = { load: this.#sum('tracked') + tracked, fresh: label.attempts === 0 };
    this.#flights.push({
      ...boarded.flight,
      ...load,
      parcel,
      emissions,
      tracked,
      sizeBytes,
      reported: new Set(),
    });
  }

  async launchDueRetries(): Promise<void> {
    const nowMs = this.#invocation.now();
    const due = this.#nextInLine.filter(({ label }) => label.dueMs <= nowMs);
    for (const parcel of due.sort((left, right) => left.label.dueMs - right.label.dueMs)) {
      if (!this.idle && parcel.count > this.window.room(this.#sum('tracked'))) return;
      this.waiting = this.waiting.filter((other) => other !== parcel);
      await this.launch(parcel, 0);
    }
  }

  /** A failure is dealt with when it is seen. When a root balances, every other tuple is acked. */
  async review(): Promise<void> {
    const flights = this.#flights;
    const verdicts = await judge(this.#invocation, flights, this.#endMs);
    this.#flights = flights.filter((_, at) => !verdicts[at]!.landed);
    for (const [at, flight] of flights.entries()) {
      const verdict = verdicts[at]!;
      await this.#fail(flight, verdict);
      if (!verdict.landed) continue;
      this.window.landed(flight, verdict);
      await this.#ack(flight.emissions, flight.reported, verdict.latencyMs);
    }
  }

  get #nextInLine(): Parcel[] {
    const behind = behindInLine(this.retries);
    return this.waiting.filter((parcel) => !behind.has(parcel));
  }

  #sum(measure: 'tracked' | 'sizeBytes'): number {
    return this.#flights.reduce((sum, flight) => sum + flight[measure], 0);
  }

  async #fail(flight: SpoutFlight, { failures }: Verdict): Promise<void> {
    const invocation = this.#invocation;
    const failed: FailedEmission[] = [];
    for (const [index, failure] of [...failures].sort(([left], [right]) => left - right)) {
      const emission = flight.emissions[index]!;
      if (flight.reported.has(index) || !emission.tracked) continue;
      flight.reported.add(index);
      failed.push({ emission, failure });
      invocation.ports.monitor.tap?.failed(invocation.task, emission.messageId, failure.reason);
    }
    invocation.activity.failed += failed.length;
    if (flight.fresh && this.#task.spout.fail) {
      for (const each of failed) {
        this.listener?.handedBack(flight.parcel, each);
        await this.#task.notify((spout) => spout.fail?.(each.emission.messageId, each.failure.reason));
      }
    } else if (failed.length > 0) {
      const { retries, casualties } = sentence(invocation, flight.parcel.label, flight.tracked, failed);
      await sendDeadLetters(invocation, casualties);
      this.waiting.push(...retries);
    }
  }

  async #ack(emissions: readonly Emission[], failed: ReadonlySet<number>, latencyMs: number): Promise<void> {
    const { activity, ports, task } = this.#invocation;
    const watched = this.#task.spout.ack !== undefined || (ports.monitor.tap ?? this.listener);
    for (let index = 0; index < emissions.length; index++) {
      const emission = emissions[index]!;
      if (!emission.tracked || (failed.size > 0 && failed.has(index))) continue;
      activity.acked++;
      activity.latencyMs += latencyMs;
      if (!watched) continue;
      ports.monitor.tap?.acked(task, emission.messageId);
      this.listener?.acked(emission);
      const pending = this.#task.notify((spout) => spout.ack?.(emission.messageId));
      if (pending) await pending;
    }
  }
}
