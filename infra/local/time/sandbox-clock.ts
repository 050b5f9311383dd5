import { performance } from 'node:perf_hooks';
import type { Clock } from '../../../functions/runtime/ports.js';
import type { Holder } from './hold-up.js';
import { Holds, type HoldKind } from './holds.js';
import type { Scheduler } from './scheduler.js';

/** Asking for CPU time is a system call, and `now()` may be called for every tuple. */
const CPU_SAMPLE_MS = 0.5;

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

interface SandboxClockOptions {
  readonly componentId?: string;
  readonly skewMs?: number;
  /** With this, computing takes time: the real CPU time divided by that share. */
  readonly vcpus?: number;
}

/**
 * One execution environment's time. Computing or being stalled puts it ahead of the scheduler,
 * so whatever it does next happens that much later.
 */
export class SandboxClock implements Clock, Holder {
  readonly componentId: string;
  readonly #scheduler: Scheduler;
  readonly #skewMs: number;
  readonly #vcpus: number | undefined;
  readonly #holds = new Holds(() => this.#publishHolds());
  #busyUntilMs = -Infinity;
  #stalledMs = 0;
  #lastSample: { readonly cpuMs: number; readonly realMs: number } | undefined;
  #stopped = false;

  constructor(scheduler: Scheduler, { componentId = '', skewMs = 0, vcpus }: SandboxClockOptions = {}) {
    this.componentId = componentId;
    this.#scheduler = scheduler;
    this.#skewMs = skewMs;
    this.#vcpus = vcpus;
  }

  now(): number {
    return this.reading(this.trueNow());
  }

  /** How far this environment has got, on the scheduler's clock. */
  trueNow(): number {
    if (this.#lastSample && performance.now() - this.#lastSample.realMs >= CPU_SAMPLE_MS) this.#chargeCpu();
    return Math.max(this.#scheduler.now(), Math.floor(this.#busyUntilMs));
  }

  /** What this clock shows at a time of the scheduler's. */
  reading(trueMs: number): number {
    return trueMs + this.#skewMs - this.#stalledMs;
  }

  sleep(ms: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      if (this.#stopped) return;
      if (signal?.aborted) return resolve();
      const dueMs = this.now() + (ms > 0 ? ms : 0);
      const wake = (): void => {
        this.#scheduler.cancel(appointment);
        signal?.removeEventListener('abort', wake);
        if (!this.#stopped) resolve();
      };
      const ring = (): void => {
        // A stall moves the alarm.
        const atMs = dueMs - this.reading(0);
        if (atMs > this.#scheduler.now()) {
          appointment = this.#scheduler.at(atMs, ring);
          return;
        }
        this.beginTurn();
        wake();
      };
      let appointment = this.#scheduler.at(dueMs - this.reading(0), ring);
      signal?.addEventListener('abort', wake);
    });
  }

  userSleep(ms: number): Promise<void> {
    const release = this.#hold('sleeps');
    return this.sleep(ms).then(release);
  }

  awaitUser(kind: 'promise' | 'callbacks'): () => void {
    return this.#hold(kind);
  }

  /** The rest of this turn is this environment's work. */
  beginTurn(): void {
    if (this.#vcpus === undefined || this.#lastSample) return;
    this.#scheduler.claimTurn(() => {
      this.#chargeCpu();
      this.#lastSample = undefined;
    });
    this.#busyUntilMs = Math.max(this.#busyUntilMs, this.#scheduler.now());
    this.#lastSample = { cpuMs: cpuMs(), realMs: performance.now() };
  }

  /** Takes over the time that this environment has spent on another thread. */
  catchUp(readingMs: number): void {
    this.#busyUntilMs = Math.max(this.#busyUntilMs, readingMs - this.reading(0));
  }

  /** Loses time without noticing, as a paused process does. */
  stallUntil(trueMs: number): void {
    const fromMs = this.trueNow();
    this.#busyUntilMs = Math.max(fromMs, trueMs);
    this.#stalledMs += this.#busyUntilMs - fromMs;
  }

  /** Between invocations Lambda freezes the process, and nobody waits for it. */
  dropHolds(): void {
    this.#holds.drop();
  }

  stop(): void {
    this.#stopped = true;
    this.dropHolds();
  }

  #hold(kind: HoldKind): () => void {
    return this.#holds.take(kind, () => this.beginTurn());
  }

  #publishHolds(): void {
    this.#publish('promise', this.#holds.promise);
    this.#publish('callbacks', this.#holds.callbacks);
    this.#scheduler.poke();
  }

  #publish(kind: 'promise' | 'callbacks', holding: boolean): void {
    if (holding && !this.#stopped) this.#scheduler.holders[kind].add(this);
    else this.#scheduler.holders[kind].delete(this);
  }

  #chargeCpu(): void {
    const sample = { cpuMs: cpuMs(), realMs: performance.now() };
    this.#busyUntilMs += (sample.cpuMs - this.#lastSample!.cpuMs) / this.#vcpus!;
    this.#lastSample = sample;
  }
}
