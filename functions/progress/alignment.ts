// Watermark alignment. An event-time window frees its room only when every origin has got past its end. So
// an origin that is past it already is refused well before the limit, and the rest is kept for the others.
import type { EventClock } from '../../shared/windows/event-clock.js';
import type { Provenance } from '../../shared/wire/provenance.js';
import type { Held } from '../log/watermark-notes.js';

/** How much of the state's limit may be in use for a tuple to get in. */
export const SHARES = {
  /** Its origin has sent enough to fire the earliest window. */
  ahead: 0.7,
  /** It is ahead, but another input is further still, or waiting has fired nothing for a message timeout. */
  trailing: 0.85,
  /** Nothing fires, and of the origins that are ahead here it is the last. Another task may be waiting for it. */
  last: 0.925,
  /** It seems ahead, yet the watermark waits for its origin, which may have cut its batches anew after a crash. */
  awaited: 1,
  /** The earliest window needs it. Above `last`, this leaves a quarter for open windows and a batch to end them. */
  needed: 1.25,
} as const;

export interface Applicant {
  readonly input: string;
  readonly batch: Pick<Provenance, 'origin' | 'after'>;
  readonly atMs: number;
}

/** `stall` is set if nothing has fired for a message timeout. */
export function shareOf(
  clock: EventClock,
  { input, batch, atMs }: Applicant,
  dueMs: number,
  stall: Held | undefined,
  hasSiblings: boolean,
): number {
  if (!clock.isAhead(input, batch, atMs, dueMs)) return SHARES.needed;
  if (!stall) return clock.trails(input) ? SHARES.trailing : SHARES.ahead;
  if (stall.origin === batch.origin) return SHARES.awaited;
  return hasSiblings && clock.isLastPast(input, batch.origin, dueMs) ? SHARES.last : SHARES.trailing;
}
