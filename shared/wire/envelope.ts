// An envelope is all the tuples that one step sends to one task on one stream, packed by column.
import { AncestryReader, AncestryWriter, type Ancestry, type Root } from './ancestry.js';
import type { TupleSource } from './base-tuple.js';
import { ByteReader, ByteWriter } from './bytes.js';
import { ColumnBuilder } from './column-builder.js';
import { readColumn } from './columns.js';
import { frame, unframe } from './frame.js';
import type { Hash96 } from './lineage.js';
import { readList, readStrings, writeList, writeStrings } from './lists.js';
import { readProvenance, storeProvenance, type StoredProvenance } from './provenance.js';
import { splitTrailer, withTrailer } from './trailer.js';
import type { Frozen } from './values.js';

const ENVELOPE_VERSION = 1;
export const MAX_TUPLE_BYTES = 32 * 2 ** 20;
/** Text is sized by its length at `emit`, and may take three bytes a character. */
export const MAX_ENVELOPE_BYTES = 4 * MAX_TUPLE_BYTES;
/** What base64 fits in the 64 KB that SQS bills as one request. */
export const BILLED_CHUNK_BYTES = 48 * 1024;
/** More than most roots take. */
const ROOT_BYTES = 128;
/** A root's flags. */
const ISOLATED = 1;
const HAS_PROVENANCE = 2;
const MAY_BE_REPLAY = 4;

/** The acker's name for one envelope. `item` is empty when no tuple inside is tracked. */
export interface Edge {
  readonly item: string;
  readonly id: string;
}

/** The edge of an envelope that is run where it was packed, and so can never come again. */
export const NO_EDGE: Edge = { item: '', id: '' };

/** An envelope's contents, encoded, before it has an edge. */
export interface Packed {
  readonly roots: readonly Root[];
  readonly rows: Uint8Array;
  readonly count: number;
  /** Some of its tuples are in no tree. */
  readonly hasUntracked: boolean;
}

export interface Envelope {
  readonly edge: Edge;
  /** How many envelopes lie between the spout and this one, itself included. */
  readonly hops: number;
  readonly roots: readonly Root[];
  readonly source: TupleSource;
  readonly salt: Hash96;
  readonly count: number;
  /** For an `AncestryReader`. */
  readonly ancestry: Uint8Array;
  /** Decodes on each call, so that the envelopes that wait their turn stay small. */
  decode(): Contents;
}

export interface Contents {
  readonly columns: Frozen[][];
  /** How many tasks the sender took a stateful receiver to have. The first release did not say. */
  readonly routedAmong: number | undefined;
}

export class EnvelopePacker {
  readonly #source: TupleSource;
  readonly #salt: Hash96;
  readonly #routedAmong: number | undefined;
  readonly #columns: ColumnBuilder[];
  readonly #ancestry = new AncestryWriter();
  #count = 0;
  #valueBytes = 0;

  constructor(source: TupleSource, salt: Hash96, routedAmong?: number) {
    this.#routedAmong = routedAmong;
    this.#source = source;
    this.#salt = salt;
    this.#columns = source.fields.map(() => new ColumnBuilder());
  }

  /** An estimate. */
  get sizeBytes(): number {
    return this.#valueBytes + this.#ancestry.bytes.length;
  }

  add(values: readonly Frozen[], valueBytes: number, parent: Ancestry, ordinal: number): void {
    const columns = this.#columns;
    while (columns.length < values.length) this.#addColumn();
    for (let field = 0; field < columns.length; field++) columns[field]!.add(values[field]);
    this.#ancestry.add(parent, ordinal);
    this.#valueBytes += valueBytes;
    this.#count++;
  }

  pack(): Packed {
    const writer = new ByteWriter(this.sizeBytes);
    writer.string(this.#source.component);
    writer.varint(this.#source.task);
    writer.string(this.#source.stream);
    writeStrings(writer, this.#source.fields.slice(0, this.#columns.length));
    for (const word of [this.#salt.a, this.#salt.b, this.#salt.c]) writer.i32(word);
    writer.varint(this.#count);
    writer.bytes(this.#ancestry.bytes.view());
    for (const column of this.#columns) column.write(writer);
    // A reader that does not know this part stops before it.
    if (this.#routedAmong !== undefined) writer.varint(this.#routedAmong);
    const { roots, hasUntracked } = this.#ancestry;
    return { roots, rows: writer.view(), count: this.#count, hasUntracked };
  }

  /** An open stream gains fields as its rows bring them. */
  #addColumn(): void {
    const column = new ColumnBuilder();
    for (let row = 0; row < this.#count; row++) column.add(undefined);
    this.#columns.push(column);
  }
}

export function encodeEnvelope(packed: Packed, edge: Edge, hops: number): Uint8Array {
  const writer = new ByteWriter(packed.rows.length + packed.roots.length * ROOT_BYTES);
  writer.string(edge.item);
  writer.string(edge.id);
  writer.varint(hops);
  writeList(writer, packed.roots, (root) => {
    writer.string(root.id);
    writer.f64(root.deadlineMs);
    writer.string(root.origin);
    writer.string(String(root.position));
    writer.f64(root.bornAtMs);
    writer.u8(
      (root.isolated ? ISOLATED : 0) |
        (root.provenance ? HAS_PROVENANCE : 0) |
        (root.mayBeReplay ? MAY_BE_REPLAY : 0),
    );
  });
  writer.raw(packed.rows);
  const provenances = packed.roots.map(({ provenance }) => storeProvenance(provenance));
  const payload = provenances.some(Boolean) ? withTrailer(writer.view(), provenances) : writer.view();
  return frame('envelope', ENVELOPE_VERSION, payload, BILLED_CHUNK_BYTES);
}

/** Throws a FormatError for anything but a whole envelope. */
export function decodeEnvelope(bytes: Uint8Array): Envelope {
  const reader = new ByteReader(unframe('envelope', ENVELOPE_VERSION, bytes, MAX_ENVELOPE_BYTES).payload);
  const edge = { item: reader.string(), id: reader.string() };
  const hops = reader.varint();
  const heads = readList(reader, () => ({
    id: reader.string(),
    deadlineMs: reader.f64(),
    origin: reader.string(),
    position: BigInt(reader.string()),
    bornAtMs: reader.f64(),
    flags: reader.u8(),
  }));
  const rest = reader.raw(reader.remaining);
  const hasTrailer = heads.some(({ flags }) => flags & HAS_PROVENANCE);
  const [rows, provenances] = hasTrailer ? splitTrailer<StoredProvenance[]>(rest) : [rest, []];
  const roots = heads.map(({ flags, ...head }, at) => ({
    ...head,
    isolated: (flags & ISOLATED) > 0,
    mayBeReplay: (flags & MAY_BE_REPLAY) > 0 || undefined,
    provenance: readProvenance(provenances[at] ?? null),
  }));
  return unpack({ roots, rows }, edge, hops);
}

export function unpack({ roots, rows }: Pick<Packed, 'roots' | 'rows'>, edge: Edge, hops: number): Envelope {
  const reader = new ByteReader(rows);
  const source = {
    component: reader.string(),
    task: reader.varint(),
    stream: reader.string(),
    fields: readStrings(reader),
  };
  const salt = { a: reader.i32(), b: reader.i32(), c: reader.i32() };
  const count = reader.varint();
  const ancestry = reader.bytes();
  const encoded = reader.raw(reader.remaining);
  const decode = (): Contents => {
    const values = new ByteReader(encoded);
    const columns = source.fields.map(() => readColumn(values, count));
    return { columns, routedAmong: values.remaining > 0 ? values.varint() : undefined };
  };
  return { edge, hops, roots, source, salt, count, ancestry, decode };
}

/** An envelope's tuples from one row on, with the ids and the trees that they had. */
export function packFrom(envelope: Envelope, from: number): Packed {
  const { columns, routedAmong } = envelope.decode();
  const packer = new EnvelopePacker(envelope.source, envelope.salt, routedAmong);
  const reader = new AncestryReader(envelope.ancestry, envelope.roots);
  for (let row = 0; row < envelope.count; row++) {
    reader.next();
    // A copy, since a packer takes the same object for the same parent.
    if (row >= from)
      packer.add(
        columns.map((column) => column[row]),
        0,
        { ...reader },
        reader.ordinal,
      );
  }
  return packer.pack();
}
