// What a ready-made component tells the plan about itself.
import type { Config } from '../model/context.js';
import type { TimeUnit } from '../model/event-time.js';
import type { GlobalStreamId } from '../model/tuple.js';

/** A component may have a method under this key: `(conf: Config) => Traits`. */
export const TRAITS: unique symbol = Symbol.for('stormless.traits');

/** A sink that keeps one row for each key may have a method under this key: `(table: TableKey) => void`. */
export const TAKE_KEY: unique symbol = Symbol.for('stormless.takeKey');

/** How a stream's table tells its rows apart, and which of a key's is the newest. */
export interface TableKey {
  readonly key: readonly string[];
  readonly version: string;
  /** A key may have more than one row. */
  readonly revises: boolean;
  /** The fields of its rows that are known to hold numbers. */
  readonly numbers: readonly string[];
}

/** The primary key under which a sink writes to a DynamoDB table. */
export interface SinkKey {
  readonly resource: string;
  readonly fields: readonly string[];
  /** The fields of its rows that are known to hold numbers. */
  readonly numbers: readonly string[];
}

export interface Traits {
  readonly trigger?: Trigger;
  /** The user has left the trigger's `batchSize` open, and its source allows Lambda's largest. */
  readonly hasDefaultBatchSize?: boolean;
  readonly needs?: readonly Need[];
  readonly sinkKey?: SinkKey;
  readonly globalIds?: boolean;
  /** Stateful, timed and deduplicating, whatever methods it has. */
  readonly windowed?: boolean;
  /** Stateful and deduplicating, whatever methods it has. */
  readonly twoPhase?: boolean;
  readonly eventTime?: TimestampPlan;
  /** Tuples that are equal in these fields must reach one task. */
  readonly keyFields?: readonly string[];
  readonly join?: JoinKeys;
  /** What is wrong with it whatever the configuration. */
  readonly refusals?: readonly string[];
  /** What is wrong with it unless the deployer's configuration cures that. */
  readonly problems?: readonly string[];
  /** What is wrong with the streams that it subscribes to. Each fault follows the bolt's title in a sentence. */
  readonly inputFaults?: (inputs: readonly InputStream[]) => string[];
}

/** Where a bolt in event time finds its timestamps. */
export interface TimestampPlan {
  /** Undefined for an extractor. */
  readonly field?: string;
  readonly unit?: TimeUnit;
  readonly maxLeadMs?: number;
}

export interface InputStream extends GlobalStreamId {
  readonly fields: readonly string[];
}

export interface JoinKeys {
  /** What of an input a side's `source` names. */
  readonly by: 'source' | 'stream';
  /** Its windows lie at fixed times, whichever tuples a task has. */
  readonly byTime: boolean;
  /** A key is a field, then the way into its value. */
  readonly sides: readonly {
    readonly source: string;
    readonly key: readonly string[];
    readonly left?: boolean;
  }[];
}

export interface HasTraits {
  [TRAITS]?(conf: Config): Traits;
}

export type Trigger = ScheduleTrigger | EventTrigger;

export interface ScheduleTrigger {
  readonly type: 'schedule';
  /** `rate(...)` or `cron(...)`, as EventBridge Scheduler reads them. */
  readonly expression: string;
}

interface Batching {
  readonly batchSize: number;
  readonly batchWindowSecs: number;
}

export interface StreamStart {
  readonly startingPosition: 'TRIM_HORIZON' | 'LATEST' | 'AT_TIMESTAMP';
  /** With `AT_TIMESTAMP`. */
  readonly startAtMs?: number;
}

/** What invokes an event-source spout. Each `resource` is the name given to `resource()`. */
export type EventTrigger =
  | ({ readonly type: 'sqs'; readonly resource: string; readonly fifo?: boolean } & Batching)
  | ({
      readonly type: 'kinesis' | 'dynamodb-stream';
      readonly resource: string;
    } & Batching &
      StreamStart)
  | ({
      readonly type: 'kafka';
      readonly resource: string;
      readonly topic: string;
      readonly consumerGroupId?: string;
    } & Batching &
      StreamStart)
  | ({
      readonly type: 's3';
      readonly resource: string;
      readonly prefix?: string;
      readonly suffix?: string;
      /** The spout reads the objects, and not only their notifications. */
      readonly readsObjects?: boolean;
    } & Batching)
  | ({
      readonly type: 'eventbridge';
      /** The default bus when absent. */
      readonly resource?: string;
      readonly pattern: Readonly<Record<string, unknown>>;
    } & Batching)
  | { readonly type: 'http'; readonly auth: 'iam' | 'none' }
  /** The CDK app connects the spout's function to its source itself. */
  | { readonly type: 'custom' };

/** Lambda reaches these sources by polling a queue. */
export function isQueueFed(trigger: Trigger | undefined): boolean {
  return trigger?.type === 'sqs' || trigger?.type === 's3' || trigger?.type === 'eventbridge';
}

/** Something outside the topology that a component reads or writes. */
export type Need =
  | {
      readonly type: 'table' | 'queue' | 'bucket';
      readonly resource: string;
      readonly access: 'read' | 'write';
    }
  | { readonly type: 'secret'; readonly resource: string; readonly access: 'read' }
  | { readonly type: 'function'; readonly resource: string; readonly access: 'invoke' }
  /** A local path, a glob or an `s3://` URL, as the user wrote it. */
  | { readonly type: 'files'; readonly path: string };

/** When a scheduled spout that names no schedule is woken. */
export const DEFAULT_SCHEDULE = 'rate(1 minute)';
