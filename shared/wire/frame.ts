// Everything binary that is sent or stored is a frame:
//   kind, version, compression (a byte each) | payload length (varint) | body | CRC-32 of all before it
// The kind and the checksum keep their places in every version, so any release can tell damage from news.
import { Buffer } from 'node:buffer';
import { brotliCompressSync, brotliDecompressSync, constants, crc32 } from 'node:zlib';
import { ByteReader, ByteWriter, FormatError, requireKnownVersion } from './bytes.js';

export type FrameKind = 'envelope' | 'log-entry' | 'snapshot' | 'parcel';

// None is '{', with which control messages begin; nor does base64 have that character.
const KIND_BYTES: Record<FrameKind, number> = {
  envelope: 0xe1,
  'log-entry': 0xe2,
  snapshot: 0xe3,
  parcel: 0xe4,
};
const PLAIN = 0;
const BROTLI = 1;
const CHECKSUM_BYTES = 4;

const SHORT_BYTES = 16 * 1024;

const PROBE_SLICES = 8;
const PROBE_SLICE_BYTES = 1024;
/** A shorter payload is as quickly compressed as probed. */
const PROBE_FROM_BYTES = 4 * PROBE_SLICES * PROBE_SLICE_BYTES;
const PROBE_HOPELESS_RATIO = 0.97;

/** Compresses only if that saves at least one chunk of `billedChunkBytes`. */
export function frame(
  kind: FrameKind,
  version: number,
  payload: Uint8Array,
  billedChunkBytes: number,
): Uint8Array {
  const header = new ByteWriter();
  header.u8(KIND_BYTES[kind]);
  header.u8(version);
  header.u8(PLAIN);
  header.varint(payload.length);
  const overhead = header.length + CHECKSUM_BYTES;
  const chunks = (body: Uint8Array): number => Math.ceil((overhead + body.length) / billedChunkBytes);

  const compressed = chunks(payload) > 1 && looksCompressible(payload) ? compress(payload) : payload;
  const body = chunks(compressed) < chunks(payload) ? compressed : payload;

  const bytes = Buffer.allocUnsafeSlow(overhead + body.length);
  bytes.set(header.view());
  if (body !== payload) bytes[2] = BROTLI;
  bytes.set(body, header.length);
  bytes.writeUInt32LE(crc32(bytes.subarray(0, -CHECKSUM_BYTES)), bytes.length - CHECKSUM_BYTES);
  return bytes;
}

/** Throws `NewerFormatError` past `newestVersion`, and `FormatError` on damage or a payload past `maxBytes`. */
export function unframe(
  kind: FrameKind,
  newestVersion: number,
  bytes: Uint8Array,
  maxBytes: number,
): { version: number; payload: Uint8Array } {
  const checked = bytes.subarray(0, -CHECKSUM_BYTES);
  if (checked[0] !== KIND_BYTES[kind]) throw new FormatError(`This is not a Stormless ${kind}.`);
  if ((crc32(checked) | 0) !== new ByteReader(bytes.subarray(-CHECKSUM_BYTES)).i32()) {
    throw new FormatError(`This ${kind} is damaged: its checksum does not match.`);
  }

  const reader = new ByteReader(checked.subarray(1));
  const version = reader.u8();
  requireKnownVersion(`This ${kind}`, version, newestVersion);
  const compression = reader.u8();
  requireKnownVersion(`The compression of this ${kind}`, compression, BROTLI);
  const size = reader.varint();
  if (size > maxBytes)
    throw new FormatError(`This ${kind} holds ${size} bytes, past the limit of ${maxBytes}.`);

  const body = reader.raw(reader.remaining);
  const payload = compression === BROTLI ? decompress(kind, body, size) : body;
  if (payload.length !== size) throw wrongSize(kind, size);
  return { version, payload };
}

/** Samples the whole length, because columns differ. */
function looksCompressible(payload: Uint8Array): boolean {
  if (payload.length < PROBE_FROM_BYTES) return true;
  const stride = Math.floor((payload.length - PROBE_SLICE_BYTES) / (PROBE_SLICES - 1));
  const sample = Buffer.concat(
    Array.from({ length: PROBE_SLICES }, (_, i) =>
      payload.subarray(i * stride, i * stride + PROBE_SLICE_BYTES),
    ),
  );
  return compress(sample, 1).length < sample.length * PROBE_HOPELESS_RATIO;
}

/**
 * On columns of words and JSON, quality 1 packs about as well as deflate at level 1, in half the time. A short payload
 * is a log's entry, billed by the kilobyte, where quality 5 saves a further tenth in a tenth of a millisecond.
 */
function compress(payload: Uint8Array, quality: number = payload.length <= SHORT_BYTES ? 5 : 1): Uint8Array {
  const params = {
    [constants.BROTLI_PARAM_QUALITY]: quality,
    [constants.BROTLI_PARAM_SIZE_HINT]: payload.length,
  };
  return brotliCompressSync(payload, { params, chunkSize: oneChunkFor(payload.length) });
}

function decompress(kind: FrameKind, body: Uint8Array, size: number): Uint8Array {
  try {
    return brotliDecompressSync(body, { maxOutputLength: size, chunkSize: oneChunkFor(size) });
  } catch (cause) {
    throw wrongSize(kind, size, cause);
  }
}

/** Output that fits one chunk with room to spare is not copied again. */
function oneChunkFor(size: number): number {
  return size + constants.Z_MIN_CHUNK;
}

function wrongSize(kind: FrameKind, size: number, cause?: unknown): FormatError {
  return new FormatError(`This ${kind} is damaged: it does not hold the ${size} bytes that it states.`, {
    cause,
  });
}
