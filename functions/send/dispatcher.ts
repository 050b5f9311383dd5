// A spout's tuples from the moment they leave: it watches their roots, tells the spout how each ended,
// and replays for a spout that does not do so itself.
import type { Emission } from '../../shared/wire/emission.js';
import { Parcel } from '../../shared/wire/parcel.js';
import { sendDeadLetters } from '../emit/dead-letters.js';
import type { Routes } from '../emit/routes.js';
import { Tracer } from '../emit/tracer.js';
import type { Load, PendingBatch } from '../log/notes.js';
import type { Invocation } from '../runtime/invocation.js';
import type { Backpressure } from './backpressure.js';
import { packBatch, prepareSend, type PackedBatch } from './batches.js';
import { behindInLine, lineIsFull } from './refused.js';
import { havingReached, planRetries, type FailedEmission } from './retries.js';
import { outcomeOf, pollRoots, type RootStatus } from './root-status.js';

const MAX_BYTES_IN_FLIGHT = 64 * 2 ** 20;
/** With this many tuples waiting for a retry, no fresh ones are read. */
const MAX_WAITING = 100_000;
const QUICKEST_POLL_MS = 20;
const SLOWEST_POLL_MS = 500;

interface SpoutBatch extends PendingBatch, Load {
  readonly parcel: Parcel;
  readonly emissions: readonly Emission[];
  readonly tracked: number;
  readonly sizeBytes: number;
  /** The tuples whose failure has been dealt with. */
  readonly reported: Set<number>;
  /** What has been planned for them. */
  readonly retries: Set<Parcel>;
  /** Set if its trees ended in this invocation, so that it has no root. */
  readonly outcome: RootStatus | undefined;
}

/** A spout's task. */
interface Sender {
  readonly routes: Routes;
  readonly spout: { ack?(messageId: unknown): unknown; fail?(messageId: unknown, reason: string): unknown };
  /** Undefined for a spout with no inline bolts below it. */
  readonly host: { run(invocation: Invocation, batch: PackedBatch): Promise<void> } | undefined;
  notify(call: () => unknown): Promise<void> | undefined;
}

export interface Listener {
  /** Called for the fresh tuples of a spout with its own `fail`. */
  handedBack?(parcel: Parcel, failed: FailedEmission): void;
  /** A busy bolt has refused it. From here on the engine retries it, whether or not the spout has a `fail`. */
  refused(emission: Emission): void;
  acked(emission: Emission): void;
}

export class Dispatcher {
  readonly backpressure: Backpressure;
  /** Retries that have yet to leave. */
  waiting: Parcel[] = [];
  listener: Listener | undefined;
  readonly #invocation: Invocation;
  readonly #task: Sender;
  readonly #endMs: number;
  readonly #tracer: Tracer | undefined;
  #pending: SpoutBatch[] = [];

  /** No batch stays pending past `endMs`. */
  constructor(invocation: Invocation, task: Sender, backpressure: Backpressure, endMs: number) {
    this.#invocation = invocation;
    this.#task = task;
    this.#endMs = endMs;
    this.#tracer = Tracer.of(invocation);
    this.backpressure = backpressure;
  }

  get idle(): boolean {
    return this.#pending.length === 0;
  }

  /** Some of its tuples may be in a queue, or in another function. */
  get awaitsRoots(): boolean {
    return this.#pending.some(({ outcome }) => !outcome);
  }

  /** Every parcel that has failed before and is not settled, waiting or on its way. */
  get retries(): Parcel[] {
    return [...this.#pending.filter(({ fresh }) => !fresh).map(({ parcel }) => parcel), ...this.waiting];
  }

  get nextRetryMs(): number {
    return this.#nextInLine.reduce((least, { label }) => Math.min(least, label.dueMs), Infinity);
  }

  get clogged(): boolean {
    const waiting = this.waiting.reduce((sum, { count }) => sum + count, 0);
    return waiting >= MAX_WAITING || lineIsFull(this.retries);
  }

  /** A young batch is looked at often and an old one seldom, which bounds both delay and reads. */
  get pollDelayMs(): number {
    const ageMs = this.#invocation.now() - (this.#pending[0]?.sentAtMs ?? Infinity);
    return Math.min(Math.max(ageMs / 8, QUICKEST_POLL_MS), SLOWEST_POLL_MS);
  }

  isPending(parcel: Parcel): boolean {
    return this.#pending.some((batch) => batch.parcel === parcel);
  }

  /** How many fresh tuples to send as one batch now: none, if it is better to wait for more room. */
  nextBatchSize(): number {
    if (this.clogged || this.#sum('sizeBytes') > MAX_BYTES_IN_FLIGHT) return 0;
    const { batchSize, closedUntilMs } = this.backpressure;
    const fresh = this.#pending.filter((batch) => batch.fresh).length;
    const room = this.backpressure.freshRoom(this.#sum('tracked'), fresh);
    return room >= batchSize || closedUntilMs > 0 ? Math.min(room, batchSize) : 0;
  }

  async send(parcel: Parcel, sizeBytes: number): Promise<void> {
    const { emissions, label } = parcel;
    const invocation = this.#invocation;
    const { routes, spout, host } = this.#task;
    const batch = await packBatch(
      invocation,
      routes,
      emissions,
      label,
      this.#endMs,
      spout.fail !== undefined,
    );
    // Only a queue can pin a death on a tuple. And while earlier tuples may be in one, these must not overtake them.
    if (label.attempts === 0 && !invocation.mayBeDeadly && !this.awaitsRoots)
      await host?.run(invocation, batch);
    const send = await prepareSend(invocation, batch);
    await send();
    if (!batch.pending) return this.#ack(emissions, new Set(), 0);
    const tracked = emissions.reduce((sum, emission) => sum + Number(emission.tracked), 0);
    const load = { load: this.#sum('tracked') + tracked, fresh: label.attempts === 0 };
    this.#pending.push({
      ...batch.pending,
      ...load,
      parcel,
      emissions,
      tracked,
      sizeBytes,
      reported: new Set(),
      retries: new Set(),
      outcome: outcomeOf(invocation, batch),
    });
  }

  async sendDueRetries(): Promise<void> {
    const nowMs = this.#invocation.now();
    const due = this.#nextInLine.filter(({ label }) => label.dueMs <= nowMs);
    for (const parcel of due.sort((left, right) => left.label.dueMs - right.label.dueMs)) {
      if (!this.idle && parcel.count > this.backpressure.room(this.#sum('tracked'))) return;
      this.waiting = this.waiting.filter((other) => other !== parcel);
      await this.send(parcel, 0);
    }
  }

  /** A failure is dealt with when it is seen. When a root balances, every other tuple is acked. */
  async review(): Promise<void> {
    const batches = this.#pending;
    const rooted = batches.filter(({ outcome }) => !outcome);
    const polled = await pollRoots(this.#invocation, rooted, this.#endMs);
    const statuses = batches.map(({ outcome }) => outcome ?? polled.shift()!);
    this.#pending = batches.filter((_, at) => !statuses[at]!.settled);
    for (const [at, batch] of batches.entries()) {
      const status = statuses[at]!;
      await this.#fail(batch, status);
      if (!status.settled) continue;
      this.backpressure.settled(batch, status);
      if (status.reached?.length) this.#relabel(batch.retries, status.reached);
      await this.#ack(batch.emissions, batch.reported, status.latencyMs);
    }
  }

  get #nextInLine(): Parcel[] {
    const behind = behindInLine(this.retries);
    return this.waiting.filter((parcel) => !behind.has(parcel));
  }

  #sum(measure: 'tracked' | 'sizeBytes'): number {
    return this.#pending.reduce((sum, batch) => sum + batch[measure], 0);
  }

  async #fail(batch: SpoutBatch, { failures }: RootStatus): Promise<void> {
    const invocation = this.#invocation;
    const failed: FailedEmission[] = [];
    for (const [index, failure] of [...failures].sort(([left], [right]) => left - right)) {
      const emission = batch.emissions[index]!;
      if (batch.reported.has(index) || !emission.tracked) continue;
      batch.reported.add(index);
      failed.push({ emission, failure });
      invocation.ports.monitor.tap?.failed?.(invocation.task, emission.messageId, failure.reason);
      this.#tracer?.failedBelow(emission, failure, batch.rootId, index);
    }
    invocation.activity.failed += failed.length;
    const ours: FailedEmission[] = [];
    for (const each of failed) {
      const { emission, failure } = each;
      if (failure.kind === 'busy') this.listener?.refused(emission);
      if (failure.kind === 'busy' || !batch.fresh || !this.#task.spout.fail) ours.push(each);
      else {
        this.listener?.handedBack?.(batch.parcel, each);
        await this.#task.notify(() => this.#task.spout.fail?.(emission.messageId, failure.reason));
      }
    }
    if (ours.length === 0) return;
    const { retries, deadLetters } = planRetries(invocation, batch.parcel.label, batch.tracked, ours);
    await sendDeadLetters(invocation, deadLetters);
    this.waiting.push(...retries);
    for (const retry of retries) batch.retries.add(retry);
  }

  /** A retry is planned when its failure is seen, which may be before the other branches have finished. */
  #relabel(retries: ReadonlySet<Parcel>, reached: readonly string[]): void {
    this.waiting = this.waiting.map((parcel) =>
      retries.has(parcel)
        ? Parcel.of(this.#invocation.newId(), havingReached(parcel.label, reached), parcel.emissions)
        : parcel,
    );
  }

  async #ack(emissions: readonly Emission[], failed: ReadonlySet<number>, latencyMs: number): Promise<void> {
    const { activity, ports, task } = this.#invocation;
    const watched =
      this.#task.spout.ack !== undefined || (ports.monitor.tap ?? this.#tracer ?? this.listener);
    for (let index = 0; index < emissions.length; index++) {
      const emission = emissions[index]!;
      if (!emission.tracked || (failed.size > 0 && failed.has(index))) continue;
      activity.acked++;
      activity.latencyMs += latencyMs;
      if (!watched) continue;
      ports.monitor.tap?.acked?.(task, emission.messageId);
      this.#tracer?.acked(emission);
      this.listener?.acked(emission);
      const pending = this.#task.notify(() => this.#task.spout.ack?.(emission.messageId));
      if (pending) await pending;
    }
  }
}
