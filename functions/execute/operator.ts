import type { Relief } from '../bolt/fullness.js';
import type { TaskNotes } from '../log/notes.js';
import type { Pass } from './pass.js';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;
export const RETRY_RANGE_MS = [FIRST_RETRY_MS, LONGEST_RETRY_MS] as const;

/** One pass's dealings with what its task does by the clock: its timers, or its windows. */
export interface Round {
  /** After the pass's input. Not called if the bolt could not start, or can emit no more. */
  fire(pass: Pass): Promise<void>;
  /** After the pass, when even a call that ran out of time has its failure. */
  conclude(pass: Pass): Promise<Outlook>;
}

export interface Outlook {
  readonly notes: Pick<TaskNotes, 'timerTrouble' | 'windows'>;
  /** When the task should wake. */
  readonly dueMs: number;
  /** When a window will fire, which frees room. */
  readonly relief?: Relief;
  /** What its open windows take from the standing of its outbox. */
  readonly hold?: Hold;
}

export interface Hold {
  /** A drain must wait for it. */
  readonly open: boolean;
  readonly settled: number | undefined;
  readonly caughtUpAtMs: number;
}

/** When to look again at something that only time cures: the longer it has taken, the more seldom. */
export function nextLookMs(sinceMs: number, nowMs: number): number {
  return nowMs + Math.min(Math.max(FIRST_RETRY_MS, (nowMs - sinceMs) / 2), LONGEST_RETRY_MS);
}
