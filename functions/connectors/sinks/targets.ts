// What the sinks ask of a table, a queue and a bucket. The AWS SDK and local mode's mocks both answer it.
// A request is made once. It fails with a `PermanentError` if a row in it can never be stored, with a
// `RefusedError` if nothing can be, and with any other error if asking again may help.
import type { TopologyContext } from '../../../shared/model/context.js';

/** For each row of a request, in order: undefined if it is stored, or else why it is not. */
export type Outcomes = readonly (Error | undefined)[];

/** A value in DynamoDB's syntax. */
export type Attribute =
  | { S: string }
  | { N: string }
  | { B: Uint8Array }
  | { BOOL: boolean }
  | { NULL: true }
  | { SS: string[] }
  | { NS: string[] }
  | { BS: Uint8Array[] }
  | { L: Attribute[] }
  | { M: TableItem };

export type TableItem = Record<string, Attribute>;

export interface TableTarget {
  /** At most 25 items, with distinct keys. */
  putAll(items: readonly TableItem[], signal: AbortSignal): Promise<Outcomes>;
  /** Succeeds without writing if the stored item's `version` attribute is as high as this one's. */
  put(item: TableItem, version: string | undefined, signal: AbortSignal): Promise<void>;
}

export interface QueueMessage {
  readonly body: string;
  readonly tupleId: string;
  readonly groupId: string | undefined;
}

export interface QueueTarget {
  readonly fifo: boolean;
  /** At most 10 messages and 1 MiB. */
  send(messages: readonly QueueMessage[], signal: AbortSignal): Promise<Outcomes>;
}

export interface BucketTarget {
  put(key: string, bytes: Uint8Array, contentType: string, signal: AbortSignal): Promise<void>;
}

/** Who pays for a mock's requests, and waits out their latency. */
export type Caller = Pick<TopologyContext, 'getThisComponentId' | 'sleep'>;

/** What `Resources.mock` returns. No CDK app describes the resource locally, so the sink does, as `shape`. */
export interface Mock<Target, Shape> {
  connect(caller: Caller, shape: Shape): Target;
}
