// What the engine asks of a spout that Lambda invokes with events. Users see only the part that
// `EventSpout` declares again, so the rest can change with the engine.
import type { SpoutOutputCollector } from '../../../shared/model/collectors.js';
import { Spout } from '../../../shared/model/components.js';
import type { Row } from '../../../shared/model/tuple.js';
import { TRAITS, type EventTrigger, type Traits } from '../../../shared/plan/traits.js';
import { trustedUntilMs, type Lag, type LagQuestion } from './lag.js';
import { triggerProblems } from './trigger-problems.js';

/** One record of a Lambda event. */
export interface SourceRecord<R = unknown> {
  /** The same each time that the source delivers the record. */
  readonly id: string;
  readonly data: R;
  /** When it reached the source, so that timers wait for a backlog. By default, when it reached the spout. */
  readonly arrivedAtMs?: number;
  /** @internal For a record that does not say when it arrived: it may have been waiting in its shard since then. */
  readonly waitingFromMs?: number;
  /** @internal For such a record, and in a source with no order: when the source first handed it out. */
  readonly firstDeliveredAtMs?: number;
  /** @internal No later record of the event may finish unless this one does. Having a `shard` implies it. */
  readonly ordered?: boolean;
  /** @internal For a source that numbers its records: the shard or partition. */
  readonly shard?: string;
  /** @internal A number above 0 that rises in the shard. */
  readonly position?: bigint;
  /**
   * @internal When an event goes back, what was finished is remembered under this key: the last `position`,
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
  /** @internal */
  readonly records: readonly SourceRecord<R>[];
}

export abstract class SourceSpout<O = Row> extends Spout<O> {
  /** @internal */
  abstract readonly trigger: EventTrigger;
  /** @internal */
  protected hasDefaultBatchSize = false;

  /** @internal */
  abstract split(event: unknown): readonly SourceRecord[];

  /**
   * @internal For a large record, be an async generator: emit up to `collector.room()` tuples, yield a
   * cursor, and so on. With a `resumeKey`, a later invocation is given the last cursor that was settled.
   */
  abstract read(
    record: SourceRecord,
    collector: RecordCollector<O>,
    cursor: string | undefined,
  ): void | Promise<void> | AsyncIterable<string>;

  /** @internal */
  abstract respond(outcome: EventOutcome, event: unknown): unknown;

  /** @internal Asked when a window or a timer downstream is due. */
  checkLag(question: LagQuestion): Lag | Promise<Lag> {
    return { deliveredUntilMs: trustedUntilMs(question) };
  }

  /** Never called: the source does the polling. */
  nextTuple(): void {}

  /** @internal */
  [TRAITS](): Traits {
    const problems = triggerProblems(this.trigger);
    if (this.fail)
      problems.push('It has a fail method, but its failed tuples are replayed for it. Remove that.');
    return {
      trigger: this.trigger,
      hasDefaultBatchSize: this.hasDefaultBatchSize,
      globalIds: true,
      problems,
    };
  }
}
