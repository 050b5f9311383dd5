import type { Clock } from '../runtime/ports.js';

/** No tuple starts after this share of a step's time, which leaves the rest for sending and committing. */
const STARTING_SHARE = 0.5;
const RESERVE_SHARE = 0.2;
const MAX_RESERVE_MS = 2000;
const MAX_STRIDE = 64;

/** Tells a step when to stop, reading the clock less often while tuples are quick. */
export class TimeBudget {
  /** Tuples that are still open at this time fail. */
  readonly cutoffMs: number;
  readonly budgetMs: number;
  readonly lastStartMs: number;
  readonly #clock: Clock;
  #checkedAtMs: number | undefined;
  #slowestMs = 0;
  #stride = 1;
  #countdown = 0;

  /** `startingMs` cuts short the time in which tuples may start. */
  constructor(clock: Clock, deadlineMs: number, startingMs: number = Infinity) {
    const nowMs = clock.now();
    this.#clock = clock;
    this.budgetMs = deadlineMs - nowMs;
    this.cutoffMs = deadlineMs - Math.min(this.budgetMs * RESERVE_SHARE, MAX_RESERVE_MS);
    this.lastStartMs = nowMs + Math.min(this.budgetMs * STARTING_SHARE, startingMs);
  }

  /** Ask before each tuple. The first always starts, so every step makes progress. */
  mayStart(): boolean {
    return --this.#countdown > 0 || this.#check();
  }

  /** After a wait, the next tuple reads the clock. */
  waited(): void {
    this.#countdown = 0;
  }

  #check(): boolean {
    const nowMs = this.#clock.now();
    const first = this.#checkedAtMs === undefined;
    const elapsedMs = nowMs - (this.#checkedAtMs ?? nowMs);
    this.#checkedAtMs = nowMs;
    this.#slowestMs = Math.max(this.#slowestMs, elapsedMs);
    this.#stride = first || elapsedMs > 1 ? 1 : Math.min(this.#stride * 2, MAX_STRIDE);
    const inTime = first || (nowMs < this.lastStartMs && nowMs + this.#slowestMs < this.cutoffMs);
    this.#countdown = inTime ? this.#stride : 0;
    return inTime;
  }
}
