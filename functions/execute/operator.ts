import type { Failure } from '../acker/failures.js';
import type { TaskNotes } from '../log/notes.js';
import type { EventTimeServices } from '../runtime/user-code.js';
import type { InboundTuple } from './inbound-tuple.js';
import type { Effects } from './input.js';
import type { Pass } from './pass.js';
import type { BoltTask } from './task.js';

/** What a kind of bolt does in one pass. Its methods are called in this order. */
export interface Operator {
  /** None of the bolt's code may run, not even `prepare`. */
  readonly isPaused?: boolean;
  /** Why it takes no input just now. */
  readonly refusal?: Failure;
  /** What it has refused should come again before any later input, which would only be refused too. */
  readonly holdsLine?: boolean;
  /** What the bolt gets as `context.eventTimers` and `context.watermark()`, if it has `eventTime`. */
  readonly eventTime?: EventTimeServices;
  /** After the bolt's `prepare`. If either throws, the pass's tuples fail unrun and nothing fires. */
  open?(): Promise<void>;
  process(tuple: InboundTuple): unknown;
  /** The method called for a tuple, a tick or a firing has returned or thrown, and nothing is undone yet. */
  end?(tuple: InboundTuple): void;
  /** Calls the bolt for what time has made due. A pass may have to leave this to a later one. */
  fire?(pass: Pass): Promise<void>;
  /** Set if it gathers tuples into batches. Runs the one that is not yet full. */
  readonly runBatch?: () => Promise<void>;
  /** When no tuple is open, and the bolt may still use its state. False if the pass must be dropped and run again. */
  close?(effects: Effects): boolean;
  /** Before a commit, when no tuple is open. Undefined if the pass must be dropped and run again. */
  conclude?(pass: Pass): Promise<OperatorResult | undefined>;
}

export interface OperatorResult {
  /** When the task should wake. */
  readonly dueMs: number;
  readonly notes?: Pick<TaskNotes, 'timerTrouble' | 'timersHeld' | 'windows' | 'eventTime'>;
  readonly relief?: Relief;
  /** Set if this pass's output is one batch with that of all the log entries after this one. */
  readonly batchAfter?: number;
  readonly unemitted?: Unemitted;
}

/** When something will free room in a full state. */
export interface Relief {
  /** Infinite if time alone will not. */
  readonly atMs: number;
  /** How long it may take before anything moves, even so. */
  readonly patienceMs?: number;
}

/** Output that is owed and not yet emitted. The progress that a task publishes must not pass it. */
export interface Unemitted {
  /** A drain must wait for it. */
  readonly open: boolean;
  readonly settled: number | undefined;
  readonly caughtUpAtMs: number;
  /** In event time: when the earliest window or timer that has yet to fire is due. */
  readonly dueMs?: number;
}

/** Gives each tuple to the bolt's `execute`. */
export class PlainOperator implements Operator {
  constructor(protected readonly task: BoltTask) {}

  process(tuple: InboundTuple): unknown {
    return this.task.execute(tuple);
  }
}
