import type { Invocation } from '../runtime/invocation.js';

/** Kept for committing or deferring, after the last flight's deadline. */
const CLOSING_MS = 5000;
/** Even an invocation shorter than the message timeout sends for this share of its time. */
const LEAST_SENDING_SHARE = 1 / 32;

export interface Timetable {
  /** A message timeout before the end, so that nothing is in flight by then. */
  readonly lastSendMs: number;
  /** No flight lasts past this. */
  readonly endMs: number;
}

/** For a spout's invocation that begins now. */
export function timetableOf(invocation: Invocation): Timetable {
  const nowMs = invocation.now();
  const endMs = invocation.deadlineMs - CLOSING_MS;
  const { messageTimeoutMs } = invocation.plan.settings;
  const lastSendMs = Math.max(endMs - messageTimeoutMs, nowMs + (endMs - nowMs) * LEAST_SENDING_SHARE);
  return { lastSendMs, endMs };
}
