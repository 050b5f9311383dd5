// A timer fires only when everything upstream is caught up to its time, so that a backlog or an
// outage of the topology is not taken for silence. The exception is input that waits for the room they free.
import { UNORDERED } from '../../shared/windows/input-clock.js';
import { valueOfMapKey } from '../../shared/wire/keys.js';
import type { Failure } from '../acker/failures.js';
import { deadLetterOf, sendDeadLetters, type DeadLetter } from '../emit/dead-letters.js';
import type { OperatorResult } from '../execute/operator.js';
import type { Pass } from '../execute/pass.js';
import type { Deadline } from '../log/deadlines.js';
import { ABSENT } from '../log/keyspace.js';
import { pokeSpoutsBehind, readProgress } from '../progress/origins.js';
import { nextLookMs } from '../progress/wake-ups.js';
import { fireAll, planRetry, type Firing } from './firing.js';
import { StatefulOperator } from './stateful-operator.js';

/** Of the state's limit: how much room timers may free in one step by firing ahead of input that waits for it. */
const RELIEF_SHARE = 0.1;

export class TimerOperator extends StatefulOperator {
  /** To be sent before the commit. */
  protected readonly deadLetters: DeadLetter[] = [];
  readonly #invocation = this.scope.step.invocation;
  readonly #ledger = this.scope.log.ledger;
  readonly #timers = this.scope.draft.timers;
  /** All of a task's timers share one record of failing. */
  #retry = this.#ledger.notes.timerTrouble;
  #failed = false;
  /** When to look again at due timers that wait for an origin or for a retry. */
  #notBeforeMs = nextLookMs(Math.min(this.#earliestMs, this.#invocation.now()), this.#invocation.now());
  /** The time of the first timer that waits for an origin. */
  #awaitedMs: number | undefined;
  #held = this.#ledger.notes.timersHeld;

  /** Progress is read before the commit, whose success proves that no input which it covers is missed. */
  async fire(pass: Pass): Promise<void> {
    const nowMs = this.#invocation.now();
    this.#notBeforeMs = this.#retry?.pausedUntilMs ?? 0;
    if (Math.max(this.#earliestMs, this.#notBeforeMs) > nowMs) return;
    const origins = await readProgress(this.#invocation);
    const caughtUpAtMs = origins.reduce((least, origin) => Math.min(least, origin.caughtUpAtMs), Infinity);
    await fireAll(this.scope, pass, this.#firings(nowMs, caughtUpAtMs));
    this.#held = undefined;
    if (this.#awaitedMs === undefined) return;
    const slowest = origins.find((each) => each.caughtUpAtMs === caughtUpAtMs && each.origin !== UNORDERED);
    this.#held = { sinceMs: this.#awaitedMs, origin: slowest?.origin };
    if (!this.#failed) this.#notBeforeMs = nextLookMs(this.#awaitedMs, this.#invocation.now());
    await pokeSpoutsBehind(this.#invocation, origins, this.#awaitedMs);
  }

  override async conclude(_pass: Pass): Promise<OperatorResult> {
    await sendDeadLetters(this.#invocation, this.deadLetters);
    const dueMs = this.#invocation.component.timed ? Math.max(this.#earliestMs, this.#notBeforeMs) : Infinity;
    // A timer that fails, or finds no room itself, frees none.
    const relief = { atMs: this.#retry ? Infinity : this.#earliestMs };
    const timersHeld = this.#earliestMs <= this.#invocation.now() ? this.#held : undefined;
    return { notes: { timerTrouble: this.#retry, timersHeld }, dueMs, relief };
  }

  /** The size down to which timers do not wait for their origins. */
  get #relievedBytes(): number {
    const { shortage, sizeBytes } = this.scope.draft;
    const { plan, component } = this.#invocation;
    const waitedMs = this.#invocation.now() - (this.#ledger.notes.fullSinceMs ?? Infinity);
    if (shortage === undefined || waitedMs < plan.settings.messageTimeoutMs) return Infinity;
    return sizeBytes - RELIEF_SHARE * component.settings.maxStateBytes;
  }

  get #earliestMs(): number {
    return this.#ledger.timers.earliestMs(this.#timers);
  }

  *#firings(nowMs: number, caughtUpAtMs: number): Generator<Firing, void> {
    const relievedBytes = this.#relievedBytes;
    for (const { key, atMs } of this.#ledger.timers.dueBy(nowMs)) {
      if (this.#timers.peek(key) !== atMs) continue;
      if (atMs > caughtUpAtMs && this.scope.draft.sizeBytes <= relievedBytes)
        return void (this.#awaitedMs = atMs);
      yield {
        name: ['timer', String(key), atMs],
        subject: { timerKey: key },
        call: (stand) => {
          this.#timers.write(key, ABSENT);
          return this.task.bolt!.onTimer?.(valueOfMapKey(key), this.task.collectorFor(stand));
        },
        settle: (failure) => this.#settle({ key, atMs }, failure),
      };
    }
  }

  /** A failure undoes the timer's removal with the rest, so the timer stands until it is given up here. */
  #settle({ key, atMs }: Deadline, failure: Failure | undefined): void {
    const stored = this.#ledger.notes.timerTrouble;
    const own = stored && { ...stored, sinceMs: Math.max(stored.sinceMs, atMs) };
    const retry = failure && planRetry(this.#invocation, failure, own);
    if (retry && !this.#failed) {
      this.#failed = true;
      const pausedUntilMs = failure.waitMs ? retry.retryAtMs : undefined;
      this.#retry = { sinceMs: stored?.sinceMs ?? retry.sinceMs, attempts: retry.attempts, pausedUntilMs };
      this.#notBeforeMs = retry.retryAtMs;
    }
    if (!this.#failed) this.#retry = undefined;
    if (!failure || retry) return;
    this.#timers.write(key, ABSENT);
    const timer = valueOfMapKey(key);
    this.deadLetters.push(
      deadLetterOf(this.task.cache?.dropTimer(timer, atMs) ?? { timer, atMs }, failure.reason),
    );
  }
}
