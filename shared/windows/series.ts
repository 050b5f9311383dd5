// A series is the windows of one key. It is read from the store once in a step and written back once.
import { Buffer } from 'node:buffer';
import { TopologyError } from '../base/errors.js';
import type { Row, Tuple } from '../model/tuple.js';
import type { WindowSpec } from './spec.js';

/** The due time of a window that needs no more waiting. */
export const READY = -Number.MAX_VALUE;
/** The due time of what only a flush will fire. */
export const AT_FLUSH = Number.MAX_VALUE;

/** Where windows are kept. Values go in and come out as copies. */
export interface Store {
  get(name: string): unknown;
  put(name: string, value: unknown): void;
  delete(name: string): void;
  /** What it takes of the state's limit. */
  sizeOf(name: string): number;
  /** Files a name under the last millisecond that must be closed before it is seen to. */
  setDue(name: string, dueMs: number | undefined): void;
}

/** A tuple as it is stored. `arrival` counts the task's tuples. */
export type Entry = readonly [arrival: number, atMs: number, tuple: Tuple];

/** A series' next window. Nothing changes until `finish`, so one that fails can be fired again. */
export interface DueWindow {
  /** Tells it from its series' other windows with the same due time. */
  readonly id: string;
  readonly startMs: number;
  readonly endMs: number;
  /** There is only clearing up to do. */
  readonly empty: boolean;
  all(): Tuple[];
  fresh(): Tuple[];
  expired(): Tuple[];
  value(): unknown;
  /** Its contents for a dead letter, read without any of the user's code. */
  remains(): Row;
  finish(): void;
}

export interface Series {
  add(arrival: number, atMs: number, tuple: Tuple): void;
  /** Undefined if it has no window to come. */
  dueMs(): number | undefined;
  next(): DueWindow;
  /** Of the tuples that no window to come holds, which are kept for `getExpired`. */
  expiredBytes(): number;
  save(): void;
}

/** At a fixed width, so that firing never needs more room in a state that is full. */
export function packNumbers(numbers: readonly number[]): Uint8Array {
  const bytes = Buffer.alloc(numbers.length * 8);
  numbers.forEach((number, at) => bytes.writeDoubleLE(number, at * 8));
  return bytes;
}

export function unpackNumbers(stored: unknown): number[] {
  const bytes = stored as Buffer | undefined;
  return Array.from({ length: (bytes?.length ?? 0) / 8 }, (_, at) => bytes!.readDoubleLE(at * 8));
}

export function tuplesOf(entries: Entry[]): Tuple[] {
  return entries.sort(([left], [right]) => left - right).map(([, , tuple]) => tuple);
}

/** A function that changes its value and forgets to return it would otherwise lose the window in silence. */
export function returned(method: 'add' | 'merge', value: unknown): unknown {
  if (value !== undefined) return value;
  throw new TopologyError(
    `The ${method} function given to aggregate returned nothing. Return the new value.`,
  );
}

/** The end of the first window that holds this time. */
export function firstEndMs({ startClosed }: WindowSpec, slideMs: number, atMs: number): number {
  // Adding zero turns -0 into 0.
  return Math.ceil((atMs + Number(startClosed)) / slideMs) * slideMs + 0;
}
