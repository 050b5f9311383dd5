// A parcel is tuples that their emitter still answers for, kept unrouted so that they can be sent
// again after the topology has changed. Outboxes, deferred retries and dead letters hold parcels.
import { AncestryReader, AncestryWriter, type Ancestry } from './ancestry.js';
import { ByteReader, ByteWriter } from './bytes.js';
import { readColumn, writeColumn } from './columns.js';
import { BILLED_CHUNK_BYTES, MAX_ENVELOPE_BYTES } from './envelope.js';
import { frame, unframe } from './frame.js';
import { readList, readStrings, writeList, writeStrings } from './lists.js';
import { freeze, frozenSize, thaw, type Frozen } from './values.js';

/** Parcels also lie in log entries, so a change to their layout raises the log's version too. */
const PARCEL_VERSION = 1;

export interface StreamShape {
  readonly id: string;
  readonly fields: readonly string[];
}

/** One emit of a spout or a stateful bolt. It stands as the parent of the tuples that its receivers get. */
export class Emission implements Ancestry {
  a = 0;
  b = 0;
  c = 0;
  slot = 0;
  root: Ancestry['root'] = undefined;
  index = 0;
  readonly moreAnchors = undefined;
  /** Where `emit` said it would go. A decoded emission is routed afresh. */
  targets: unknown = undefined;

  constructor(
    readonly stream: StreamShape,
    readonly values: readonly Frozen[],
    readonly tracked: boolean,
    readonly messageId: unknown,
    /** For `emitDirect`: the receiver's task index and component id, joined by a colon. */
    readonly direct: string | undefined,
  ) {}
}

export function sizeOfValues(values: readonly Frozen[]): number {
  let sizeBytes = 0;
  for (let field = 0; field < values.length; field++) sizeBytes += frozenSize(values[field]);
  return sizeBytes;
}

export interface ParcelLabel {
  /** The shard that an event-source spout read it from; otherwise the task's name. */
  readonly origin: string;
  /** Its batch covers the origin's positions after `after`, up to `position`. */
  readonly after: bigint;
  readonly position: bigint;
  readonly bornAtMs: number;
  readonly hops: number;
  readonly attempts: number;
  /** 0 until it has failed in a way that counts towards its age. */
  readonly firstFailedAtMs: number;
  readonly dueMs: number;
  readonly isolated: boolean;
  /** It was refused on the way to a window, so no fresh tuple may pass it. */
  readonly holdsLine?: boolean;
  /** How often it has come back from the dead-letter queue. */
  readonly redrives: number;
}

export function freshLabel(origin: string, after: bigint, position: bigint, bornAtMs: number): ParcelLabel {
  const untried = { hops: 0, attempts: 0, firstFailedAtMs: 0, dueMs: 0, isolated: false, redrives: 0 };
  return { origin, after, position, bornAtMs, ...untried };
}

const ISOLATED = 1;
const HOLDS_LINE = 2;

function readFlags(flags: number): Pick<ParcelLabel, 'isolated' | 'holdsLine'> {
  return { isolated: (flags & ISOLATED) > 0, ...((flags & HOLDS_LINE) > 0 && { holdsLine: true }) };
}

/** Holds its emissions decoded, encoded or both, and converts only when asked. */
export class Parcel {
  #emissions: readonly Emission[] | undefined;
  #rows: Uint8Array | undefined;

  private constructor(
    readonly id: string,
    readonly label: ParcelLabel,
    readonly count: number,
  ) {}

  static of(id: string, label: ParcelLabel, emissions: readonly Emission[]): Parcel {
    const parcel = new Parcel(id, label, emissions.length);
    parcel.#emissions = emissions;
    return parcel;
  }

  static read(reader: ByteReader): Parcel {
    const id = reader.string();
    const label: ParcelLabel = {
      origin: reader.string(),
      after: BigInt(reader.string()),
      position: BigInt(reader.string()),
      bornAtMs: reader.f64(),
      hops: reader.varint(),
      attempts: reader.varint(),
      firstFailedAtMs: reader.f64(),
      dueMs: reader.f64(),
      ...readFlags(reader.u8()),
      redrives: reader.varint(),
    };
    const parcel = new Parcel(id, label, reader.varint());
    parcel.#rows = reader.bytes();
    return parcel;
  }

  static decode(bytes: Uint8Array): Parcel {
    return Parcel.read(new ByteReader(unframe('parcel', PARCEL_VERSION, bytes, MAX_ENVELOPE_BYTES).payload));
  }

  get emissions(): readonly Emission[] {
    return this.#emissions ?? readEmissions(new ByteReader(this.rows), this.count);
  }

  get rows(): Uint8Array {
    return (this.#rows ??= encodeEmissions(this.emissions));
  }

  /** Drops the decoded form, which is many times the larger. */
  compact(): void {
    this.#rows = this.rows;
    this.#emissions = undefined;
  }

  write(writer: ByteWriter): void {
    const { label } = this;
    for (const text of [this.id, label.origin, label.after, label.position]) writer.string(String(text));
    writer.f64(label.bornAtMs);
    writer.varint(label.hops);
    writer.varint(label.attempts);
    writer.f64(label.firstFailedAtMs);
    writer.f64(label.dueMs);
    writer.u8((label.isolated ? ISOLATED : 0) | (label.holdsLine ? HOLDS_LINE : 0));
    writer.varint(label.redrives);
    writer.varint(this.count);
    writer.bytes(this.rows);
  }

  encode(): Uint8Array {
    const writer = new ByteWriter();
    this.write(writer);
    return frame('parcel', PARCEL_VERSION, writer.view(), BILLED_CHUNK_BYTES);
  }
}

/** A message id may be any object. One that cannot be stored is lost, and its tuple is not. */
function freezeMessageId(messageId: unknown): Frozen {
  try {
    return freeze(messageId);
  } catch {
    return undefined;
  }
}

const HAS_MESSAGE_IDS = 1;
const HAS_DIRECT_TARGETS = 2;

function encodeEmissions(emissions: readonly Emission[]): Uint8Array {
  const streams = new Map<StreamShape, { number: number; columns: Frozen[][] }>();
  const ancestry = new AncestryWriter();
  let extras = 0;
  for (const emission of emissions) {
    let stream = streams.get(emission.stream);
    if (!stream) {
      stream = { number: streams.size, columns: emission.values.map(() => []) };
      streams.set(emission.stream, stream);
    }
    for (let field = 0; field < stream.columns.length; field++)
      stream.columns[field]!.push(emission.values[field]);
    const { a, b, c, slot } = emission;
    // An emission has no ordinal, so that place holds its stream and whether it is tracked.
    const lineage = { a, b, c, slot, root: undefined, index: 0, moreAnchors: undefined };
    ancestry.add(lineage, stream.number * 2 + Number(emission.tracked));
    if (emission.messageId !== undefined) extras |= HAS_MESSAGE_IDS;
    if (emission.direct !== undefined) extras |= HAS_DIRECT_TARGETS;
  }

  const writer = new ByteWriter();
  writeList(writer, [...streams], ([shape, { columns }]) => {
    writer.string(shape.id);
    writeStrings(writer, shape.fields);
    writer.varint(columns[0]?.length ?? 0);
    for (const column of columns) writeColumn(writer, column);
  });
  writer.bytes(ancestry.bytes.view());
  writer.u8(extras);
  const writeEach = (pick: (emission: Emission) => Frozen): void => writeColumn(writer, emissions.map(pick));
  if (extras & HAS_MESSAGE_IDS) writeEach(({ messageId }) => freezeMessageId(messageId));
  if (extras & HAS_DIRECT_TARGETS) writeEach(({ direct }) => direct);
  return writer.finish();
}

function readEmissions(reader: ByteReader, count: number): Emission[] {
  const streams = readList(reader, () => {
    const shape = { id: reader.string(), fields: readStrings(reader) };
    const rows = reader.varint();
    return { shape, nextRow: 0, columns: shape.fields.map(() => readColumn(reader, rows)) };
  });
  const ancestry = new AncestryReader(reader.bytes(), []);
  const extras = reader.u8();
  const messageIds = extras & HAS_MESSAGE_IDS ? readColumn(reader, count) : [];
  const directs = extras & HAS_DIRECT_TARGETS ? readColumn(reader, count) : [];

  return Array.from({ length: count }, (_, at) => {
    ancestry.next();
    const stream = streams[ancestry.ordinal >>> 1]!;
    const row = stream.nextRow++;
    const values = stream.columns.map((column) => column[row]);
    const tracked = (ancestry.ordinal & 1) === 1;
    const emission = new Emission(stream.shape, values, tracked, thaw(messageIds[at]), directs[at] as string);
    emission.a = ancestry.a;
    emission.b = ancestry.b;
    emission.c = ancestry.c;
    emission.slot = ancestry.slot;
    return emission;
  });
}
