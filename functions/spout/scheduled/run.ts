// A run is one invocation of a scheduled spout: open, read while there is room, commit as batches settle, close.
import { isThenable } from '../../../shared/base/thenable.js';
import { keepsItsOwnTime } from '../../../shared/plan/lookup.js';
import { freshLabel, Parcel } from '../../../shared/wire/parcel.js';
import { sendDeadLetters } from '../../emit/dead-letters.js';
import type { TaskLog } from '../../log/log.js';
import { StateDraft } from '../../log/state-draft.js';
import type { UnreadFrom } from '../../runtime/internals.js';
import type { Invocation } from '../../runtime/invocation.js';
import { settle } from '../../runtime/user-code.js';
import { MAX_FILL_MS } from '../buffer.js';
import { Pump } from '../pump.js';
import type { SpoutTask } from '../task.js';
import { isActive } from './activation.js';
import { Checkpoints, type RunNotes } from './checkpoints.js';
import { HandedBack } from './handed-back.js';

/** A run waits this long for a retry or a probe. For longer, a wake-up is cheaper. */
const MAX_LINGER_MS = 2000;
/** A source that has run dry is left alone this long, or a trickle would make a batch of every few tuples. */
const REST_MS = 1000;
const COMMIT_PERIOD_MS = 1000;
const ACTIVATION_PERIOD_MS = 5000;

export class Run extends Pump {
  readonly checkpoints: Checkpoints;
  /** The last `nextTuple` emitted nothing. */
  dry: boolean;
  /** The spout threw from `open` or `nextTuple`. */
  broken = false;
  emitted = false;
  active = true;
  readonly #log: TaskLog;
  readonly #handedBack: HandedBack;
  /** When it began to read, in this run or an earlier one that did not empty the source. */
  readonly #readingSinceMs: number;
  #reading = false;
  readonly #startPosition: number;
  #position: number;
  #dryAtMs = 0;
  /** How many looks in a row have found some tuples before the source was dry. Each earns another look. */
  #finds = 0;
  /** When the source was last found dry, before this batch: its data may have lain there ever since. */
  #caughtUpAtMs: number;
  #committedAtMs: number;
  #activeAtMs: number;
  /** `#heard`, as of the last read. */
  #heardAtRead = 0;

  constructor(invocation: Invocation, task: SpoutTask, log: TaskLog) {
    const { notes, parcels } = log.ledger;
    super(invocation, task, notes.window);
    this.#log = log;
    this.#committedAtMs = this.#activeAtMs = invocation.now();
    this.dispatcher.waiting = [...parcels.values()];
    this.checkpoints = new Checkpoints(invocation, log);
    this.#handedBack = new HandedBack(invocation);
    if (invocation.component.stateful && task.spout.fail) this.dispatcher.listener = this.#handedBack;
    this.#position = this.#startPosition = this.checkpoints.position;
    this.#caughtUpAtMs = this.checkpoints.caughtUpAtMs;
    this.dry = notes.source?.dry ?? false;
    this.#readingSinceMs = notes.source?.behindSinceMs ?? invocation.now();
    task.sourceTime.unreadFromMs = this.checkpoints.unreadFromMs;
  }

  /** Without `read`, it only sees to its retries. Afterwards nothing is in flight. */
  async run(read: boolean): Promise<void> {
    const { invocation, task } = this;
    if (!read && this.dispatcher.nextRetryMs > invocation.now()) return;
    const draft = invocation.component.stateful ? new StateDraft(invocation, this.#log.ledger) : undefined;
    try {
      await task.open(invocation, draft);
    } catch (error) {
      invocation.report('open', error);
      this.broken = true;
      this.#noteLag();
      return;
    }
    this.#reading = read;
    if (read) await task.notify((spout) => spout.activate?.());
    try {
      await this.pump();
      this.dispatcher.waiting.push(...(await this.#handedBack.close(this.#dryAtMs)));
    } finally {
      await task.close();
    }
    this.#addCheckpoint(undefined, undefined, draft);
    this.checkpoints.advance(() => false);
    if (read) this.#noteLag();
  }

  notes(source: RunNotes['source'] = { dry: false, errors: 0 }): RunNotes {
    return {
      alarm: this.#log.ledger.notes.alarm,
      window: this.dispatcher.backpressure.state,
      source: { ...source, behindSinceMs: source.dry ? undefined : this.#behindSinceMs },
    };
  }

  protected override async checkpoint(): Promise<void> {
    const nowMs = this.invocation.now();
    // An `ack` or a `fail` may give a dry spout something to emit, so it must be asked again.
    if (this.#position > this.#startPosition && this.#heard > this.#heardAtRead) this.dry = false;
    if (this.#reading && nowMs - this.#activeAtMs >= ACTIVATION_PERIOD_MS) {
      this.active = await isActive(this.invocation.ports.state);
      this.#activeAtMs = nowMs;
    }
    if (!this.active || this.broken || !this.maySend) await this.stopReading();
    if (nowMs - this.#committedAtMs < COMMIT_PERIOD_MS) return;
    this.#committedAtMs = nowMs;
    await this.#commit();
  }

  get #behindSinceMs(): number {
    return Math.floor(Math.max(this.#readingSinceMs, this.#dryAtMs));
  }

  /** A scheduled spout cannot know when its tuples reached the source, only how long it has failed to empty it. */
  #noteLag(): void {
    const { invocation } = this;
    if (!this.dry || this.broken) invocation.activity.backlogMs = invocation.now() - this.#behindSinceMs;
  }

  /** Rises with each call of the spout's `ack` or `fail`. */
  get #heard(): number {
    const { acked, failed } = this.invocation.activity;
    return (this.task.spout.ack ? acked : 0) + (this.task.spout.fail ? failed : 0);
  }

  /** A spout with no end says nothing of it, whatever the one that had this id before has left. */
  get #unreadFromMs(): UnreadFrom {
    const { hasEnd, unreadFromMs } = this.task.sourceTime;
    return hasEnd ? unreadFromMs : undefined;
  }

  get #restsUntilMs(): number {
    // After one find it looks again as soon as that is settled, since most sources then have no more.
    const rests = this.dry && (this.#finds !== 1 || !this.dispatcher.idle);
    return rests ? this.#dryAtMs + REST_MS : 0;
  }

  protected override async stopReading(): Promise<boolean> {
    if (!this.#reading) return false;
    this.#reading = false;
    if (this.#finds > 0) this.dry = false;
    await this.task.notify((spout) => spout.deactivate?.());
    return true;
  }

  protected idleDelayMs(): number | undefined {
    const { dispatcher } = this;
    // An `ack` or a `fail` has emitted since the last batch.
    if (this.task.buffer.length > 0) return 0;
    const nowMs = this.invocation.now();
    const reads = this.#reading && !dispatcher.clogged;
    const expectsMore = !this.dry || this.#finds > 0 || !this.#handedBack.isEmpty;
    const readAtMs =
      reads && expectsMore ? Math.max(dispatcher.backpressure.closedUntilMs, this.#restsUntilMs) : Infinity;
    if (reads && !this.#handedBack.isEmpty) return Math.min(REST_MS, Math.max(0, readAtMs - nowMs));
    const delayMs = Math.min(readAtMs, dispatcher.nextRetryMs) - nowMs;
    return delayMs <= MAX_LINGER_MS ? Math.max(0, delayMs) : undefined;
  }

  protected async read(): Promise<void> {
    const { task } = this;
    const untilMs = this.invocation.now() + COMMIT_PERIOD_MS;
    for (let more = true; more;) {
      const rests = this.invocation.now() < this.#restsUntilMs;
      task.batchSize = this.#reading && !this.broken && !rests ? this.room : 0;
      if (task.batchSize > 0) await this.#fill();
      const dryAtMs = task.batchSize > 0 && this.dry ? this.#dryAtMs : undefined;
      more = task.batchSize > 0 && !this.dry && this.invocation.now() < untilMs;
      await this.#send(dryAtMs);
    }
    this.#heardAtRead = this.#heard;
  }

  async #fill(): Promise<void> {
    const { invocation } = this;
    const { spout, buffer, draft, batchSize, sourceTime } = this.task;
    const untilMs = invocation.now() + MAX_FILL_MS;
    const lengthBefore = buffer.length;
    this.dry = false;
    while (!buffer.isFull(batchSize)) {
      const startMs = invocation.now();
      if (startMs > untilMs) return;
      const emissions = buffer.emissions.length;
      const deadLetters = buffer.deadLetters.length;
      draft?.savepoint();
      sourceTime.wantsAnotherCall = false;
      try {
        const result = spout.nextTuple();
        if (isThenable(result)) await settle(invocation.ports.clock, result);
      } catch (error) {
        invocation.report('nextTuple', error);
        this.broken = true;
        // The next run starts from the state, so the call must change the state wholly or not at all.
        draft?.undo();
        if (draft) [buffer.emissions.length, buffer.deadLetters.length] = [emissions, deadLetters];
        return;
      }
      if (buffer.length > emissions + deadLetters) continue;
      if (sourceTime.wantsAnotherCall) return;
      this.dry = true;
      const looksAgain = buffer.length > lengthBefore && !keepsItsOwnTime(invocation.component);
      this.#finds = looksAgain ? this.#finds + 1 : 0;
      this.#dryAtMs = startMs;
      return;
    }
  }

  async #send(dryAtMs: number | undefined): Promise<void> {
    const { invocation } = this;
    const { buffer, draft } = this.task;
    if (buffer.length === 0 && dryAtMs === undefined) return;
    const { emissions, deadLetters, sizeBytes } = buffer.take();
    buffer.counts.addTo(invocation);
    this.emitted ||= emissions.length + deadLetters.length > 0;
    const after = BigInt(this.#position);
    this.#position += emissions.length;
    const nowMs = invocation.now();
    // A spout that emits from `fail` could go on past the run's end, so the next run sends these.
    const tooLate = nowMs > (this.lastSendMs + this.endMs) / 2 && this.task.batchSize === 0;
    const bornAtMs = Math.max(this.#caughtUpAtMs, this.checkpoints.keepingUp.latestMs) + 1;
    const label = {
      ...freshLabel(invocation.origin, after, BigInt(this.#position), bornAtMs),
      attempts: Number(tooLate),
      unreadFromMs: this.#unreadFromMs,
    };
    const parcel = emissions.length > 0 ? Parcel.of(invocation.newId(), label, emissions) : undefined;
    this.#addCheckpoint(parcel, dryAtMs, draft);
    this.#caughtUpAtMs = dryAtMs ?? this.#caughtUpAtMs;
    await sendDeadLetters(invocation, deadLetters);
    if (!parcel) return;
    if (!tooLate) return this.dispatcher.send(parcel, sizeBytes);
    this.dispatcher.waiting.push(parcel);
    for (const emission of emissions) this.#handedBack.acked(emission);
  }

  #addCheckpoint(
    parcel: Parcel | undefined,
    dryAtMs: number | undefined,
    draft: StateDraft | undefined,
  ): void {
    const { invocation, dispatcher } = this;
    const { hasEnd } = this.task.sourceTime;
    // The probes of an outage settle too, while the backlog grows.
    const keepsUp = invocation.component.marked && !hasEnd && dispatcher.backpressure.closedUntilMs === 0;
    this.checkpoints.add({
      parcel,
      state: draft?.take(),
      position: this.#position,
      dryAtMs,
      readAtMs: parcel && keepsUp ? invocation.now() : undefined,
      unreadFromMs: this.#unreadFromMs,
    });
  }

  async #commit(): Promise<void> {
    const { dispatcher, checkpoints } = this;
    const { stateful, marked } = this.invocation.component;
    if (this.#reading) this.#noteLag();
    this.invocation.reportActivity();
    if (!this.#handedBack.isEmpty) return;
    checkpoints.advance((parcel) => dispatcher.isPending(parcel));
    const { retries } = dispatcher;
    if (stateful || marked || retries.length > 0) await checkpoints.commit(retries, this.notes(), true);
  }
}
