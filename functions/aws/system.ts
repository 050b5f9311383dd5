import { randomFillSync } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Clock, Random } from '../runtime/ports.js';

const POOL_WORDS = 256;

function nothing(): void {}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) => delay(Math.max(0, ms), undefined, { signal }).catch(nothing),
  userSleep: (ms) => delay(Math.max(0, ms)),
  // Real time passes whoever is waited for.
  awaitUser: () => nothing,
};

export function cryptoRandom(): Random {
  const pool = new Uint32Array(POOL_WORDS);
  let left = 0;
  return {
    next() {
      if (left === 0) left = randomFillSync(pool).length;
      return pool[--left] as number;
    },
  };
}
