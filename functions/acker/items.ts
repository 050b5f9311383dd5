// How the acker's tree lies in its table.
import { requireVersion } from '../../shared/wire/bytes.js';
import type { Edge } from '../../shared/wire/envelope.js';
import { ID_LENGTH, xorOf } from '../runtime/ids.js';
import type { Item, Key } from '../runtime/ports.js';

export const ACKER_ITEM_VERSION = 1;
/** Longer than any spout's run, so no open tree loses an item. */
const ITEM_LIFE_SECS = 3600;

/** An edge, and the id of the task that it leads to; 0 if it leads to another item. */
export interface Branch {
  readonly id: string;
  readonly taskId: number;
}

/** One emitting step, or at the top of a tree, one batch. */
export interface Checksum {
  readonly balanced: boolean;
  readonly parents: readonly Edge[];
  readonly openBranches: readonly Branch[];
  /** The rest is for roots only. */
  readonly notes: readonly string[];
  /** Set in place of notes that grew too long: every tuple has failed for this reason. */
  readonly overflow: string | undefined;
  readonly extendedToMs: number;
  readonly lastAckAtMs: number;
}

export function checksumKey(id: string): Key {
  return { partition: id, sort: 0 };
}

export function expiry(nowMs: number): number {
  return Math.ceil(nowMs / 1000) + ITEM_LIFE_SECS;
}

export function checksumItem(parents: readonly Edge[], branches: readonly Branch[], nowMs: number): Item {
  return {
    v: ACKER_ITEM_VERSION,
    sum: xorOf(branches.map(({ id }) => id)),
    up: parents.map(({ item, id }) => item + id).join(),
    to: branches.map(({ id, taskId }) => id + taskId.toString(36)).join(),
    ttl: expiry(nowMs),
  };
}

export function readChecksum(item: Item): Checksum {
  requireVersion('An acker item', item.v, ACKER_ITEM_VERSION);
  const done = (item.done ?? new Set()) as ReadonlySet<string>;
  const pairs = (text: unknown): [string, string][] =>
    text ? (text as string).split(',').map((pair) => [pair.slice(0, ID_LENGTH), pair.slice(ID_LENGTH)]) : [];
  return {
    balanced: xorOf(done) === item.sum,
    parents: pairs(item.up).map(([parent, id]) => ({ item: parent, id })),
    openBranches: pairs(item.to).flatMap(([id, task]) =>
      done.has(id) ? [] : { id, taskId: parseInt(task, 36) },
    ),
    notes: [...((item.notes ?? []) as Iterable<string>)],
    overflow: item.overflow as string | undefined,
    extendedToMs: (item.until ?? 0) as number,
    lastAckAtMs: (item.at ?? 0) as number,
  };
}
