// What can happen to one tuple. A local run hands these events to its tap, and `topology.debug` writes them to the log.
import type { Row } from '../../shared/model/tuple.js';

/** `refused` means that a bolt was busy, and `repeat` that the tuple had had its effect there already. */
export type Outcome = 'acked' | 'failed' | 'refused' | 'repeat' | 'dead-lettered';

export function isFailure(outcome: Outcome | undefined): boolean {
  return outcome === 'failed' || outcome === 'dead-lettered';
}

export interface TracedTuple {
  readonly id: string;
  readonly record: Readonly<Row>;
  readonly source: { readonly component: string; readonly stream: string };
}

export interface TupleEvent {
  /** A tuple is handled by a bolt, stepped by the steps of a stream, and settled by the task that answers for it. */
  readonly kind: 'emitted' | 'handled' | 'stepped' | 'settled';
  readonly tuple: TracedTuple;
  /** The ids of its anchors. */
  readonly parents?: readonly string[];
  /** Its other ids: each copy that an `all` or custom grouping makes has its own. */
  readonly copies?: readonly string[];
  readonly messageId?: unknown;
  readonly outcome?: Outcome;
  readonly reason?: string;
  readonly thrown?: unknown;
  /** Each is a root's id and an index in its batch. They tie a failure to the sender's tuple, whatever lies between. */
  readonly anchors?: readonly string[];
}

/** A value that cannot be decoded may be why the tuple failed, and must not fail whoever tells of that. */
export function valuesOf(tuple: TracedTuple): Readonly<Row> {
  try {
    return tuple.record;
  } catch (error) {
    return { unreadable: (error as Error).message };
  }
}

/** Whether the event's log line has the tuple's values and message id. A trace can begin only at such a line. */
export function logsValues({ kind, outcome }: Pick<TupleEvent, 'kind' | 'outcome'>): boolean {
  return kind === 'emitted' || outcome === 'dead-lettered';
}

export const TUPLE_EVENT_VERSION = 1;

/** An event as a log line holds it, beside the tuple's values. The keys are stored format. */
export interface LoggedTupleEvent extends Pick<
  TupleEvent,
  'kind' | 'parents' | 'copies' | 'outcome' | 'reason'
> {
  readonly v: number;
  readonly id: string;
  readonly stream: string;
  readonly messageId?: unknown;
  /** The logs are searched for this, since a message id may be any value. */
  readonly messageHash?: string;
}
