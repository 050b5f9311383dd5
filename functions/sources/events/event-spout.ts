import type { SpoutOutputCollector } from '../../../shared/api/collectors.js';
import { Spout } from '../../../shared/api/components.js';
import type { Row } from '../../../shared/api/tuple.js';
import { TRAITS, type EventTrigger, type Traits } from '../../../shared/plan/traits.js';
import { triggerProblems } from './trigger-problems.js';

/** How soon a source that cannot be asked is taken to deliver a record, or to go on with its backlog. */
export const TRUSTED_DELIVERY_MS = 60_000;

/** One record of a Lambda event. */
export interface SourceRecord<R = unknown> {
  /** The same each time that the source delivers the record. */
  readonly id: string;
  readonly data: R;
  /** When it reached the source. By default, when it reached the spout. */
  readonly arrivedAtMs?: number;
  /** No later record of the event may finish unless this one does. Having a `shard` implies it. */
  readonly ordered?: boolean;
  /** For a source that numbers its records: the shard or partition, and a number above 0 that rises in it. */
  readonly shard?: string;
  readonly position?: bigint;
  /**
   * When an event goes back, what was finished is remembered under this key: the last `position`,
   * or else the last cursor that `read` yielded. Records that share a key are one sequence.
   */
  readonly resumeKey?: string;
}

export interface RecordCollector<O = Row> extends SpoutOutputCollector<O> {
  /** How many more tuples fit in the batch being filled; at least 1. */
  room(): number;
  /** Dead-letters input that cannot become a tuple. */
  reject(values: Row, reason: string): void;
}

/** What became of an event's records. Those not listed are acked, or safely kept for a retry. */
export interface EventOutcome<R = unknown> {
  /** The source must deliver these again. In the event's order. */
  readonly unfinished: readonly SourceRecord<R>[];
  /** These were dead-lettered, wholly or in part. `reason` is absent if a bolt gave up on them. */
  readonly rejected: readonly { readonly record: SourceRecord<R>; readonly reason?: string }[];
  readonly records: readonly SourceRecord<R>[];
}

export interface LagQuestion {
  readonly nowMs: number;
  /** The URL of the trigger's queue, or the ARN of its stream. Empty if it has neither. */
  readonly location: string;
  /** The best answer so far; 0 if there has been none. */
  readonly caughtUpAtMs: number;
  /** By shard: the position of the last record that the spout has answered for. */
  readonly shards: ReadonlyMap<string, bigint>;
}

/** Times up to which the source has nothing left. Leave out what cannot be known. */
export interface Lag {
  /** The spout has answered for every record that had arrived by then. */
  readonly settledUntilMs?: number;
  /** Every such record has reached the spout, which may still be at work on it. */
  readonly deliveredUntilMs?: number;
}

/**
 * A spout that Lambda invokes with batches from a source. An invocation ends only when each record is
 * acked, dead-lettered or safely kept for a retry, and `respond` hands the rest back. `open` and `close`
 * run once per invocation. Message ids must name the same tuple in every invocation.
 *
 * @example
 * class Mail extends EventSpout<{ subject: string }, SESMail> {
 *   readonly trigger = { type: 'custom' } as const;
 *   declareOutputFields(declarer) { declarer.declare(['subject']); }
 *   split(event: SESEvent) { return event.Records.map(({ ses }) => ({ id: ses.mail.messageId, data: ses.mail })); }
 *   read({ id, data }, collector) { collector.emit({ subject: data.commonHeaders.subject }, id); }
 * }
 */
export abstract class EventSpout<O = Row, R = unknown> extends Spout<O> {
  abstract readonly trigger: EventTrigger;

  /** The records of a Lambda event, in the source's order. If it throws, the invocation fails. */
  abstract split(event: unknown): readonly SourceRecord<R>[];

  /**
   * Emits a record's tuples. A `PermanentError` dead-letters the record; any other sends it back.
   * For a large record, be an async generator: emit up to `collector.room()` tuples, yield a cursor,
   * and so on. With a `resumeKey`, a later invocation is given the last cursor that was settled.
   */
  abstract read(
    record: SourceRecord<R>,
    collector: RecordCollector<O>,
    cursor: string | undefined,
  ): void | Promise<void> | AsyncIterable<string>;

  /** The invocation's result. By default it fails if any record is unfinished, so the whole event repeats. */
  respond({ unfinished, records }: EventOutcome<R>, _event: unknown): unknown {
    if (unfinished.length === 0) return undefined;
    throw new Error(
      `${unfinished.length} of ${records.length} records are not finished, so their batch must come again.`,
    );
  }

  /** Asked when a window or a timer downstream is due. By default, a source is trusted to deliver within a minute. */
  checkLag({ nowMs }: LagQuestion): Lag | Promise<Lag> {
    return { deliveredUntilMs: nowMs - TRUSTED_DELIVERY_MS };
  }

  /** Never called: the source does the polling. */
  nextTuple(): void {}

  /** @internal */
  [TRAITS](): Traits {
    const problems = triggerProblems(this.trigger);
    if (this.fail)
      problems.push('It has a fail method, but its failed tuples are replayed for it. Remove that.');
    return { trigger: this.trigger ?? { type: 'custom' }, globalIds: true, problems };
  }
}
