// Everything in a local run happens in a turn: one event, then every microtask that follows from it.
// Events run in order of time and arrival, so a run depends on nothing but its seed. A virtual clock
// jumps to the next event, unless user code waits on something real: then it flows at real speed.
import { performance } from 'node:perf_hooks';
import { nextTick } from 'node:process';
import { clearTimeout } from 'node:timers';
import { Agenda, type Entry } from './agenda.js';
import { ownImmediate, ownTimeout } from './real-work.js';

/** The longest that turns keep the event loop from signals, I/O and progress lines. */
const YIELD_EVERY_MS = 20;
/** Nothing announces that a real timer has ended, so it is looked for this often. */
const CALLBACK_CHECK_MS = 2;
const LONGEST_WAIT_MS = 60_000;
const RESOLVED = Promise.resolve();

export type Appointment = Entry<() => void>;

export interface SchedulerOptions {
  readonly virtual: boolean;
  readonly startMs: number;
  /** Whether a real timer or real I/O may still call back. */
  readonly hasRealWork?: () => boolean;
}

interface Waiter {
  readonly isDone: () => boolean;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

export class Scheduler {
  readonly virtual: boolean;
  /** Those who wait for user code. Call `poke` after a change. */
  readonly holders = { promise: new Set<object>(), callbacks: new Set<object>() };
  readonly #agenda = new Agenda<() => void>();
  readonly #waiters = new Set<Waiter>();
  readonly #hasRealWork: () => boolean;
  #nowMs: number;
  /** While the clock flows: the real time that `#nowMs` stands for, and the time it must not pass. */
  #flow: { readonly sinceMs: number; readonly untilMs: number } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #stepping = false;
  #stopped = false;
  #yieldedAtMs = 0;
  #yieldedSinceTurn = false;
  #endTurn: (() => void) | undefined;

  constructor({ virtual, startMs, hasRealWork = () => false }: SchedulerOptions) {
    this.virtual = virtual;
    this.#nowMs = startMs;
    this.#hasRealWork = hasRealWork;
    if (!virtual) this.#flow = { sinceMs: performance.now(), untilMs: Infinity };
  }

  readonly now = (): number => Math.floor(this.#exactNow());

  at(atMs: number, action: () => void): Appointment {
    const appointment = this.#agenda.add(Math.ceil(atMs), action);
    this.poke();
    return appointment;
  }

  cancel(appointment: Appointment | undefined): void {
    this.#agenda.remove(appointment);
  }

  hasDueEvent(): boolean {
    return (this.#agenda.first()?.atMs ?? Infinity) <= this.now();
  }

  /**
   * Asks `isDone` between turns until it says yes or throws, or the scheduler stops.
   * A virtual clock moves only while someone waits here.
   */
  until(isDone: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#stopped) return resolve();
      this.#waiters.add({ isDone, resolve, reject });
      this.poke();
    });
  }

  /** Calls `action` when this turn ends, or when another claims the rest of it. */
  claimTurn(action: () => void): void {
    this.#finishTurn();
    this.#endTurn = action;
    this.poke();
  }

  /** Ends a wait, because what it waited for may have changed. */
  readonly poke = (): void => {
    if (this.#stepping || this.#stopped) return;
    this.#stepping = true;
    clearTimeout(this.#timer);
    if (this.virtual) {
      this.#nowMs = this.#exactNow();
      this.#flow = undefined;
    }
    this.#stepAfterMicrotasks();
  };

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    for (const waiter of this.#waiters) waiter.resolve();
    this.#waiters.clear();
  }

  #exactNow(): number {
    const flow = this.#flow;
    return flow ? Math.min(flow.untilMs, this.#nowMs + performance.now() - flow.sinceMs) : this.#nowMs;
  }

  /** A tick that a microtask asks for runs only when no microtask is left. */
  #stepAfterMicrotasks(): void {
    void RESOLVED.then(this.#stepOnNextTick);
  }

  readonly #stepOnNextTick = (): void => nextTick(this.#step);

  readonly #step = (): void => {
    this.#finishTurn();
    this.#settleWaiters();
    if (this.#stopped || (this.virtual && this.#waiters.size === 0)) {
      this.#stepping = false;
      return;
    }
    if (performance.now() - this.#yieldedAtMs >= YIELD_EVERY_MS) return this.#yield();
    const next = this.#agenda.first();
    if (next && next.atMs <= this.now()) return this.#runTurn(next);
    if (!next || !this.virtual) return this.#wait(next, LONGEST_WAIT_MS);

    const { promise, callbacks } = this.holders;
    // Work that needs only a pass of the event loop gets it before any time goes by.
    if (promise.size + callbacks.size > 0 && !this.#yieldedSinceTurn) return this.#yield();
    if (promise.size > 0) return this.#wait(next, LONGEST_WAIT_MS);
    if (callbacks.size > 0 && this.#hasRealWork()) return this.#wait(next, CALLBACK_CHECK_MS);
    this.#nowMs = next.atMs;
    this.#runTurn(next);
  };

  #runTurn(event: Appointment): void {
    this.#agenda.remove(event);
    this.#yieldedSinceTurn = false;
    try {
      event.value();
    } catch (error) {
      if (this.#waiters.size === 0) throw error;
      for (const waiter of this.#waiters) waiter.reject(error);
      this.#waiters.clear();
    } finally {
      this.#stepAfterMicrotasks();
    }
  }

  #finishTurn(): void {
    const action = this.#endTurn;
    this.#endTurn = undefined;
    action?.();
  }

  #settleWaiters(): void {
    for (const waiter of this.#waiters) {
      try {
        if (!waiter.isDone()) continue;
        waiter.resolve();
      } catch (error) {
        waiter.reject(error);
      }
      this.#waiters.delete(waiter);
    }
  }

  #yield(): void {
    ownImmediate(() => {
      this.#yieldedAtMs = performance.now();
      this.#yieldedSinceTurn = true;
      this.#step();
    });
  }

  #wait(next: Appointment | undefined, longestMs: number): void {
    const untilMs = next?.atMs ?? Infinity;
    this.#stepping = false;
    this.#timer = ownTimeout(this.poke, Math.min(longestMs, Math.ceil(untilMs - this.#exactNow())));
    if (this.virtual) this.#flow = { sinceMs: performance.now(), untilMs };
  }
}
