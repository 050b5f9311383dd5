// Work that Node does not list among its active resources, or lists without saying who started it.
// One watch serves every run in the thread, because each hook slows every promise.
import { createHook } from 'node:async_hooks';
import type { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { isCreatingOwnTimer } from './own-timers.js';

/** Idle work will not call back as things stand, but may be taken up again. */
type Status = 'busy' | 'idle' | 'over';

interface Timer {
  /** Node sets this once the timer has fired for the last time or was cleared. */
  readonly _destroyed: boolean;
  hasRef(): boolean;
}

/** Its stream hangs on it under a private symbol. */
interface ZlibHandle extends Record<symbol, { readonly destroyed?: boolean } | undefined> {
  /** The chunk that is in the thread pool. */
  readonly buffer?: unknown;
}

interface CryptoJob {
  /** A synchronous job gets none. */
  ondone?: (...results: unknown[]) => unknown;
}

const LEAST_PRUNE_SIZE = 1024;

let works: { readonly serial: number; readonly status: () => Status }[] = [];
let started = 0;
let pruneAtSize = LEAST_PRUNE_SIZE;
let watchers = 0;

function prune(): void {
  works = works.filter(({ status }) => status() !== 'over');
  pruneAtSize = Math.max(LEAST_PRUNE_SIZE, 2 * works.length);
}

function note(status: () => Status): void {
  if (works.length >= pruneAtSize) prune();
  works.push({ serial: started++, status });
}

/** Busy until the result is called. */
function noteBusy(): () => void {
  let status: Status = 'busy';
  note(() => status);
  return () => (status = 'over');
}

function noteTimer(timer: Timer): void {
  note(() => (timer._destroyed ? 'over' : timer.hasRef() ? 'busy' : 'idle'));
}

function noteZlib(weak: WeakRef<ZlibHandle>): void {
  note(() => {
    const handle = weak.deref();
    if (!handle || Object.getOwnPropertySymbols(handle).some((key) => handle[key]?.destroyed)) return 'over';
    return handle.buffer ? 'busy' : 'idle';
  });
}

/** A job gets its callback just after it is made, and cannot end before the microtasks have run. */
function noteCryptoJob(job: CryptoJob): void {
  queueMicrotask(() => {
    const { ondone } = job;
    if (!ondone) return;
    const end = noteBusy();
    job.ondone = (...results) => {
      end();
      return ondone.apply(job, results);
    };
  });
}

/** Node lists a child while it runs, but its output may go on arriving after that. */
function noteChild(message: unknown): void {
  const child = (message as { process: ChildProcess }).process;
  child.once('exit', () => child.once('close', noteBusy()));
}

const hook = createHook({
  init(_id, type, _trigger, resource) {
    if (type === 'PROMISE' || isCreatingOwnTimer()) return;
    if (type === 'Timeout' || type === 'Immediate') noteTimer(resource as Timer);
    else if (type === 'ZLIB') noteZlib(new WeakRef(resource as ZlibHandle));
    else if (type.endsWith('REQUEST')) noteCryptoJob(resource);
  },
});

export interface WorkWatch {
  /** Whether anything that was started since the watch began may still call back. */
  isBusy(): boolean;
  /** Call once. */
  stop(): void;
}

export function watchStartedWork(): WorkWatch {
  const since = started;
  if (watchers++ === 0) {
    hook.enable();
    subscribe('child_process', noteChild);
  }
  return {
    isBusy() {
      prune();
      return works.some(({ serial, status }) => serial >= since && status() === 'busy');
    },
    stop() {
      if (--watchers > 0) return;
      hook.disable();
      unsubscribe('child_process', noteChild);
      works = [];
    },
  };
}
