import { Contents } from '../../../shared/windows/contents.js';
import { REOFFER_MS } from '../../../shared/windows/event-clock.js';
import { AT_FLUSH, READY } from '../../../shared/windows/series.js';
import type { WindowSpec } from '../../../shared/windows/spec.js';
import type { Failure } from '../../acker/failures.js';
import { sendDeadLetters } from '../../emit/dead-letters.js';
import type { Input } from '../../execute/input.js';
import { nextLookMs, type Outlook, type Round } from '../../execute/operator.js';
import type { Pass, Step } from '../../execute/pass.js';
import type { TaskLog } from '../../log/log.js';
import type { WindowNotes } from '../../log/notes.js';
import type { StateDraft } from '../../log/state-draft.js';
import { Watermark } from '../../progress/watermark.js';
import type { Invocation } from '../../runtime/invocation.js';
import { DraftStore } from './draft-store.js';
import { Firings } from './firings.js';
import { Intake, type Workings } from './intake.js';

/** More than a step can fire. The rest are not even listed, or each step of a backlog would sort them all. */
const MAX_DUES = 50_000;

/** What a windowed pass starts from. */
export interface Opening {
  readonly spec: WindowSpec;
  readonly notes: WindowNotes;
  readonly log: TaskLog;
  readonly draft: StateDraft;
  readonly inputs: readonly Input[];
  readonly saveEachTuple: boolean;
}

/** One pass over a task's windows: its tuples go in, and then what is due fires. */
export class WindowRound implements Round {
  readonly intake: Intake;
  readonly #invocation: Invocation;
  readonly #opening: Opening;
  readonly #workings: Workings;
  readonly #store: DraftStore;
  readonly #firings: Firings;
  /** Undefined if it has had no turn to fire. */
  #limitMs: number | undefined;

  constructor(step: Step, opening: Opening) {
    const { spec, notes, log, draft, saveEachTuple } = opening;
    this.#invocation = step.invocation;
    this.#opening = opening;
    this.#store = new DraftStore(log.ledger, draft);
    const contents = new Contents(spec, this.#store);
    draft.exemptBytes = notes.expiredBytes ?? contents.expiredBytesOf(this.#store.names());
    const watermark = spec.timestamp === undefined ? undefined : new Watermark(step, spec, notes);
    this.#workings = { spec, notes, draft, watermark, contents, deadLetters: [] };
    this.intake = new Intake(step.invocation, this.#workings, saveEachTuple, this.#earliestMs);
    this.#firings = new Firings(step, this.#workings);
  }

  async fire(pass: Pass): Promise<void> {
    this.#noteFlush(pass);
    this.#limitMs = await this.#findLimit();
    const { dues, untilMs } = this.#store.dueBy(this.#limitMs, MAX_DUES, this.#workings.contents.queuesFirst);
    await this.#firings.run(pass, dues, untilMs);
  }

  async conclude(pass: Pass): Promise<Outlook> {
    const { notes, contents, deadLetters, watermark } = this.#workings;
    const firings = this.#firings;
    this.#noteFlush(pass);
    firings.conclude(pass);
    contents.save();
    notes.expiredBytes = this.#opening.draft.exemptBytes;
    await sendDeadLetters(this.#invocation, deadLetters);

    const nowMs = this.#invocation.now();
    if (this.#store.earliestDueMs === Infinity) notes.flushing = undefined;
    const earliestMs = this.#earliestMs;
    const leftSome = notes.flushing
      ? this.#store.dueBy(AT_FLUSH, contents.parked.size + 1, false).dues.length > contents.parked.size
      : earliestMs < Infinity &&
        earliestMs <= Math.max(this.#limitMs ?? -Infinity, notes.closedMs ?? -Infinity);
    const behind = notes.behind ?? { sinceMs: nowMs, after: this.#opening.log.sequence };
    notes.behind = leftSome || notes.troubles ? behind : undefined;

    const lookAtMs = watermark ? watermark.conclude(earliestMs) : Math.max(earliestMs + 1, nowMs);
    const wakeAtMs = Math.min(firings.nextRetryMs, firings.inOutage ? Infinity : leftSome ? nowMs : lookAtMs);
    const dueMs = this.#limitMs === undefined ? Math.max(wakeAtMs, nextLookMs(nowMs, nowMs)) : wakeAtMs;
    // While windows wait for their time, nothing is overdue before the next look.
    const caughtUpAtMs = Math.min(dueMs, notes.held?.sinceMs ?? Infinity, notes.behind?.sinceMs ?? Infinity);
    // The results of one moment may take several steps, and vouch for no time until all have left.
    const hold = { open: notes.flushing === true, settled: notes.behind?.after, caughtUpAtMs };
    // Event time stands still while input waits. Failing windows are dead-lettered in the end.
    const atMs = leftSome || notes.troubles ? nowMs : watermark ? Infinity : earliestMs;
    const patienceMs = notes.inputs?.some(({ refusals }) => refusals) ? 3 * REOFFER_MS : 0;
    return { notes: { windows: notes }, dueMs, hold, relief: { atMs, patienceMs } };
  }

  /** Of what time will make due. */
  get #earliestMs(): number {
    const { earliestDueMs } = this.#store;
    return earliestDueMs < AT_FLUSH ? earliestDueMs : Infinity;
  }

  #noteFlush({ finished }: Pass): void {
    const flushes = this.#opening.inputs.slice(0, finished).some(({ control }) => control?.kind === 'flush');
    if (flushes) this.#workings.notes.flushing = true;
  }

  #findLimit(): number | Promise<number> {
    const { notes, watermark } = this.#workings;
    if (notes.flushing) return AT_FLUSH;
    return watermark?.advance(this.#earliestMs) ?? Math.floor(this.#invocation.now()) - 1;
  }
}

/** Input that comes faster than windows fire would fill the state. It waits in its source instead. */
export function whyWindowsAreBusy(invocation: Invocation, { ledger }: TaskLog): Failure | undefined {
  const sinceMs = ledger.notes.windows?.behind?.sinceMs ?? Infinity;
  const nowMs = invocation.now();
  const { closedMs = READY } = ledger.notes.windows ?? {};
  if (
    nowMs - sinceMs < invocation.plan.settings.messageTimeoutMs ||
    ledger.timers.dueBy(closedMs).next().done
  )
    return undefined;
  const reason = `Bolt "${invocation.component.id}" is busy: its windows come due faster than they fire.`;
  return { kind: 'busy', reason };
}

/** For a pass that could not open the windows, which must stay as they are. */
export function leaveWindows(invocation: Invocation, { ledger, head }: TaskLog): Outlook {
  const { windows } = ledger.notes;
  const nowMs = invocation.now();
  const dueMs =
    ledger.timers.entries.size === 0 ? Infinity : nextLookMs(windows?.behind?.sinceMs ?? nowMs, nowMs);
  const behind =
    windows && dueMs < Infinity
      ? (windows.behind ?? { sinceMs: nowMs, after: Number(head!.settled) })
      : undefined;
  return {
    notes: { windows: windows && { ...windows, behind } },
    dueMs,
    hold: {
      open: windows?.flushing === true,
      settled: behind?.after,
      caughtUpAtMs: behind?.sinceMs ?? Infinity,
    },
  };
}
