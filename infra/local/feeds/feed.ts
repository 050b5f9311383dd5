import { stringifyJson } from '../../../functions/connectors/json-text.js';
import type { Lag, LagQuestion } from '../../../functions/spout/events/lag.js';
import { TopologyError } from '../../../shared/base/errors.js';
import { show } from '../../../shared/base/show.js';
import type { ComponentPlan } from '../../../shared/plan/plan.js';
import type { Cloud } from '../cloud.js';
import type { Outcome } from '../lambda/sandbox.js';
import { drawLatencyMs } from '../latency.js';

export interface FeedOptions {
  /** The field of each record that is its partition key, FIFO group, Kafka key or table key. */
  readonly key?: string;
  /** For DynamoDB Streams. `INSERT` by default. */
  readonly eventName?: 'INSERT' | 'MODIFY' | 'REMOVE';
  /** For EventBridge. By default, the first that the spout's pattern names. */
  readonly source?: string;
  readonly detailType?: string;
}

export const FEED_OPTIONS = ['key', 'eventName', 'source', 'detailType'] satisfies (keyof FeedOptions)[];

/** A source in memory, with the part of Lambda that reads it. */
export interface Feed {
  /** How many records the spout has yet to answer for. */
  readonly backlog: number;
  /** When the oldest of those arrived, in a source where records wait. Infinite if there is none. */
  readonly oldestAtMs?: number;
  put(record: unknown, options: FeedOptions): void | Promise<void>;
  /** Answers in place of the spout's own, which would ask AWS. */
  checkLag?(question: LagQuestion): Lag;
  billEmptyReceives?(): void;
}

export interface FeedTarget {
  readonly cloud: Cloud;
  readonly spout: ComponentPlan;
  /** After the run has stopped, it never resolves. */
  readonly invoke: (event: unknown) => Promise<Outcome<unknown>>;
}

export const REGION = 'us-east-1';
export const ACCOUNT = '000000000000';

export function arnOf(service: string, resource: string): string {
  return `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;
}

export function pollLatencyMs({ scheduler, dice }: Cloud): number {
  return scheduler.virtual ? drawLatencyMs('poll', dice) : 0;
}

/** Text and bytes go as they are, and anything else as JSON. */
export function bytesOf(record: unknown): Buffer {
  if (typeof record === 'string' || record instanceof Uint8Array) return Buffer.from(record);
  const json = stringifyJson(record);
  if (json === undefined)
    throw new TopologyError(`Cannot feed ${show(record)}. Give text, bytes or a JSON value.`);
  return Buffer.from(json);
}

export function keyOf(record: unknown, { key }: FeedOptions): string | undefined {
  if (key === undefined) return undefined;
  const value = (record as Record<string, unknown> | null)?.[key];
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint')
    return String(value);
  throw new TopologyError(`The record ${show(record)} has no text or number in its key field "${key}".`);
}

/** The identifiers in a partial response. Undefined if Lambda would take the whole batch to have failed. */
export function failuresIn(outcome: Outcome<unknown>, known: readonly string[]): Set<string> | undefined {
  if (outcome.kind !== 'returned') return undefined;
  const response = outcome.value as { batchItemFailures?: { itemIdentifier: string }[] } | null | undefined;
  const failed = new Set((response?.batchItemFailures ?? []).map(({ itemIdentifier }) => itemIdentifier));
  return known.filter((id) => failed.has(id)).length === failed.size ? failed : undefined;
}
