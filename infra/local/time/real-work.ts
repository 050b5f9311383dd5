// Whether anything outside the virtual clock may still call user code back.
import { createHook } from 'node:async_hooks';
import { setImmediate, setTimeout } from 'node:timers';

interface RealTimer {
  /** Node sets this once the timer has fired for the last time or was cleared. */
  readonly _destroyed: boolean;
  hasRef(): boolean;
}

/** Requests that end by themselves. */
const REQUEST = /Req|^ProcessWrap$|^ConnectWrap$|^(Simple)?(Write|Shutdown)Wrap$|^QueryWrap$/;
/** Connections, which may have been open before the run. */
const SOCKET = /^(TCPSocket|UDP)Wrap$/;
const LEAST_PRUNE_SIZE = 1024;

let creatingOwnTimer = false;

function own<T>(create: () => T): T {
  creatingOwnTimer = true;
  try {
    return create();
  } finally {
    creatingOwnTimer = false;
  }
}

/** Local mode's own timers, which no run takes for the user's. */
export function ownTimeout(action: () => void, ms: number): NodeJS.Timeout {
  return own(() => setTimeout(action, ms));
}

export function ownImmediate(action: () => void): void {
  own(() => setImmediate(action));
}

function countActive(kind: RegExp): number {
  return process.getActiveResourcesInfo().filter((name) => kind.test(name)).length;
}

/** Watching slows every promise in the process, so only a topology with rich bolts pays for it. */
export class RealWork {
  #timers: RealTimer[] = [];
  #pruneAtSize = LEAST_PRUNE_SIZE;
  readonly #socketsAtStart = countActive(SOCKET);
  readonly #hook = createHook({
    init: (_id, type, _trigger, resource) => {
      if (creatingOwnTimer || (type !== 'Timeout' && type !== 'Immediate')) return;
      if (this.#timers.length >= this.#pruneAtSize) this.#prune();
      this.#timers.push(resource as RealTimer);
    },
  }).enable();

  isAlive(): boolean {
    this.#prune();
    return (
      this.#timers.some((timer) => timer.hasRef()) ||
      countActive(REQUEST) > 0 ||
      countActive(SOCKET) > this.#socketsAtStart
    );
  }

  stop(): void {
    this.#hook.disable();
  }

  #prune(): void {
    this.#timers = this.#timers.filter((timer) => !timer._destroyed);
    this.#pruneAtSize = Math.max(LEAST_PRUNE_SIZE, 2 * this.#timers.length);
  }
}
