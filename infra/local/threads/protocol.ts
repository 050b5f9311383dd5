// What the main thread and a worker say to each other. The mocks, the scheduler and the pollers stay on
// the main thread; a worker hosts handlers, each known by the number of its environment.
import type { Delivery } from '../../../functions/runtime/handler.js';
import type { Activity, ErrorPhase, TaskRef } from '../../../functions/runtime/ports.js';
import type { Config, LogLevel } from '../../../shared/model/context.js';
import type { Plan } from '../../../shared/plan/plan.js';
import type { Portable, Settled } from './portable.js';

export interface WorkerSetup {
  readonly entry: string;
  readonly conf: Config;
  readonly virtual: boolean;
  /** What `shapeOf` must give for the worker's own plan. */
  readonly shape: string;
}

/** What the threads must agree on for a tuple to reach its task. */
export function shapeOf({ components }: Plan): string {
  return JSON.stringify(components.map(({ id, tasks, streams, inputs }) => [id, tasks, streams, inputs]));
}

/** Milliseconds that mean the same on every thread. */
export function sharedRealMs(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000;
}

export type ServiceName = 'queues' | 'acker' | 'state' | 'blobs';

export type Order =
  | { readonly type: 'create'; readonly component: string; readonly seed: number }
  | { readonly type: 'handle'; readonly call: number; readonly delivery: Delivery }
  | { readonly type: 'shutdown'; readonly call: number }
  | { readonly type: 'answer'; readonly call: number; readonly settled: Settled }
  | { readonly type: 'discard' };

export interface ToWorker {
  readonly environment: number;
  readonly order: Order;
  /** What the environment's clock showed at the real time `sentAtMs`. */
  readonly readingMs: number;
  readonly sentAtMs: number;
}

export type Report =
  | {
      readonly type: 'request';
      readonly call: number;
      readonly service: ServiceName;
      readonly method: string;
      readonly args: readonly unknown[];
    }
  | { readonly type: 'sleep'; readonly call: number; readonly untilMs: number }
  | { readonly type: 'wake'; readonly call: number }
  | { readonly type: 'answer'; readonly call: number; readonly settled: Settled }
  /** Whether its user code waits on something outside the clock. */
  | { readonly type: 'waiting'; readonly onRealWork: boolean }
  | {
      readonly type: 'log';
      readonly task: TaskRef;
      readonly level: LogLevel;
      readonly message: string;
      readonly details: Portable;
    }
  | { readonly type: 'error'; readonly task: TaskRef; readonly phase: ErrorPhase; readonly error: Portable }
  | { readonly type: 'metric'; readonly task: TaskRef; readonly name: string; readonly value: number }
  | { readonly type: 'activity'; readonly task: TaskRef; readonly activity: Activity };

export type News =
  | {
      readonly type: 'report';
      readonly environment: number;
      readonly readingMs: number;
      readonly report: Report;
    }
  | { readonly type: 'output'; readonly stream: 'stdout' | 'stderr'; readonly bytes: Uint8Array }
  | { readonly type: 'warning'; readonly message: string }
  /** These two only on a virtual clock. A sleep on one thread may pace the requests of another. */
  | { readonly type: 'httpRequest' }
  | { readonly type: 'skippedSleep'; readonly component: string }
  | { readonly type: 'loaded' }
  | { readonly type: 'unloadable'; readonly error: Portable }
  /** One more order has been carried out, as far as it can be without an answer or real work. */
  | { readonly type: 'done' };
