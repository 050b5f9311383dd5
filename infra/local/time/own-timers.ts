// Local mode's own timers, which no run takes for the user's.
import { nextTick } from 'node:process';
import { setImmediate, setTimeout } from 'node:timers';

const RESOLVED = Promise.resolve();
let creating = false;

function own<T>(create: () => T): T {
  creating = true;
  try {
    return create();
  } finally {
    creating = false;
  }
}

export function isCreatingOwnTimer(): boolean {
  return creating;
}

export function ownTimeout(action: () => void, ms: number): NodeJS.Timeout {
  return own(() => setTimeout(action, ms));
}

export function ownImmediate(action: () => void): void {
  own(() => setImmediate(action));
}

/** A tick that a microtask asks for runs only when no microtask is left. */
export function afterMicrotasks(action: () => void): void {
  void RESOLVED.then(() => nextTick(action));
}
