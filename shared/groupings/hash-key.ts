// Stored format: a task's state holds the keys that hashed to it, so a change here strands them all.
import { avalanche } from '../base/avalanche.js';
import { canonicalText } from '../wire/canonical.js';
import { isEncoded, type Frozen } from '../wire/frozen.js';

// Each value begins with its kind, so that 1, '1' and true differ.
const STRING = 1;
const INT32 = 2;
const FLOAT = 3;
const OBJECT = 4;
/** NaN, bigint, booleans, null and undefined, by their text. */
const OTHER = 5;

const SEED = 0x53746f72;
const floatView = new DataView(new ArrayBuffer(8));

/** A uint32 from the values at these indexes, in this order. Values equal by content hash equal. */
export function hashKey(values: readonly Frozen[], indexes: readonly number[]): number {
  let hash = SEED;
  for (let i = 0; i < indexes.length; i++) hash = mixValue(hash, values[indexes[i]!]);
  return avalanche(hash);
}

function mixValue(hash: number, value: Frozen): number {
  if (typeof value === 'string') return mixText(mix(hash, STRING), value);
  if (typeof value === 'number' && !Number.isNaN(value)) {
    // -0 passes this test, and becomes 0.
    if ((value | 0) === value) return mix(mix(hash, INT32), value);
    floatView.setFloat64(0, value);
    return mix(mix(mix(hash, FLOAT), floatView.getInt32(0)), floatView.getInt32(4));
  }
  if (isEncoded(value)) return mixText(mix(hash, OBJECT), canonicalText(value.bytes));
  return mixText(mix(hash, OTHER), typeof value === 'bigint' ? value.toString(16) : String(value));
}

/** The length, then UTF-16 units two to a word. */
function mixText(hash: number, text: string): number {
  const { length } = text;
  hash = mix(hash, length);
  let i = 0;
  for (; i + 1 < length; i += 2) hash = mix(hash, text.charCodeAt(i) | (text.charCodeAt(i + 1) << 16));
  return i < length ? mix(hash, text.charCodeAt(i)) : hash;
}

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return product ^ (product >>> 15);
}
