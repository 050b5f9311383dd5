// A timer fires only when everything upstream is caught up to its time, so that a backlog or an
// outage of the topology is not taken for silence.
import { valueOfMapKey } from '../../shared/wire/keys.js';
import type { Failure } from '../acker/failures.js';
import { sendDeadLetters, deadLetterOf } from '../emit/dead-letters.js';
import { nextLookMs, RETRY_RANGE_MS, type Outlook, type Round } from '../execute/operator.js';
import type { Pass, Step } from '../execute/pass.js';
import type { Deadline } from '../log/deadlines.js';
import { ABSENT } from '../log/keyspace.js';
import type { Ledger } from '../log/ledger.js';
import type { TaskNotes } from '../log/notes.js';
import type { StateDraft } from '../log/state-draft.js';
import { pokeSpoutsBehind, readProgress } from '../progress/origins.js';
import { backoffMs } from '../runtime/retrying.js';

export class TimerRound implements Round {
  readonly #step: Step;
  readonly #ledger: Ledger;
  readonly #draft: StateDraft;
  readonly #failures = new Map<Deadline, Failure>();
  /** Its `onTimer` was still running at the cutoff. */
  #unfinished: Deadline | undefined;
  #called = false;
  /** Set when due timers are left because of something that only time cures. */
  #notBeforeMs: number;

  constructor(step: Step, ledger: Ledger, draft: StateDraft) {
    const nowMs = step.invocation.now();
    this.#step = step;
    this.#ledger = ledger;
    this.#draft = draft;
    this.#notBeforeMs = nextLookMs(Math.min(ledger.timers.earliestMs(draft.timers), nowMs), nowMs);
  }

  /** The marks are read before the commit, whose success proves that no input they vouch for is missed. */
  async fire(pass: Pass): Promise<void> {
    const { invocation, budget } = this.#step;
    this.#notBeforeMs = 0;
    const nowMs = invocation.now();
    if (this.#ledger.timers.earliestMs(this.#draft.timers) > nowMs) return;
    const progress = await readProgress(invocation);
    const caughtUpAtMs = progress.reduce((least, mark) => Math.min(least, mark.caughtUpAtMs), Infinity);
    for (const timer of this.#ledger.timers.dueBy(nowMs)) {
      if (!this.#stands(timer)) continue;
      if (timer.atMs > caughtUpAtMs) {
        this.#notBeforeMs = nextLookMs(timer.atMs, invocation.now());
        return pokeSpoutsBehind(invocation, progress, timer.atMs);
      }
      budget.waited();
      // The first always fires, or steady input could starve them all.
      if (!pass.ready || pass.execution.effects.full || (this.#called && !budget.mayStart())) return;
      await this.#fireOne(pass, timer);
    }
  }

  async conclude({ execution }: Pass): Promise<Outlook> {
    const { invocation } = this.#step;
    if (this.#unfinished && execution.lastFailure)
      this.#failures.set(this.#unfinished, execution.lastFailure);
    let timerTrouble = this.#called ? undefined : this.#ledger.notes.timerTrouble;
    if (await this.#keepsTryingSome()) timerTrouble = this.#backOff();
    const dueMs = Math.max(this.#ledger.timers.earliestMs(this.#draft.timers), this.#notBeforeMs);
    return { notes: { timerTrouble }, dueMs: invocation.component.timed ? dueMs : Infinity };
  }

  #stands({ key, atMs }: Deadline): boolean {
    return this.#draft.timers.peek(key) === atMs;
  }

  async #fireOne(pass: Pass, timer: Deadline): Promise<void> {
    const { execution } = pass;
    this.#called = true;
    await pass.fire(
      () => ['timer', String(timer.key), timer.atMs],
      (stand) => {
        this.#draft.timers.write(timer.key, ABSENT);
        return this.#step.task.fireTimer(valueOfMapKey(timer.key), stand);
      },
    );
    if (!pass.ready) this.#unfinished = timer;
    else if (execution.lastFailure) this.#failures.set(timer, execution.lastFailure);
  }

  /** A failure undoes the timer's removal with the rest, so it stands until it is given up here. */
  async #keepsTryingSome(): Promise<boolean> {
    const { invocation } = this.#step;
    const sinceMs = this.#ledger.notes.timerTrouble?.sinceMs ?? Infinity;
    const failed = [...this.#failures].filter(([timer]) => this.#stands(timer));
    const lost = failed.filter(
      ([{ atMs }, { kind }]) =>
        kind === 'permanent' ||
        (kind !== 'busy' &&
          invocation.now() - Math.max(sinceMs, atMs) >= invocation.plan.settings.retryAgeMs),
    );
    for (const [{ key }] of lost) this.#draft.timers.write(key, ABSENT);
    await sendDeadLetters(
      invocation,
      lost.map(([{ key, atMs }, { reason }]) => deadLetterOf({ timer: valueOfMapKey(key), atMs }, reason)),
    );
    return lost.length < failed.length;
  }

  #backOff(): TaskNotes['timerTrouble'] {
    const { invocation } = this.#step;
    const { sinceMs = invocation.now(), attempts = 0 } = this.#ledger.notes.timerTrouble ?? {};
    this.#notBeforeMs = invocation.now() + backoffMs(attempts, ...RETRY_RANGE_MS, invocation.ports.random);
    return { sinceMs, attempts: attempts + 1 };
  }
}
