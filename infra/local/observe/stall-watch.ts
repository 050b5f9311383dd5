import { TopologyError } from '../../../shared/base/errors.js';

/** Longer than a failed tuple, or a source's batch after a crash, waits for its next try. */
const LEAST_QUIET_MS = 90_000;
const QUIET_TIMEOUTS = 3;

/** A drain cannot end, because a state is full. What the run has done so far is sound, and worth keeping. */
export class StateFullError extends TopologyError {}

/** A task cannot tell whether tuples that would free its room are on their way. A whole run can: nothing moves. */
export class StallWatch {
  readonly #quietMs: number;
  #progress: string | undefined;
  #sinceMs = 0;
  #stall: StateFullError | undefined;

  constructor(messageTimeoutMs: number) {
    this.#quietMs = Math.max(LEAST_QUIET_MS, QUIET_TIMEOUTS * messageTimeoutMs);
  }

  /** A task has reported that it is stuck. `progress` changes whenever the run gets anywhere. */
  note(error: unknown, nowMs: number, progress: string): void {
    if (progress !== this.#progress)
      [this.#progress, this.#sinceMs, this.#stall] = [progress, nowMs, undefined];
    else if (nowMs - this.#sinceMs >= this.#quietMs)
      this.#stall = new StateFullError((error as Error).message);
  }

  /** Waits a while for a moment with nothing in flight, so that a run which goes on from here repeats no tuple. */
  throwIfStalled(nowMs: number, isIdle: () => boolean): void {
    if (this.#stall && (isIdle() || nowMs - this.#sinceMs >= 3 * this.#quietMs)) throw this.#stall;
  }

  reset(): void {
    this.#progress = this.#stall = undefined;
  }
}
