// Decides how far a task's event time has come, and reads the marks only when that could fire something.
import { timeText } from '../../shared/base/time-text.js';
import type { EventTime } from '../../shared/model/event-time.js';
import { EventClock, type Reading } from '../../shared/windows/event-clock.js';
import { floorsLoweredTo } from '../../shared/windows/floors.js';
import { REOFFER_MS, UNORDERED, type OriginProgress } from '../../shared/windows/input-clock.js';
import type { Control } from '../../shared/wire/control.js';
import type { InboundTuple } from '../execute/inbound-tuple.js';
import type { Step } from '../execute/pass.js';
import type { StateDraft } from '../log/state-draft.js';
import type { Held, WatermarkNotes } from '../log/watermark-notes.js';
import type { Invocation } from '../runtime/invocation.js';
import { shareOf, SHARES } from './alignment.js';
import { Hearing, inputOf, PROMPT_MS } from './hearing.js';
import { progressOfInput } from './input-progress.js';
import { pokeSpoutsBehind, readProgress, type Progress } from './origins.js';
import { consultSiblings } from './siblings.js';
import { nextLookMs } from './wake-ups.js';

type Rewind = Extract<Control, { kind: 'rewind' }>;

const WARN_AFTER_MS = 300_000;
/** A task that has heard nothing for this long, from its input or its siblings, takes its backlog to be over. */
const BACKLOG_SILENCE_MS = 300_000;
/** A message repeats within minutes, and these orders are given by hand. */
const REMEMBERED_REWINDS = 16;
/** Of the state's limit: with more in use, a task stops waiting for sources that cannot say how far they have got. */
const PATIENT_SHARE = 0.5;

export class Watermark {
  readonly #step: Step;
  readonly #invocation: Invocation;
  readonly #draft: StateDraft;
  readonly #time: EventTime;
  readonly #notes: WatermarkNotes;
  readonly #clock: EventClock;
  readonly #hearing: Hearing;

  constructor(
    { step, draft }: { readonly step: Step; readonly draft: StateDraft },
    time: EventTime,
    notes: WatermarkNotes,
  ) {
    this.#step = step;
    this.#invocation = step.invocation;
    this.#draft = draft;
    this.#time = time;
    this.#notes = notes;
    this.#clock = new EventClock(time, notes.inputs ?? []);
    this.#hearing = new Hearing(step, this.#clock, notes, () => this.#isShortOfRoom);
  }

  /** Something has been due by its timestamps for a message timeout, and has not fired. */
  get isStalled(): boolean {
    const heldMs = this.#invocation.now() - (this.#notes.held?.sinceMs ?? Infinity);
    return heldMs > this.#invocation.plan.settings.messageTimeoutMs;
  }

  hear(tuple: InboundTuple, atMs: number): void {
    this.#hearing.hear(tuple, atMs);
  }

  /** How much of the state's limit may be in use for this tuple to get in. */
  shareFor(tuple: InboundTuple, atMs: number, earliestDueMs: number): number {
    const { root } = tuple;
    this.#hearing.turnTo(tuple);
    if (!root) return SHARES.needed;
    const stall = this.isStalled ? this.#notes.held : undefined;
    const batch = root.provenance ?? { origin: root.origin, after: root.position - 1n };
    const applicant = { input: inputOf(tuple), batch, atMs };
    return shareOf(this.#clock, applicant, earliestDueMs, stall, this.#hasSiblings);
  }

  /** A source with no order cannot say that a refused tuple is still to come, so the clock must remember. */
  refuse(tuple: InboundTuple, atMs: number): void {
    if (tuple.root?.origin !== UNORDERED) return;
    const nowMs = Math.floor(this.#invocation.now());
    this.#clock.expect(inputOf(tuple), nowMs).refuse(atMs, nowMs);
  }

  /** Messages repeat. */
  hasObeyed({ id }: Rewind): boolean {
    return this.#notes.rewinds?.includes(id) ?? false;
  }

  /** An operator's order: the watermark goes back to this time, and later timestamps heard so far no longer count. */
  rewind({ id, toMs }: Rewind): void {
    const notes = this.#notes;
    const fromMs = (notes.closedMs ?? -Infinity) + 1;
    this.#hearing.endRun();
    for (const input of this.#clock.inputs.values()) input.forgetAfter(toMs);
    if (fromMs > toMs) notes.closedMs = toMs - 1;
    notes.floors = floorsLoweredTo(notes.floors, toMs - 1);
    notes.rewinds = [...(notes.rewinds ?? []), id].slice(-REMEMBERED_REWINDS);
    notes.rewoundAtMs = Math.floor(this.#invocation.now());
    notes.held = undefined;
    this.#warn(
      fromMs > toMs
        ? `The watermark was set back from ${timeText(fromMs)} to ${timeText(toMs)}.`
        : `The watermark had not passed ${timeText(toMs)}, and stays. Later timestamps so far no longer move it.`,
    );
  }

  /** How long it may take for anything to move in a full state, while refused tuples with no order are awaited. */
  get patienceMs(): number {
    return this.#notes.inputs?.some(({ refusals }) => refusals) ? 3 * REOFFER_MS : 0;
  }

  /**
   * The last millisecond that is over. The marks are read before the commit, whose success proves that no input
   * they vouch for is missed. Time that only flowed with the clock makes no tuple late until something fires.
   */
  async advance(earliestDueMs: number): Promise<number> {
    const notes = this.#notes;
    const nowMs = this.#invocation.now();
    const closedMs = notes.closedMs ?? -Infinity;
    this.#hearing.endRun();
    const mayLookAtMs = (notes.lookedAtMs ?? -Infinity) + this.#time.watermarkIntervalMs;
    const worthItAtMs = Math.min(this.#clock.ripeAtMs(earliestDueMs), this.#askSiblingsAtMs(earliestDueMs));
    if (earliestDueMs <= closedMs || nowMs < Math.max(worthItAtMs, mayLookAtMs)) return closedMs;

    const progress = await readProgress(this.#invocation);
    const reading = await this.#read(progress, nowMs);
    notes.lookedAtMs = nowMs;
    if (reading.watermarkMs - 1 > closedMs) notes.closedMs = reading.watermarkMs - 1;
    if (reading.flowMs > -Infinity)
      this.#invocation.activity.watermarkLagMs = Math.max(0, nowMs - Math.max(reading.flowMs, closedMs + 1));
    const isCaughtUp = reading.caughtUpAtMs >= (notes.backlogAtMs ?? 0) - PROMPT_MS;
    if (isCaughtUp || nowMs - this.#clock.lastHeardAtMs > BACKLOG_SILENCE_MS) notes.backlogAtMs = undefined;
    const heldBefore = notes.held !== undefined;
    const isHeld = reading.flowMs <= earliestDueMs && this.#clock.ripeAtMs(earliestDueMs) <= nowMs;
    notes.held = isHeld ? this.#hold(reading, nowMs) : undefined;
    // In a backlog, a quiet origin keeps up with the others only if it is asked each time.
    if ((isHeld && heldBefore) || notes.backlogAtMs !== undefined)
      await pokeSpoutsBehind(this.#invocation, progress, nowMs);
    return Math.max(closedMs, reading.flowMs - 1);
  }

  /** Puts what it has heard in the notes. Returns when to look again, for something that is not yet due. */
  conclude(earliestDueMs: number): number {
    const notes = this.#notes;
    this.#hearing.endRun();
    notes.inputs = this.#clock.store();
    const ripeAtMs = this.#clock.ripeAtMs(earliestDueMs);
    if (ripeAtMs > this.#invocation.now()) notes.held = undefined;
    const { lookedAtMs = 0, held } = notes;
    return Math.max(
      Math.min(ripeAtMs, this.#askSiblingsAtMs(earliestDueMs)),
      lookedAtMs + this.#time.watermarkIntervalMs,
      held ? nextLookMs(held.sinceMs, lookedAtMs) : 0,
    );
  }

  get #hasSiblings(): boolean {
    return this.#invocation.component.tasks > 1;
  }

  get #isShortOfRoom(): boolean {
    return this.#draft.sizeBytes > PATIENT_SHARE * this.#invocation.component.settings.maxStateBytes;
  }

  /** In a backlog, event time outruns the clock, also for a task that hears no more of it. */
  #askSiblingsAtMs(earliestDueMs: number): number {
    const { backlogAtMs, lookedAtMs = 0 } = this.#notes;
    if (!this.#hasSiblings || backlogAtMs === undefined || earliestDueMs === Infinity) return Infinity;
    const { lastHeardAtMs } = this.#clock;
    return nextLookMs(lastHeardAtMs, Math.max(lastHeardAtMs, lookedAtMs));
  }

  async #read(progress: readonly Progress[], nowMs: number): Promise<Reading> {
    const { plan, component: bolt } = this.#invocation;
    const { firstHeardAtMs = nowMs, backlogAtMs, rewoundAtMs } = this.#notes;
    const view = {
      plan,
      bolt,
      progress,
      nowMs,
      firstHeardAtMs,
      isShortOfRoom: this.#isShortOfRoom,
      windowsOf: (id: string) => this.#step.task.windowsOf(id),
    };
    const progressOf = (name: string): OriginProgress[] =>
      progressOfInput(view, name, this.#clock.inputs.get(name)!.origins);
    // The tuples of a spout that never runs dry do not look old, yet it is never known to be caught up.
    const isBehind =
      backlogAtMs !== undefined || progress.some(({ lastDryAtMs }) => lastDryAtMs !== undefined);
    const { isStalled } = this;
    if (this.#hasSiblings && (isBehind || isStalled))
      await consultSiblings(this.#invocation, this.#clock, { progressOf, isStalled, rewoundAtMs });
    return this.#clock.read(progressOf, nowMs);
  }

  #hold({ origin, reason }: Reading, nowMs: number): Held {
    const { sinceMs = nowMs, warned } = this.#notes.held ?? {};
    const heldMs = nowMs - sinceMs;
    if (warned || heldMs < WARN_AFTER_MS) return { sinceMs, origin, warned };
    const what = this.#invocation.component.windowed ? 'A window' : 'Event time';
    this.#warn(`${what} has been held back for ${Math.round(heldMs / 60_000)} minutes. ${reason}`);
    return { sinceMs, origin, warned: true };
  }

  #warn(message: string): void {
    this.#invocation.ports.monitor.log(this.#invocation.task, 'warn', message);
  }
}
