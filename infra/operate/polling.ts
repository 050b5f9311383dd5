import { setTimeout as delay } from 'node:timers/promises';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

/** Looks at least once, with growing pauses, until `look` finds nothing. At `untilMs`, resolves to what it found last. */
export async function waitOut<T>(
  untilMs: number,
  look: () => Promise<T | undefined>,
): Promise<T | undefined> {
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    const found = await look();
    if (found === undefined || Date.now() >= untilMs) return found;
    await delay(pauseMs);
  }
}
