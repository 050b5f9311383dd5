import type { KinesisStreamRecord } from 'aws-lambda';
import type { Resource } from '../../../shared/api/resource.js';
import type { Row } from '../../../shared/api/tuple.js';
import type { EventTrigger } from '../../../shared/plan/traits.js';
import { DecodingSpout, type DecodingOptions, type Payload } from './decoding-spout.js';
import type { EventOutcome, Lag, LagQuestion, SourceRecord } from './event-spout.js';
import { itemFailures, recordsOf } from './lambda-events.js';
import { checked, nameOf, STREAM_OPTIONS, streamingOf, type StreamOptions } from './options.js';

export interface KinesisMetadata {
  /** The record's data, for what is not text. */
  readonly bytes: Uint8Array;
  readonly partitionKey: string;
  readonly shardId: string;
  readonly sequenceNumber: string;
  readonly arrivedAtMs: number;
}

export type KinesisSpoutOptions<T = Row> = DecodingOptions<T, string, KinesisMetadata> &
  StreamOptions & { readonly stream: Resource };

function toRecord({ eventID, kinesis }: KinesisStreamRecord): SourceRecord<Payload<KinesisMetadata>> {
  const { partitionKey, sequenceNumber } = kinesis;
  const bytes = Buffer.from(kinesis.data, 'base64');
  const shardId = eventID.slice(0, eventID.lastIndexOf(':'));
  const arrivedAtMs = Math.round(kinesis.approximateArrivalTimestamp * 1000);
  return {
    id: eventID,
    data: { body: bytes, metadata: { bytes, partitionKey, shardId, sequenceNumber, arrivedAtMs } },
    arrivedAtMs,
    shard: shardId,
    position: BigInt(sequenceNumber),
  };
}

/**
 * Emits the records of a Kinesis stream, each shard's in order. A failed tuple is retried apart from
 * the stream, so it blocks no shard, and is dead-lettered if it keeps failing.
 *
 * @example
 * new KinesisSpout({ stream: resource('usage'), schema: Usage, messageId: (usage) => usage.eventId });
 */
export class KinesisSpout<T = Row> extends DecodingSpout<T, string, KinesisMetadata> {
  readonly trigger: Extract<EventTrigger, { type: 'kinesis' | 'dynamodb-stream' }>;

  constructor(options: KinesisSpoutOptions<T>) {
    super(checked(options, [...STREAM_OPTIONS, 'stream']));
    this.trigger = { type: 'kinesis', resource: nameOf('stream', options.stream), ...streamingOf(options) };
  }

  split(event: unknown): SourceRecord<Payload<KinesisMetadata>>[] {
    return recordsOf<KinesisStreamRecord>(event, 'aws:kinesis').map(toRecord);
  }

  /** Lambda delivers again everything from the record named. */
  override respond({ unfinished }: EventOutcome<Payload<KinesisMetadata>>): unknown {
    return itemFailures(unfinished.slice(0, 1).map(({ data }) => data.metadata.sequenceNumber));
  }

  override async checkLag(question: LagQuestion): Promise<Lag> {
    const { lagOfStream } = await import('./aws-kinesis-lag.js');
    return lagOfStream(question, this.trigger.startingPosition);
  }
}
