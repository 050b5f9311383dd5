// One place for a worker, as the main thread sees it. A worker that dies is replaced when next needed.
import type { Worker } from 'node:worker_threads';
import type { ErrorPhase } from '../../../functions/runtime/ports.js';
import type { Cloud } from '../cloud.js';
import type { PacingWatch } from '../time/pacing.js';
import { fromPortable } from './portable.js';
import { sharedRealMs, type News, type Order, type Report, type WorkerSetup } from './protocol.js';
import { startWorker } from './start-worker.js';

/** The main thread's end of a handler on a worker. */
export interface Tenant {
  hear(report: Report, readingMs: number): void;
  /** False if it was not in an invocation. */
  crash(phase: ErrorPhase, error: unknown): boolean;
}

export class Thread {
  readonly #cloud: Cloud;
  readonly #setup: WorkerSetup;
  readonly #leewayMs: number;
  readonly #pacing: PacingWatch | undefined;
  readonly #tenants = new Map<number, Tenant>();
  /** When each order that is not yet done was sent, oldest first. */
  #undoneMs: number[] = [];
  #worker: Worker | undefined;
  #loading = false;
  #admitted = 0;

  /** A virtual clock gets at most `leewayMs` ahead of an order, so a crowded thread times nobody out. */
  constructor(cloud: Cloud, setup: WorkerSetup, leewayMs: number, pacing?: PacingWatch) {
    this.#cloud = cloud;
    this.#setup = setup;
    this.#leewayMs = leewayMs;
    this.#pacing = pacing;
    this.#start(true);
  }

  /** Returns the number of the tenant's environment. */
  admit(tenant: Tenant): number {
    if (!this.#worker) this.#start(this.#setup.virtual);
    this.#tenants.set(this.#admitted, tenant);
    return this.#admitted++;
  }

  send(environment: number, order: Order, readingMs: number): void {
    if (!this.#tenants.has(environment)) return;
    if (order.type === 'discard') this.#tenants.delete(environment);
    this.#worker!.postMessage({ environment, order, readingMs, sentAtMs: sharedRealMs() });
    this.#undoneMs.push(this.#cloud.scheduler.now());
    this.#limitClock();
  }

  async stop(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    this.#tenants.clear();
    await worker?.terminate();
  }

  #start(pausesRun: boolean): void {
    const worker = (this.#worker = startWorker(this.#setup));
    let thrown: unknown;
    worker.on('message', (news: News[]) => {
      for (const each of news) this.#hear(each, worker);
      this.#limitClock();
    });
    worker.on('error', (error) => (thrown = error));
    worker.on('exit', (code) =>
      this.#lose(worker, 'engine', thrown ?? new Error(`A worker thread exited with code ${code}.`)),
    );
    // The scheduler keeps the process alive while anyone waits for the run.
    worker.unref();
    this.#loading = pausesRun;
    this.#limitClock();
  }

  #hear(news: News, worker: Worker): void {
    if (news.type === 'output') return void process[news.stream].write(news.bytes);
    if (worker !== this.#worker) return;
    switch (news.type) {
      case 'report':
        return this.#tenants.get(news.environment)?.hear(news.report, news.readingMs);
      case 'done':
        return void this.#undoneMs.shift();
      case 'warning':
        return this.#cloud.monitor.warn(news.message);
      case 'httpRequest':
        return this.#pacing?.requested();
      case 'skippedSleep':
        return this.#pacing?.skipped(news.component);
      case 'loaded':
        this.#loading = false;
        return;
      case 'unloadable':
        this.#lose(worker, 'prepare', fromPortable(news.error));
        return void worker.terminate();
    }
  }

  #lose(worker: Worker, phase: ErrorPhase, error: unknown): void {
    if (worker !== this.#worker) return;
    const tenants = [...this.#tenants.values()];
    // Replacing a worker that cannot even load would never end.
    const blamed = this.#loading ? 'prepare' : phase;
    this.#worker = undefined;
    this.#tenants.clear();
    this.#undoneMs = [];
    this.#loading = false;
    const told = tenants.filter((tenant) => tenant.crash(blamed, error));
    if (told.length === 0) this.#cloud.monitor.error({ component: '__worker', taskIndex: 0 }, blamed, error);
    this.#limitClock();
  }

  #limitClock(): void {
    const oldestMs = this.#setup.virtual ? this.#undoneMs[0] : undefined;
    const limitMs = this.#loading ? -Infinity : (oldestMs ?? Infinity) + this.#leewayMs;
    this.#cloud.scheduler.limit(this, limitMs);
  }
}
