import type { Handler } from '../../../functions/runtime/handler.js';
import type { ErrorPhase, TaskRef } from '../../../functions/runtime/ports.js';

/** What a sandbox offers to a handler whose code runs on another thread. */
export interface Host {
  /** The task that it was made for. */
  readonly task: TaskRef;
  /** The handler has computed until its clock showed this. */
  reached(readingMs: number): void;
  /** Its thread is gone. False if no invocation was there to be blamed. */
  crash(phase: ErrorPhase, error: unknown): boolean;
}

export interface Guest extends Handler {
  moveIn(host: Host): void;
  /** The sandbox has been killed. */
  moveOut(): void;
}

export function isGuest(handler: Handler | undefined): handler is Guest {
  return handler !== undefined && 'moveIn' in handler;
}
