// A run is one invocation of a scheduled spout: open, read while there is room, watch the roots, drain,
// close. It stops reading a message timeout before its end, so every tuple is acked or failed on the
// instance that emitted it, and timeouts need no sweeper.
import { keepsItsOwnTime } from '../../../shared/plan/lookup.js';
import { freshLabel, Parcel } from '../../../shared/wire/parcel.js';
import { sendDeadLetters } from '../../emit/dead-letters.js';
import type { TaskLog } from '../../log/log.js';
import type { TaskNotes, SourceNotes } from '../../log/notes.js';
import { StateDraft } from '../../log/state-draft.js';
import type { Invocation } from '../../runtime/invocation.js';
import { isThenable, settle } from '../../runtime/user-code.js';
import { MAX_BATCH_TUPLES } from '../../send/backpressure.js';
import { Dispatcher } from '../../send/dispatcher.js';
import { MAX_FILL_MS } from '../buffer.js';
import type { SpoutTask } from '../task.js';
import { timetableOf } from '../timetable.js';
import { isActive } from './activation.js';
import { Checkpoints } from './checkpoints.js';
import { HandedBack } from './handed-back.js';

/** A run waits this long for a retry or a probe. For longer, a wake-up is cheaper. */
const MAX_LINGER_MS = 2000;
/** A source that has run dry is left alone this long, or a trickle would make a batch of every few tuples. */
const REST_MS = 1000;
const COMMIT_PERIOD_MS = 1000;
const ACTIVATION_PERIOD_MS = 5000;

export class Run {
  readonly dispatcher: Dispatcher;
  readonly checkpoints: Checkpoints;
  /** The last `nextTuple` emitted nothing. */
  dry: boolean;
  /** The spout threw from `open` or `nextTuple`. */
  broken = false;
  emitted = false;
  active = true;
  readonly #invocation: Invocation;
  readonly #task: SpoutTask;
  readonly #log: TaskLog;
  readonly #lastSendMs: number;
  readonly #endMs: number;
  readonly #handedBack: HandedBack;
  #reading = false;
  readonly #startPosition: number;
  #position: number;
  #dryAtMs = 0;
  /** How many looks in a row have found some tuples before the source was dry. Each earns another look. */
  #finds = 0;
  /** When the source was last found dry, before this batch: its data may have lain there ever since. */
  #caughtUpAtMs: number;

  constructor(invocation: Invocation, task: SpoutTask, log: TaskLog) {
    const { notes, parcels } = log.ledger;
    const { lastSendMs, endMs } = timetableOf(invocation);
    this.#invocation = invocation;
    this.#task = task;
    this.#log = log;
    this.#endMs = endMs;
    this.#lastSendMs = lastSendMs;
    this.dispatcher = new Dispatcher(invocation, task, notes.window, endMs);
    this.dispatcher.waiting = [...parcels.values()];
    this.checkpoints = new Checkpoints(invocation, log);
    this.#handedBack = new HandedBack(invocation);
    if (invocation.component.stateful && task.spout.fail) this.dispatcher.listener = this.#handedBack;
    this.#position = this.#startPosition = this.checkpoints.position;
    this.#caughtUpAtMs = this.checkpoints.caughtUpAtMs;
    this.dry = notes.source?.dry ?? false;
  }

  /** Without `read`, it only sees to its retries. Afterwards nothing is in flight. */
  async run(read: boolean): Promise<void> {
    const invocation = this.#invocation;
    const task = this.#task;
    if (!read && this.dispatcher.nextRetryMs > invocation.now()) return;
    const draft = invocation.component.stateful ? new StateDraft(invocation, this.#log.ledger) : undefined;
    try {
      await task.open(invocation, draft);
    } catch (error) {
      invocation.report('open', error);
      this.broken = true;
      return;
    }
    this.#reading = read;
    if (read) await task.notify((spout) => spout.activate?.());
    try {
      await this.#loop();
      this.dispatcher.waiting.push(...(await this.#handedBack.close(this.#dryAtMs)));
    } finally {
      await task.close();
    }
    this.#checkpoint(undefined, undefined, draft);
    this.checkpoints.advance(() => false);
  }

  notes(source: Partial<SourceNotes> = {}): TaskNotes {
    const { position, caughtUpAtMs } = this.checkpoints;
    const before = this.#log.ledger.notes;
    const { backpressure: window } = this.dispatcher;
    return {
      alarm: before.alarm,
      window: window.state,
      source: { position, caughtUpAtMs, dry: false, errors: 0, ...source },
    };
  }

  async #loop(): Promise<void> {
    const invocation = this.#invocation;
    const { dispatcher } = this;
    let committedAtMs = invocation.now();
    let activeAtMs = committedAtMs;
    for (;;) {
      if (this.#maySend) await dispatcher.sendDueRetries();
      await this.#read();
      const delayMs = this.#nextDelayMs();
      if (delayMs !== undefined) await invocation.ports.clock.sleep(delayMs);
      // `deactivate` may emit, so the loop goes round once more.
      else if (!(await this.#stopReading())) return;
      if (!dispatcher.idle) await this.#review();

      const nowMs = invocation.now();
      if (this.#reading && nowMs - activeAtMs >= ACTIVATION_PERIOD_MS) {
        this.active = await isActive(invocation.ports.state);
        activeAtMs = nowMs;
      }
      if (!this.active || this.broken || !this.#maySend) await this.#stopReading();
      if (nowMs - committedAtMs < COMMIT_PERIOD_MS) continue;
      await this.#commit();
      committedAtMs = nowMs;
    }
  }

  /** An `ack` or a `fail` may give a dry spout something to emit, so it must be asked again. */
  async #review(): Promise<void> {
    const { activity } = this.#invocation;
    const { spout } = this.#task;
    const heard = (): number => (spout.ack ? activity.acked : 0) + (spout.fail ? activity.failed : 0);
    const before = heard();
    await this.dispatcher.review();
    if (this.#position > this.#startPosition && heard() > before) this.dry = false;
  }

  get #restsUntilMs(): number {
    // After one find it looks again as soon as that is settled, since most sources then have no more.
    const rests = this.dry && (this.#finds !== 1 || !this.dispatcher.idle);
    return rests ? this.#dryAtMs + REST_MS : 0;
  }

  get #maySend(): boolean {
    return this.#invocation.now() < this.#lastSendMs;
  }

  /** False if it had stopped already. */
  async #stopReading(): Promise<boolean> {
    if (!this.#reading) return false;
    this.#reading = false;
    if (this.#finds > 0) this.dry = false;
    await this.#task.notify((spout) => spout.deactivate?.());
    return true;
  }

  /** Undefined when there is nothing more to wait for. */
  #nextDelayMs(): number | undefined {
    const { dispatcher } = this;
    if (!dispatcher.idle) return dispatcher.pollDelayMs;
    // An `ack` or a `fail` has emitted since the last batch.
    if (this.#task.buffer.length > 0 && this.#maySend) return 0;
    if (!this.#maySend) return undefined;
    const nowMs = this.#invocation.now();
    const reads = this.#reading && !dispatcher.clogged;
    const expectsMore = !this.dry || this.#finds > 0 || !this.#handedBack.isEmpty;
    const readAtMs =
      reads && expectsMore ? Math.max(dispatcher.backpressure.closedUntilMs, this.#restsUntilMs) : Infinity;
    if (reads && !this.#handedBack.isEmpty) return Math.min(REST_MS, Math.max(0, readAtMs - nowMs));
    const delayMs = Math.min(readAtMs, dispatcher.nextRetryMs) - nowMs;
    return delayMs <= MAX_LINGER_MS ? Math.max(0, delayMs) : undefined;
  }

  /** Sends batches until the window is full or the source is dry. */
  async #read(): Promise<void> {
    const task = this.#task;
    const untilMs = this.#invocation.now() + COMMIT_PERIOD_MS;
    for (let more = true; more;) {
      const rests = this.#invocation.now() < this.#restsUntilMs;
      const wanted = this.#reading && !this.broken && this.#maySend && !rests;
      const { acking } = this.#invocation.plan.settings;
      task.batchSize = !wanted ? 0 : acking ? this.dispatcher.nextBatchSize() : MAX_BATCH_TUPLES;
      if (task.batchSize > 0) await this.#fill();
      const dryAtMs = task.batchSize > 0 && this.dry ? this.#dryAtMs : undefined;
      more = task.batchSize > 0 && !this.dry && this.#invocation.now() < untilMs;
      await this.#send(dryAtMs);
    }
  }

  async #fill(): Promise<void> {
    const invocation = this.#invocation;
    const { spout, buffer, draft, batchSize } = this.#task;
    const untilMs = invocation.now() + MAX_FILL_MS;
    const lengthBefore = buffer.length;
    this.dry = false;
    while (!buffer.isFull(batchSize)) {
      const startMs = invocation.now();
      if (startMs > untilMs) return;
      const emissions = buffer.emissions.length;
      const deadLetters = buffer.deadLetters.length;
      draft?.mark();
      try {
        const result = spout.nextTuple();
        if (isThenable(result)) await settle(invocation.ports.clock, result);
      } catch (error) {
        invocation.report('nextTuple', error);
        this.broken = true;
        // The next run starts from the state, so the call must leave all of its mark or none.
        draft?.undo();
        if (draft) [buffer.emissions.length, buffer.deadLetters.length] = [emissions, deadLetters];
        return;
      }
      if (buffer.length > emissions + deadLetters) continue;
      this.dry = true;
      const looksAgain = buffer.length > lengthBefore && !keepsItsOwnTime(invocation.component);
      this.#finds = looksAgain ? this.#finds + 1 : 0;
      this.#dryAtMs = startMs;
      return;
    }
  }

  async #send(dryAtMs: number | undefined): Promise<void> {
    const invocation = this.#invocation;
    const { buffer, draft } = this.#task;
    if (buffer.length === 0 && dryAtMs === undefined) return;
    const { emissions, deadLetters, sizeBytes } = buffer.take();
    buffer.counts.addTo(invocation);
    this.emitted ||= emissions.length + deadLetters.length > 0;
    const after = BigInt(this.#position);
    this.#position += emissions.length;
    const nowMs = invocation.now();
    // A spout that emits from `fail` could go on past the run's end, so the next run sends these.
    const tooLate = nowMs > (this.#lastSendMs + this.#endMs) / 2 && this.#task.batchSize === 0;
    const label = {
      ...freshLabel(invocation.origin, after, BigInt(this.#position), this.#caughtUpAtMs + 1),
      attempts: Number(tooLate),
    };
    const parcel = emissions.length > 0 ? Parcel.of(invocation.newId(), label, emissions) : undefined;
    this.#checkpoint(parcel, dryAtMs, draft);
    this.#caughtUpAtMs = dryAtMs ?? this.#caughtUpAtMs;
    await sendDeadLetters(invocation, deadLetters);
    if (!parcel) return;
    if (!tooLate) return this.dispatcher.send(parcel, sizeBytes);
    this.dispatcher.waiting.push(parcel);
    for (const emission of emissions) this.#handedBack.acked(emission);
  }

  #checkpoint(parcel: Parcel | undefined, dryAtMs: number | undefined, draft: StateDraft | undefined): void {
    this.checkpoints.add({ parcel, state: draft?.take(), position: this.#position, dryAtMs });
  }

  async #commit(): Promise<void> {
    const { dispatcher, checkpoints } = this;
    const { stateful, marked } = this.#invocation.component;
    this.#invocation.reportActivity();
    if (!this.#handedBack.isEmpty) return;
    checkpoints.advance((parcel) => dispatcher.isPending(parcel));
    const { retries } = dispatcher;
    if (stateful || marked || retries.length > 0) await checkpoints.commit(retries, this.notes(), true);
  }
}
