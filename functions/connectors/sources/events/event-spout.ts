import type { SpoutOutputCollector } from '../../../../shared/model/collectors.js';
import type { Row } from '../../../../shared/model/tuple.js';
import { SourceSpout, type EventOutcome, type SourceRecord } from '../../../spout/events/source-spout.js';
import { allOrNothing } from './lambda-events.js';

/**
 * A spout for an event source of your own, which your CDK app connects to `component(id).function`.
 * An invocation ends only when each record is acked, dead-lettered or safely kept for a retry, and `respond`
 * hands the rest back. `open` and `close` run once per invocation. Message ids must name the same tuple in
 * every invocation.
 *
 * @example
 * class Mail extends EventSpout<{ subject: string }, SESMail> {
 *   declareOutputFields(declarer) { declarer.declare(['subject']); }
 *   split(event: SESEvent) { return event.Records.map(({ ses }) => ({ id: ses.mail.messageId, data: ses.mail })); }
 *   read({ id, data }, collector) { collector.emit({ subject: data.commonHeaders.subject }, id); }
 * }
 */
export abstract class EventSpout<O = Row, R = unknown> extends SourceSpout<O> {
  /** @internal */
  readonly trigger = { type: 'custom' } as const;

  /** The records of a Lambda event, in the source's order. If it throws, the invocation fails. */
  abstract override split(event: unknown): readonly SourceRecord<R>[];

  /** Emits a record's tuples. A `PermanentError` dead-letters the record; any other error sends it back. */
  abstract override read(record: SourceRecord<R>, collector: SpoutOutputCollector<O>): void | Promise<void>;

  /** The invocation's result. By default it fails if any record is unfinished, so the whole event repeats. */
  respond(outcome: EventOutcome<R>, _event: unknown): unknown {
    return allOrNothing(outcome);
  }
}
