import type { Clock } from '../../../functions/runtime/ports.js';
import { Holds } from '../time/holds.js';
import type { Calls } from './calls.js';
import { sharedRealMs, type Report } from './protocol.js';

/** An environment's clock on a worker: set by each order, and running at real speed from there. */
export class ThreadClock implements Clock {
  readonly holds: Holds;
  readonly #calls: Calls;
  readonly #report: (report: Report) => void;
  #offsetMs = 0;
  #latestMs = -Infinity;

  constructor(calls: Calls, report: (report: Report) => void, holdsChanged: () => void) {
    this.#calls = calls;
    this.#report = report;
    this.holds = new Holds(holdsChanged);
  }

  /** It never goes back. */
  set(readingMs: number, atRealMs: number): void {
    this.#offsetMs = Math.max(readingMs, this.#latestMs) - atRealMs;
  }

  now(): number {
    return (this.#latestMs = Math.max(this.#latestMs, Math.floor(sharedRealMs() + this.#offsetMs)));
  }

  async sleep(ms: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return;
    let wake = (): void => {};
    await this.#calls.make((call) => {
      this.#report({ type: 'sleep', call, untilMs: this.now() + (ms > 0 ? ms : 0) });
      wake = () => {
        this.#report({ type: 'wake', call });
        this.#calls.answer(call, { value: undefined });
      };
      signal?.addEventListener('abort', wake);
    });
    signal?.removeEventListener('abort', wake);
  }

  userSleep(ms: number): Promise<void> {
    const release = this.holds.take('sleeps');
    return this.sleep(ms).then(release);
  }

  awaitUser(kind: 'promise' | 'callbacks'): () => void {
    return this.holds.take(kind);
  }
}
