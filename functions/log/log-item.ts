// How a task's log lies in the state table: one item for each entry, numbered from 1.
import { FormatError, requireVersion } from '../../shared/wire/bytes.js';
import type { Blobs, Item, Table } from '../runtime/ports.js';
import { LOG_VERSION } from './changes.js';
import type { PublishedProgress } from './mark.js';

/**
 * Of the items of a log that has been rescaled or migrated. A reader of version 1 would run a sealed task, keep keys
 * that have left, or forget which version the values have.
 */
export const CHANGED_LOG_VERSION = 2;

export interface LogItem extends PublishedProgress {
  readonly v: number;
  /** Tells a writer its own entry when a write has landed and still reported an error. */
  readonly writer: string;
  /** The changes, or for long ones, their blob. */
  readonly data?: Uint8Array;
  readonly blob?: string;
  /** The newest snapshot: the last entry that it includes, and its blob. With no blob it is empty. */
  readonly base: number;
  readonly baseBlob?: string;
  /** The entries up to `retired` were replaced by a snapshot at `retiredAtMs`, and are yet to be deleted. */
  readonly retired?: number;
  readonly retiredAtMs?: number;
  /** Until then, other steps let this entry's writer go first. */
  readonly leaseUntilMs?: number;
  /** What counts towards a bolt's state limit, in an entry that a step has written. */
  readonly stateBytes?: number;
  /** In an inline bolt's entries: all that a warm copy holds, so that a spout need not load one to find it too large. */
  readonly ledgerBytes?: number;
}

export interface LogRow {
  readonly sequence: number;
  readonly item: LogItem;
}

export function toRow({ sort, item }: { sort: number; item: Item }): LogRow {
  if (item.v !== LOG_VERSION) requireVersion('This state', item.v, CHANGED_LOG_VERSION);
  return { sequence: sort, item: item as unknown as LogItem };
}

export async function readHead(table: Table, partition: string): Promise<LogRow | undefined> {
  const [head] = (await table.query({ partition, newestFirst: true, limit: 1 })).rows;
  return head && toRow(head);
}

export async function requireBlob(blobs: Blobs, key: string): Promise<Uint8Array> {
  const bytes = await blobs.get(key);
  if (bytes) return bytes;
  throw new FormatError(`Part of this task's state, the object ${key}, is gone from the bucket. Restore it.`);
}
