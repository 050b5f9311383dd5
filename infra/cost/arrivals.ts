import type { Scheduler } from '../local/time/scheduler.js';

/** Records arrive no more often than this, several at once if they must. */
const STEP_MS = 10;

/** Records that arrive evenly, the first at the start. */
export class Arrivals {
  readonly startMs: number;
  readonly perSecond: number;
  count: number;

  constructor(startMs: number, perSecond: number, spanMs: number) {
    this.startMs = startMs;
    this.perSecond = perSecond;
    this.count = Math.round((spanMs * perSecond) / 1000);
  }

  get spanMs(): number {
    return (1000 * this.count) / this.perSecond;
  }

  /** How many have arrived. */
  by(nowMs: number): number {
    return Math.min(this.count, Math.floor(((nowMs - this.startMs) * this.perSecond) / 1000) + 1);
  }

  stopAt(nowMs: number): void {
    this.count = this.by(nowMs);
  }

  /** Calls `put` as each arrives. */
  deliver(scheduler: Scheduler, put: (index: number) => void, from = 0): void {
    const nowMs = scheduler.now();
    const until = this.by(nowMs);
    for (let index = from; index < until; index++) put(index);
    if (until === this.count) return;
    const nextMs = Math.max(nowMs + STEP_MS, this.startMs + (1000 * until) / this.perSecond);
    scheduler.at(nextMs, () => this.deliver(scheduler, put, until));
  }
}
