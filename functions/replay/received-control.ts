import type { Control } from '../../shared/wire/control.js';
import type { Parcel } from '../../shared/wire/parcel.js';
import type { Blobs } from '../ports.js';
import { fetchParcel } from './dead-letters.js';

/** A control message, with the tuples of a replay fetched and checked. */
export type ReceivedControl =
  Exclude<Control, { kind: 'replay' }> | { readonly kind: 'replay'; readonly contents: Parcel };

/** Throws a FormatError for a replay whose tuples are damaged or gone. */
export async function receiveControl(control: Control, blobs: Blobs): Promise<ReceivedControl> {
  return control.kind === 'replay'
    ? { kind: 'replay', contents: await fetchParcel(control, blobs) }
    : control;
}
