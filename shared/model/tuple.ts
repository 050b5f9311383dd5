import type { Fields } from './fields.js';

/** The row type of a stream that was given none. */
export type Row = Record<string, unknown>;

/** One row of a stream. An unknown field throws, and so does a checked getter on a value of another type. */
export interface Tuple<T = Row> extends AnyTuple {
  readonly record: Readonly<T>;
  get<K extends keyof T & string>(field: K): T[K];
}

/** A tuple of whatever row type: what anchoring, `ack` and `fail` take. */
export interface AnyTuple {
  /** Equal on every replay of this tuple, so it serves as an idempotency key. */
  readonly id: string;

  size(): number;
  contains(field: string): boolean;
  fieldIndex(field: string): number;
  getFields(): Fields;
  getValues(): unknown[];
  select(fields: Iterable<string>): unknown[];

  getValue(index: number): unknown;
  getString(index: number): string;
  getInteger(index: number): number;
  getLong(index: number): number;
  getShort(index: number): number;
  getByte(index: number): number;
  getDouble(index: number): number;
  getFloat(index: number): number;
  getBoolean(index: number): boolean;
  getBinary(index: number): Uint8Array;

  getValueByField(field: string): unknown;
  getStringByField(field: string): string;
  getIntegerByField(field: string): number;
  getLongByField(field: string): number;
  getShortByField(field: string): number;
  getByteByField(field: string): number;
  getDoubleByField(field: string): number;
  getFloatByField(field: string): number;
  getBooleanByField(field: string): boolean;
  getBinaryByField(field: string): Uint8Array;

  getSourceComponent(): string;
  getSourceTask(): number;
  getSourceStreamId(): string;
  getSourceGlobalStreamId(): GlobalStreamId;
  /** The trees that this tuple belongs to; none if it is untracked. */
  getMessageId(): { readonly anchors: readonly string[] };
  /** The fields and values on one line, for a log. */
  toString(): string;
}

/** Names a stream within the whole topology. */
export interface GlobalStreamId {
  readonly componentId: string;
  readonly streamId: string;
}

export const DEFAULT_STREAM = 'default';
export const SYSTEM_COMPONENT = '__system';
export const TICK_STREAM = '__tick';

/** Tells a tick from data, in a bolt that takes its ticks in `execute`. */
export function isTick(tuple: AnyTuple): boolean {
  return tuple.getSourceStreamId() === TICK_STREAM && tuple.getSourceComponent() === SYSTEM_COMPONENT;
}
