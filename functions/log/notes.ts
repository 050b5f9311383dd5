// The engine's small facts about a task. Each log entry holds them whole, as JSON, so their keys are stored format.
import type { EventTimeNotes } from './event-time-notes.js';
import type { SourceNotes } from './source-notes.js';
import type { Held } from './watermark-notes.js';
import type { WindowNotes } from './window-notes.js';

export interface TaskNotes {
  readonly alarm?: WakeUp;
  /** The outbox's window of tuples in flight. It has nothing to do with `windows`. */
  readonly window?: BackpressureState;
  readonly flights?: readonly OutboxBatch[];
  /** For each parcel that has begun to leave, how many of its tuples have. */
  readonly departed?: readonly (readonly [parcelId: string, count: number])[];
  /** When the oldest of its output that is still being retried first failed. It is kept for the live view alone. */
  readonly retryingSinceMs?: number;
  /** Since when `onTimer` has been throwing, how often, and until when it has asked not to be called. */
  readonly timerTrouble?: {
    readonly sinceMs: number;
    readonly attempts: number;
    readonly pausedUntilMs?: number;
  };
  /** Set while a timer is due by the clock and waits for an origin. It is kept for the live view alone. */
  readonly timersHeld?: Held;
  /** Since when input has been refused for lack of room, and none has been freed. */
  readonly fullSinceMs?: number;
  readonly buffered?: BufferNotes;
  readonly stateVersions?: StateVersions;
  readonly windows?: WindowNotes;
  readonly eventTime?: EventTimeNotes;
  readonly source?: SourceNotes;
}

/** Each holds from its bucket to the next one's, and the newest comes first: see `state-versions.ts`. */
export type StateVersions = readonly (readonly [firstBucket: number, version: number])[];

/** Input that a bolt may be keeping until the clock calls it. Each time is when the oldest reached its source. */
export interface BufferNotes {
  /** What has come since the last tick. */
  readonly tick?: number;
  readonly timers: readonly TimerWait[];
}

/** It lasts until no timer that is due by `dueMs` is left. */
export interface TimerWait {
  readonly dueMs: number;
  readonly bornAtMs?: number;
}

export interface WakeUp {
  /** The log entry that set it, or for one that was sent before its entry, a random number past all entries'. */
  readonly id: number;
  readonly kind: 'wake' | 'poll';
  readonly dueMs: number;
  /** A later wake-up that this has displaced. It is still on its way, and counts again once this has come. */
  readonly later?: WakeUp;
}

/** Stored in the sender's log, so that the next invocation goes on from it. */
export interface BackpressureState {
  readonly size: number;
  /** Rises with each batch of fresh tuples that nearly all fail, and falls with the others. */
  readonly strikes: number;
  readonly nextProbeMs: number;
}

export interface Load {
  /** The tuples in flight when this batch left, its own included. */
  readonly load: number;
  /** None of its tuples had been tried before. */
  readonly fresh: boolean;
}

export interface PendingBatch {
  readonly rootId: string;
  readonly count: number;
  readonly sentAtMs: number;
  readonly deadlineMs: number;
  /** A spout's invocation is running the bolts below for it. Until that ends, it may have no root and may be unsent. */
  readonly isInline?: boolean;
}

/** Part of an outbox's parcel, on its way. */
export interface OutboxBatch extends PendingBatch, Load {
  readonly parcelId: string;
  readonly from: number;
}
