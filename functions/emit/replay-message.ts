// Tuples that travel back to their emitter in a message: a deferred retry, or a dead letter.
import { FormatError } from '../../shared/wire/bytes.js';
import type { Control } from '../../shared/wire/control.js';
import { toBase64 } from '../../shared/wire/lists.js';
import { Parcel } from '../../shared/wire/parcel.js';
import type { Blobs, Ports } from '../runtime/ports.js';

const MAX_INLINE_BYTES = 128 * 1024;

export type ReplayMessage = Extract<Control, { kind: 'replay' }>;

/** An encoded parcel in the form that a message can carry. */
export async function storeParcel(
  ports: Ports,
  bytes: Uint8Array,
  key: string,
): Promise<Omit<ReplayMessage, 'kind'>> {
  if (bytes.length <= MAX_INLINE_BYTES) return { parcel: toBase64(bytes) };
  await ports.blobs.put(key, bytes);
  return { blob: key };
}

export async function fetchParcel(
  { parcel, blob }: Omit<ReplayMessage, 'kind'>,
  blobs: Blobs,
): Promise<Parcel> {
  const bytes = blob === undefined ? Buffer.from(String(parcel), 'base64') : await blobs.get(blob);
  if (!bytes) throw new FormatError(`Its contents, the object ${blob}, are gone from the bucket.`);
  return Parcel.decode(bytes);
}

/** A control message, with the tuples of a replay fetched and checked. */
export type ReceivedControl =
  Exclude<Control, ReplayMessage> | { readonly kind: 'replay'; readonly contents: Parcel };

/** Throws a FormatError for a replay whose tuples are damaged or gone. */
export async function receiveControl(control: Control, blobs: Blobs): Promise<ReceivedControl> {
  return control.kind === 'replay'
    ? { kind: 'replay', contents: await fetchParcel(control, blobs) }
    : control;
}
