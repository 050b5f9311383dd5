// Work that Node does not list among its active resources, or lists without saying who started it.
// One watch serves every run in the thread, because each hook slows every promise.
import { createHook } from 'node:async_hooks';
import type { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { performance } from 'node:perf_hooks';
import { Transform } from 'node:stream';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import zlib from 'node:zlib';
import { isCreatingOwnTimer } from './own-timers.js';

type Write = (this: Transform, ...args: unknown[]) => unknown;

const CRYPTO_JOB = /^(?!HTTP)[A-Z\d]+REQUEST$/;
const COLLECT_EVERY_MS = 1000;
const ZLIB_PROTOTYPES = Object.values<unknown>(zlib).flatMap((value) =>
  typeof value === 'function' && value.prototype instanceof Transform ? [value.prototype] : [],
);

/** By async id, stream or child process. */
const works = new Map<unknown, { readonly serial: number; readonly isBusy: () => boolean }>();
let started = 0;
let watchers = 0;
let collectAtMs = 0;

function note(key: unknown, isBusy: () => boolean): void {
  works.set(key, { serial: started++, isBusy });
}

/** Hooks show a synchronous crypto job just like one in the thread pool, but only the latter survives a collection. */
function noteCryptoJob(id: number, job: WeakRef<object>): void {
  collectAtMs = 0;
  note(id, () => {
    if (performance.now() >= collectAtMs) {
      setFlagsFromString('--expose-gc');
      runInNewContext('gc()');
      collectAtMs = performance.now() + COLLECT_EVERY_MS;
    }
    return job.deref() !== undefined;
  });
}

/** Hooks do not tell an idle zlib stream from a busy one, so this stands in for its `write` or `end`. */
function notingWrites(method: 'write' | 'end'): Write {
  return function (...args) {
    const callback = args.find((arg) => typeof arg === 'function') as ((error: unknown) => void) | undefined;
    const [chunk, encoding] = args.filter((arg) => typeof arg !== 'function');
    let writing = true;
    const written = (error: unknown): void => {
      writing = false;
      callback?.(error);
    };
    const result = (Transform.prototype[method] as Write).call(this, chunk, encoding, written);
    if (!works.has(this)) this.once('close', () => works.delete(this));
    // Writes end in order, so the last one stands for all. After `end`, a reader still has output to come.
    note(this, () => !this.destroyed && (writing || (this.writableEnded && this.readableFlowing !== null)));
    return result;
  };
}

/** Node lists a child while it runs, but its output may go on arriving after that. */
function noteChild(message: unknown): void {
  const child = (message as { process: ChildProcess }).process;
  child.once('exit', () => note(child, () => true)).once('close', () => works.delete(child));
}

const hook = createHook({
  init(id, type, _trigger, resource) {
    if (type === 'PROMISE' || isCreatingOwnTimer()) return;
    if (type === 'Timeout' || type === 'Immediate') note(id, () => (resource as NodeJS.Timeout).hasRef());
    else if (CRYPTO_JOB.test(type)) noteCryptoJob(id, new WeakRef(resource));
  },
  destroy: (id) => void works.delete(id),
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
    for (const each of ZLIB_PROTOTYPES)
      Object.assign(each, { write: notingWrites('write'), end: notingWrites('end') });
  }
  return {
    isBusy: () => [...works.values()].some(({ serial, isBusy }) => serial >= since && isBusy()),
    stop() {
      if (--watchers > 0) return;
      hook.disable();
      unsubscribe('child_process', noteChild);
      for (const each of ZLIB_PROTOTYPES)
        for (const method of ['write', 'end']) Reflect.deleteProperty(each, method);
      works.clear();
    },
  };
}
