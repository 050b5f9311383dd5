// The contents of a log entry. A snapshot is the same thing, counted from an empty task.
import { ByteReader, ByteWriter } from '../../shared/wire/bytes.js';
import { readColumn, writeColumn } from '../../shared/wire/columns.js';
import { frame, unframe } from '../../shared/wire/frame.js';
import { readFrozen } from '../../shared/wire/frozen.js';
import type { MapKey } from '../../shared/wire/keys.js';
import { readList, readStrings, writeList, writeStrings } from '../../shared/wire/lists.js';
import { Parcel } from '../../shared/wire/parcel.js';
import { SeenIds } from '../../shared/wire/seen-ids.js';
import type { FailureNote } from '../acker/failures.js';
import { readGeneration, writeGeneration, type Generation } from './generations.js';
import { emptyDelta, type Delta } from './keyspace.js';
import type { TaskNotes } from './notes.js';

export const LOG_VERSION = 1;
const MAX_DECODED_BYTES = 2 ** 31 - 1;
/** A write unit is 1 KB, of which an entry's other attributes take an unknown part. */
const BILLED_CHUNK_BYTES = 256;

/** How far a stateful bolt got with one envelope, for when it is delivered again. */
export interface InputCursor {
  readonly edgeId: string;
  readonly cursor: number;
  readonly atMs: number;
  readonly failures: readonly FailureNote[];
}

export interface Changes {
  readonly values: Delta;
  readonly expiries: Delta;
  readonly timers: Delta;
  readonly eventTimers?: Delta;
  readonly seen: SeenIds;
  readonly generations: readonly Generation[];
  readonly cursors: readonly InputCursor[];
  readonly opened: readonly Parcel[];
  readonly closed: readonly string[];
  readonly notes: TaskNotes;
}

export function noChanges(notes: TaskNotes): Changes {
  const deltas = { values: emptyDelta(), expiries: emptyDelta(), timers: emptyDelta() };
  return { ...deltas, seen: new SeenIds(), generations: [], cursors: [], opened: [], closed: [], notes };
}

export function changesNothing(changes: Changes, notesBefore: TaskNotes): boolean {
  const { values, expiries, timers, eventTimers, seen, generations, cursors, opened, closed, notes } =
    changes;
  return (
    ![values, expiries, timers, eventTimers].some(hasWrites) &&
    [generations, cursors, opened, closed].every((list) => list.length === 0) &&
    seen.isEmpty &&
    JSON.stringify(notes) === JSON.stringify(notesBefore)
  );
}

export function encodeChanges(kind: 'log-entry' | 'snapshot', changes: Changes): Uint8Array {
  const writer = new ByteWriter();
  for (const delta of [changes.values, changes.expiries, changes.timers]) writeDelta(writer, delta);
  changes.seen.write(writer);
  writeList(writer, changes.cursors, ({ edgeId, cursor, atMs, failures }) => {
    writer.string(edgeId);
    writer.varint(cursor);
    writer.f64(atMs);
    writeList(writer, failures, ({ rootId, text }) => {
      writer.string(rootId);
      writer.string(text);
    });
  });
  writeList(writer, changes.opened, (parcel) => parcel.write(writer));
  writeStrings(writer, changes.closed);
  writer.string(JSON.stringify(changes.notes));
  // These last parts are optional, and a reader that does not know one stops before it.
  if (changes.generations.length > 0 || hasWrites(changes.eventTimers))
    writeList(writer, changes.generations, (generation) => writeGeneration(writer, generation));
  if (hasWrites(changes.eventTimers)) writeDelta(writer, changes.eventTimers!);
  return frame(kind, LOG_VERSION, writer.view(), BILLED_CHUNK_BYTES);
}

export function decodeChanges(kind: 'log-entry' | 'snapshot', bytes: Uint8Array): Changes {
  const reader = new ByteReader(unframe(kind, LOG_VERSION, bytes, MAX_DECODED_BYTES).payload);
  return {
    values: readDelta(reader),
    expiries: readDelta(reader),
    timers: readDelta(reader),
    seen: SeenIds.read(reader),
    cursors: readList(reader, () => ({
      edgeId: reader.string(),
      cursor: reader.varint(),
      atMs: reader.f64(),
      failures: readList(reader, () => ({ rootId: reader.string(), text: reader.string() })),
    })),
    opened: readList(reader, () => Parcel.read(reader)),
    closed: readStrings(reader),
    notes: JSON.parse(reader.string()) as TaskNotes,
    generations: reader.remaining > 0 ? readList(reader, () => readGeneration(reader)) : [],
    eventTimers: reader.remaining > 0 ? readDelta(reader) : undefined,
  };
}

function hasWrites(delta: Delta | undefined): boolean {
  return delta !== undefined && delta.keys.length + delta.deleted.length > 0;
}

function writeDelta(writer: ByteWriter, { keys, values, deleted }: Delta): void {
  writer.varint(keys.length);
  writeColumn(writer, keys);
  writeColumn(writer, values);
  writer.varint(deleted.length);
  writeColumn(writer, deleted);
}

function readDelta(reader: ByteReader): Delta {
  const count = reader.varint();
  const keys = readColumn(reader, count) as MapKey[];
  return {
    keys,
    values: readColumn(reader, count, readFrozen),
    deleted: readColumn(reader, reader.varint()) as MapKey[],
  };
}
