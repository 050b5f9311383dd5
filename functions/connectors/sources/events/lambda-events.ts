// What the events and responses of Lambda's mappings have in common.
import type { SQSBatchResponse, SQSRecord } from 'aws-lambda';
import type { EventOutcome, SourceRecord } from '../../../spout/events/source-spout.js';

/** Throws for an event of any other shape, so that it is never answered as if it had been empty. */
export function recordsOf<R>(event: unknown, eventSource: string): readonly R[] {
  const records = (event as { Records?: unknown } | null | undefined)?.Records;
  const isOurs = (record: { eventSource?: string } | null): boolean => record?.eventSource === eventSource;
  if (Array.isArray(records) && records.every(isOurs)) return records as R[];
  throw new Error(`This spout takes events from ${eventSource}, and was given something else.`);
}

export function itemFailures(identifiers: readonly string[]): SQSBatchResponse {
  return { batchItemFailures: [...new Set(identifiers)].map((itemIdentifier) => ({ itemIdentifier })) };
}

/** The response to a source that can only deliver a batch again whole. */
export function allOrNothing({ unfinished, records }: EventOutcome): void {
  if (unfinished.length === 0) return;
  throw new Error(
    `${unfinished.length} of ${records.length} records are not finished, so their batch must come again.`,
  );
}

export function timesOf({
  attributes,
}: Pick<SQSRecord, 'attributes'>): Pick<SourceRecord, 'arrivedAtMs' | 'firstDeliveredAtMs'> {
  return {
    arrivedAtMs: Number(attributes.SentTimestamp),
    firstDeliveredAtMs: Number(attributes.ApproximateFirstReceiveTimestamp),
  };
}
