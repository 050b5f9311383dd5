// A timer fires only when everything upstream is caught up to its time, so that a backlog or an
// outage of the topology is not taken for silence.
import { valueOfMapKey } from '../../shared/wire/keys.js';
import type { MapKey } from '../../shared/wire/keys.js';
import type { Failure } from '../acker/failures.js';
import { sendDeadLetters, strayCasualty } from '../replay/dead-letters.js';
import { backoffMs } from '../retrying.js';
import type { Notes } from '../state/changes.js';
import { ABSENT } from '../state/keyspace.js';
import type { Ledger } from '../state/ledger.js';
import type { StateDraft } from '../state/state-draft.js';
import { pokeSpoutsBehind, readMarks } from '../timers/marks.js';
import type { Pass, Step } from './pass.js';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

/** One pass's dealings with its task's timers. */
export class TimerRound {
  trouble: Notes['timerTrouble'];
  readonly #step: Step;
  readonly #ledger: Ledger;
  readonly #draft: StateDraft;
  /** Set when due timers are left because of something that only time cures. */
  #notBeforeMs = 0;

  constructor(step: Step, ledger: Ledger, draft: StateDraft) {
    this.#step = step;
    this.#ledger = ledger;
    this.#draft = draft;
    this.trouble = ledger.notes.timerTrouble;
  }

  get nextDueMs(): number {
    return Math.max(this.#ledger.timers.earliestMs(this.#draft.timers), this.#notBeforeMs);
  }

  /** For a pass that cannot fire them. */
  postpone(sinceMs: number): void {
    const nowMs = this.#step.invocation.now();
    this.#notBeforeMs = nowMs + Math.min(Math.max(FIRST_RETRY_MS, (nowMs - sinceMs) / 2), LONGEST_RETRY_MS);
  }

  /** The marks are read before the commit, whose success proves that no input they vouch for is missed. */
  async fire(pass: Pass): Promise<void> {
    const { invocation, pace } = this.#step;
    const due = this.#ledger.timers
      .dueBy(invocation.now())
      .filter(({ key, atMs }) => this.#stands(key, atMs));
    if (due.length === 0) return;
    const marks = await readMarks(invocation);
    const caughtUpAtMs = marks.reduce((least, mark) => Math.min(least, mark.caughtUpAtMs), Infinity);
    let failed = false;
    for (const { key, atMs } of due) {
      if (atMs > caughtUpAtMs) {
        this.postpone(atMs);
        await pokeSpoutsBehind(invocation, marks, atMs);
        break;
      }
      if (pass.execution.effects.full || !pace.mayStart()) break;
      if (!this.#stands(key, atMs)) continue;
      const failure = await this.#fireOne(pass, key);
      if (!pass.ready) break;
      if (failure) failed = (await this.#keepsTrying(key, atMs, failure)) || failed;
    }
    this.#noteTrouble(failed);
  }

  #stands(key: MapKey, atMs: number): boolean {
    return this.#draft.timers.peek(key) === atMs;
  }

  async #fireOne(pass: Pass, key: MapKey): Promise<Failure | undefined> {
    const { execution } = pass;
    execution.lastFailure = undefined;
    pass.ready = await execution.call((stand) => {
      this.#draft.timers.write(key, ABSENT);
      return this.#step.task.fireTimer(valueOfMapKey(key), stand);
    });
    return execution.lastFailure;
  }

  /** A failure undoes the timer's removal with the rest, so it stands until it is given up here. */
  async #keepsTrying(key: MapKey, atMs: number, { kind, reason }: Failure): Promise<boolean> {
    const { invocation } = this.#step;
    const ageMs = invocation.now() - Math.max(this.trouble?.sinceMs ?? Infinity, atMs);
    if (kind !== 'permanent' && ageMs < invocation.plan.settings.retryAgeMs) return true;
    await sendDeadLetters(invocation, [strayCasualty({ timer: valueOfMapKey(key), atMs }, reason)]);
    this.#draft.timers.write(key, ABSENT);
    this.#draft.mark();
    return false;
  }

  #noteTrouble(failed: boolean): void {
    const { invocation } = this.#step;
    const { sinceMs = invocation.now(), attempts = 0 } = this.trouble ?? {};
    this.trouble = failed ? { sinceMs, attempts: attempts + 1 } : undefined;
    if (!failed) return;
    this.#notBeforeMs =
      invocation.now() + backoffMs(attempts, FIRST_RETRY_MS, LONGEST_RETRY_MS, invocation.ports.random);
  }
}
