// Tuples that a busy bolt has refused wait with their sender, in line: only the oldest parcel of each origin
// is tried. So a long wait costs few requests, and a window gets its input in order when it has room again.
import type { Parcel } from '../../shared/wire/parcel.js';

/** A sender goes on past refused tuples, since one further on may free room, but only until so many wait. */
const MAX_WAITING = { parcels: 2000, tuples: 20_000, bytes: 16 * 2 ** 20 };

export function wasRefused({ label }: Parcel): boolean {
  return label.dueMs > 0 && label.firstFailedAtMs === 0;
}

/** The refused parcels that are not at the head of their line. Among equals, the first given leads. */
export function behindInLine(parcels: Iterable<Parcel>): Set<Parcel> {
  const behind = new Set([...parcels].filter(wasRefused));
  const heads = new Map<string, Parcel>();
  for (const parcel of behind) {
    const head = heads.get(parcel.label.origin);
    if (!head || parcel.label.after < head.label.after) heads.set(parcel.label.origin, parcel);
  }
  for (const head of heads.values()) behind.delete(head);
  return behind;
}

/** Whether fresh tuples must stay where they are. */
export function lineIsFull(parcels: Iterable<Parcel>): boolean {
  const refused = [...parcels].filter(wasRefused);
  return (
    refused.some(({ label }) => label.holdsLine) ||
    refused.length >= MAX_WAITING.parcels ||
    refused.reduce((sum, { count }) => sum + count, 0) >= MAX_WAITING.tuples ||
    refused.reduce((sum, { rows }) => sum + rows.length, 0) >= MAX_WAITING.bytes
  );
}
