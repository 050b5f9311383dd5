import type { MSKEvent, MSKRecord } from 'aws-lambda';
import type { Resource } from '../../../../shared/model/resource.js';
import type { Row } from '../../../../shared/model/tuple.js';
import type { EventTrigger } from '../../../../shared/plan/traits.js';
import type { EventOutcome, RecordCollector, SourceRecord } from '../../../spout/events/source-spout.js';
import { DecodingSpout, type DecodingOptions, type Undecoded } from './decoding-spout.js';
import { allOrNothing } from './lambda-events.js';
import { checked, nameOf, STREAM_OPTIONS, streamingOf, type StreamOptions } from './options.js';

export interface KafkaMetadata {
  /** The record's value, for what is not text. Undefined for a tombstone. */
  readonly bytes?: Uint8Array;
  readonly key?: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly timestampMs: number;
}

type KafkaSpoutOptions<T = Row> = DecodingOptions<T, string, KafkaMetadata> &
  StreamOptions & {
    readonly cluster: Resource;
    readonly topic: string;
    /** By default, Lambda makes one up. */
    readonly consumerGroupId?: string;
  };

type Message = Undecoded<KafkaMetadata>;

function toRecord(message: MSKRecord, firstOffset: number): SourceRecord<Message> {
  const { topic, partition, offset, timestamp: timestampMs } = message;
  const [keyBytes, bytes] = [message.key, message.value].map((each: unknown) =>
    typeof each === 'string' ? Buffer.from(each, 'base64') : undefined,
  );
  const headers = Object.fromEntries(
    (message.headers ?? [])
      .flatMap(Object.entries<number[]>)
      .map(([name, value]) => [name, Buffer.from(value ?? []).toString()]),
  );
  const metadata = { bytes, key: keyBytes?.toString(), headers, topic, partition, offset, timestampMs };
  const shard = `${topic}-${partition}`;
  return {
    id: `${shard}:${offset}`,
    data: { body: bytes ?? '', metadata },
    arrivedAtMs: timestampMs > 0 ? timestampMs : undefined,
    shard,
    // As in a commit, it is the next offset. So a mark of 0 has settled nothing.
    position: BigInt(offset) + 1n,
    // With no provisioned pollers, a batch can only come again whole, and it starts where it did before.
    resumeKey: `${shard}:${firstOffset}`,
  };
}

/**
 * Emits the records of a Kafka topic, on MSK or self-managed, each partition's in order. It needs no
 * provisioned pollers. A tombstone is skipped, unless there is a `decode`, which gets it as empty text.
 *
 * @example
 * new KafkaSpout({ cluster: resource('kafka'), topic: 'clicks', schema: Click });
 */
export class KafkaSpout<T = Row> extends DecodingSpout<T, string, KafkaMetadata> {
  /** @internal */
  readonly trigger: Extract<EventTrigger, { type: 'kafka' }>;
  readonly #readsTombstones: boolean;

  constructor(options: KafkaSpoutOptions<T>) {
    super(checked(options, [...STREAM_OPTIONS, 'cluster', 'topic', 'consumerGroupId']));
    const { cluster, topic, consumerGroupId } = options;
    const group = consumerGroupId === undefined ? {} : { consumerGroupId };
    this.trigger = {
      type: 'kafka',
      resource: nameOf('cluster', cluster),
      topic,
      ...group,
      ...streamingOf(options),
    };
    this.#readsTombstones = options.decode !== undefined;
  }

  /** @internal */
  split(event: unknown): SourceRecord<Message>[] {
    const partitions = (event as Partial<MSKEvent> | null | undefined)?.records;
    if (!(partitions instanceof Object))
      throw new Error('This spout takes events from Kafka, and was given something else.');
    return Object.values(partitions).flatMap((messages) =>
      messages.map((each) => toRecord(each, messages[0]!.offset)),
    );
  }

  /** @internal */
  override async read(record: SourceRecord<Message>, collector: RecordCollector<T>): Promise<void> {
    if (record.data.metadata.bytes || this.#readsTombstones) await super.read(record, collector);
  }

  /** @internal */
  respond(outcome: EventOutcome): void {
    allOrNothing(outcome);
  }
}
