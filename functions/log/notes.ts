// The engine's small facts about a task. Each log entry holds them whole, as JSON, so their keys are stored format.
import type { StoredInput } from '../../shared/windows/event-clock.js';

export interface TaskNotes {
  readonly alarm?: WakeUp;
  /** The outbox's window of tuples in flight. It has nothing to do with `windows`. */
  readonly window?: BackpressureState;
  readonly flights?: readonly OutboxBatch[];
  /** For each parcel that has begun to leave, how many of its tuples have. */
  readonly departed?: readonly (readonly [parcelId: string, count: number])[];
  /** Since when `onTimer` has been throwing, and how often. */
  readonly timerTrouble?: { readonly sinceMs: number; readonly attempts: number };
  /** Since when input has been refused for lack of room, and none has been freed. */
  readonly fullSinceMs?: number;
  readonly windows?: WindowNotes;
  readonly source?: SourceNotes;
}

/** How far a scheduled spout has read its source. */
export interface SourceNotes {
  /** How many tuples it has emitted, up to its committed state. */
  readonly position: number;
  readonly dry: boolean;
  /** How many runs since the last that found data, as long as it keeps looking between schedules. */
  readonly dryRuns?: number;
  /** How many runs in a row have ended in an error. */
  readonly errors: number;
  readonly caughtUpAtMs: number;
}

export interface WakeUp {
  /** The log entry that set it. */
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
}

/** Part of an outbox's parcel, on its way. */
export interface OutboxBatch extends PendingBatch, Load {
  readonly parcelId: string;
  readonly from: number;
}

/** A key whose next window has failed. */
export interface FiringRetry {
  readonly name: string;
  readonly sinceMs: number;
  readonly attempts: number;
  readonly retryAtMs: number;
}

/** What a windowed task knows besides the contents of its windows. A step changes its own copy. */
export interface WindowNotes {
  readonly v: number;
  readonly definition: string;
  /** How many tuples it has taken in. */
  arrivals: number;
  /** Windows that are due by this millisecond fire, and a tuple no later than it is late. */
  closedMs?: number;
  inputs?: readonly StoredInput[];
  firstHeardAtMs?: number;
  /** When the marks were last read. */
  lookedAtMs?: number;
  /** Of the tuples that are kept only for `getExpired`. They do not count towards the state's limit. */
  expiredBytes?: number;
  /** Since when a window has been kept from firing, and by which origin as of the last look. */
  held?: { readonly sinceMs: number; readonly origin?: string; readonly warned?: true };
  /** Since when, and after which log entry, due windows have been left for a later step. */
  behind?: { readonly sinceMs: number; readonly after: number };
  troubles?: readonly FiringRetry[];
  flushing?: true;
}
