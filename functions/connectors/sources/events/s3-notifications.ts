import type { S3Event, S3EventRecord, SQSRecord } from 'aws-lambda';
import { parseObject } from '../../../../shared/base/json.js';
import type { SourceRecord } from '../../../spout/events/source-spout.js';
import { recordsOf, timesOf } from './lambda-events.js';

/** What S3 says of a new object. */
export type S3Notification = {
  readonly bucket: string;
  readonly key: string;
  readonly sizeBytes: number;
  readonly etag: string;
  readonly eventName: string;
  readonly timeMs: number;
};

export const NOTIFICATION_FIELDS = ['bucket', 'key', 'sizeBytes', 'etag', 'eventName', 'timeMs'] as const;

export interface Notice {
  /** Of the SQS message that brought it. */
  readonly messageId: string;
  /** The message's body, if that is not a notification. */
  readonly object: S3Notification | string;
}

function toRecord({ s3, eventName, eventTime }: S3EventRecord, messageId: string): SourceRecord<Notice> {
  const { size: sizeBytes, eTag: etag, sequencer } = s3.object;
  const bucket = s3.bucket.name;
  // Keys come form-encoded.
  const key = decodeURIComponent(s3.object.key.replaceAll('+', ' '));
  const id = `s3://${bucket}/${key}@${sequencer}`;
  const object = { bucket, key, sizeBytes, etag, eventName, timeMs: Date.parse(eventTime) };
  return { id, data: { messageId, object } };
}

function recordsIn({ messageId, body }: SQSRecord): SourceRecord<Notice>[] {
  const event = parseObject<S3Event & { Event: string }>(body);
  // S3 sends this when notifications are set up.
  if (event?.Event === 's3:TestEvent') return [];
  try {
    const created = event!.Records!.filter(({ eventName }) => eventName.startsWith('ObjectCreated:'));
    return created.map((record) => toRecord(record, messageId));
  } catch {
    return [{ id: messageId, data: { messageId, object: body } }];
  }
}

export function noticesIn(event: unknown): SourceRecord<Notice>[] {
  return recordsOf<SQSRecord>(event, 'aws:sqs').flatMap((message) =>
    recordsIn(message).map((record) => ({
      ...record,
      ...timesOf(message),
    })),
  );
}
