// All that the engine knows of the world. A request rejects when it fails, and a rejected write may
// still have landed. No port retries: the engine does, within its deadline.
import type { LogLevel } from '../../shared/model/context.js';
import type { Tuple } from '../../shared/model/tuple.js';
import type { Lineage } from '../../shared/wire/lineage.js';
import type { LoggedTupleEvent, TupleEvent } from './tuple-events.js';

export interface Ports {
  readonly queues: Queues;
  /** Short-lived items: checksums and delivery attempts. */
  readonly acker: Table;
  /** Retained items: state logs and marks. */
  readonly state: Table;
  /** Keys under `transit/` expire after 14 days; those under `state/` and `dead-letters/` stay. */
  readonly blobs: Blobs;
  readonly clock: Clock;
  readonly random: Random;
  readonly monitor: Monitor;
  readonly resources: Resources;
}

/** All that it takes to work on stored state, without running a component. */
export type StoragePorts = Pick<Ports, 'queues' | 'state' | 'blobs' | 'clock' | 'random'>;

/** A rejection that asking again cannot cure: access denied, no such queue, a malformed request. */
export class RefusedError extends Error {
  override readonly name: string = 'RefusedError';
}

export interface OutgoingMessage {
  readonly body: string;
  /** FIFO queues need both ids. */
  readonly groupId?: string;
  readonly deduplicationId?: string;
  /** Standard queues only. */
  readonly delaySecs?: number;
}

export interface IncomingMessage {
  readonly id: string;
  readonly receipt: string;
  readonly body: string;
  readonly receiveCount: number;
  readonly sentAtMs: number;
}

/** Queues go by their names in `shared/plan/names.ts`, without the deployment's prefix. */
export interface Queues {
  /** One request: at most 10 messages and 1 MiB. Resolves to the indexes that were not accepted. */
  send(queue: string, messages: readonly OutgoingMessage[]): Promise<number[]>;
  /** Makes at most 10 received messages visible again at once. */
  release(queue: string, receipts: readonly string[]): Promise<void>;
}

export interface Key {
  readonly partition: string;
  readonly sort: number;
}

export type Attribute = string | number | Uint8Array | ReadonlySet<string>;
/** The attribute `ttl`, in epoch seconds, lets the table delete the item some time later. */
export type Item = Readonly<Record<string, Attribute | undefined>>;

export interface Update {
  readonly set?: Item;
  readonly increment?: Readonly<Record<string, number>>;
  readonly addToSet?: Readonly<Record<string, readonly string[]>>;
  readonly removeFromSet?: Readonly<Record<string, readonly string[]>>;
  /** Otherwise a missing item is created. */
  readonly mustExist?: boolean;
  /** Only if the item lacks this attribute, or has a lower number in it. */
  readonly ifBelow?: readonly [name: string, bound: number];
}

export interface Query {
  readonly partition: string;
  /** Only items with a greater sort key. */
  readonly after?: number;
  readonly newestFirst?: boolean;
  readonly limit?: number;
}

export interface Page {
  readonly rows: readonly { readonly sort: number; readonly item: Item }[];
  /** The page ended at its limit or at 1 MB, so more may follow. */
  readonly more: boolean;
}

/** Every read is strongly consistent. */
export interface Table {
  /** 'taken' means that an item has this key already. */
  create(key: Key, item: Item): Promise<'stored' | 'taken'>;
  /** Resolves to the new item, or to undefined if `mustExist` or `ifBelow` did not hold. */
  update(key: Key, update: Update): Promise<Item | undefined>;
  /** At most 100 distinct keys, answered in order. Rejects if any is left unread. */
  get(keys: readonly Key[]): Promise<(Item | undefined)[]>;
  query(query: Query): Promise<Page>;
  delete(key: Key): Promise<void>;
}

export interface Blobs {
  put(key: string, bytes: Uint8Array): Promise<void>;
  get(key: string): Promise<Uint8Array | undefined>;
  delete(key: string): Promise<void>;
}

export interface Clock {
  now(): number;
  /** The engine's own wait. Resolves early when `signal` aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** `context.sleep`: while it lasts, the user's promise is waiting on this clock and on nothing real. */
  userSleep(ms: number): Promise<void>;
  /**
   * Says that the engine waits for user code, which runs in real time, until the result is called:
   * for a promise that it returned, or for callbacks that may ack the tuples it holds.
   */
  awaitUser(kind: 'promise' | 'callbacks'): () => void;
}

export interface Random {
  /** 32 random bits, unsigned. */
  next(): number;
}

export interface TaskRef {
  readonly component: string;
  readonly taskIndex: number;
}

/**
 * Where an error came from. The first three mean that the task cannot work at all. The last two mean that
 * input waits for room in its state, which time will free if it is `full` and will not if it is `stuck`.
 */
export type ErrorPhase =
  'open' | 'prepare' | 'state' | 'nextTuple' | 'execute' | 'reported' | 'engine' | 'full' | 'stuck';

/** What one task did since it last reported. */
export interface Activity {
  executed: number;
  acked: number;
  failed: number;
  deadLettered: number;
  /** By stream. */
  readonly emitted: Map<string, number>;
  /** By stream too: what the steps of `stormless/streams` have made of those. */
  readonly stepped: Map<string, number>;
  /** A bolt's: the tuples that it has read, by `inputName`. */
  readonly received: Map<string, number>;
  /** Summed over acked tuples: a spout's time from emit to ack, a bolt's time in `execute`. */
  latencyMs: number;
  /** How long the oldest message had waited in its queue, or for a spout, how far behind its source it is. */
  backlogMs: number;
  /** How far its watermark was behind the clock, if it has looked. */
  watermarkLagMs?: number;
  /** How much of its state's limit is in use, from 0 to 1. */
  stateShare?: number;
  /** How often it read its whole state from the store, for want of a warm copy. */
  stateLoads: number;
  /** It ran in a spout's invocation, which has yet to report for itself. */
  isInline?: boolean;
}

export interface Monitor {
  /** `event` is for a line about one tuple, which `stormless trace` reads back. */
  log(task: TaskRef, level: LogLevel, message: string, details?: unknown, event?: LoggedTupleEvent): void;
  error(task: TaskRef, phase: ErrorPhase, error: unknown): void;
  metric(task: TaskRef, name: string, value: number): void;
  activity(task: TaskRef, activity: Activity): void;
  /** Sees single tuples, which costs time for each. Only local mode has one. */
  readonly tap?: Tap;
}

export interface Tap {
  /** False if this tuple and what is anchored to it are of no interest, which spares making their ids. */
  follows?(tuple: Lineage): boolean;
  /** `parents` are the ids of its anchors. A stateful bolt's emits are seen once committed. */
  emitted?(task: TaskRef, tuple: Tuple, parents: readonly string[]): void;
  acked?(task: TaskRef, messageId: unknown): void;
  failed?(task: TaskRef, messageId: unknown, reason: string): void;
  /** A bolt is about to execute the tuple, whether or not that is followed. */
  executing?(task: TaskRef, tuple: Tuple): void;
  /** Hears of the tuples that it follows, of all that spouts emit, and of every failure and dead letter. */
  traced?(task: TaskRef, event: TupleEvent): void;
}

/** What connectors reach outside the topology. */
export interface Resources {
  /** What the deployment bound to a resource's name or a file's path: a table's name, a queue's URL. */
  locate(name: string): string | undefined;
  /** Local mode's stand-in for a resource. On AWS there is none, and the connector makes a client. */
  mock(name: string): unknown;
}
