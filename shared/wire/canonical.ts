// One encoding for all values that are equal by content: entries sorted, -0 as 0, all bytes as a Buffer.
// It is made from encoded bytes, so no class is needed and no user code runs. Hashes and state keys are
// built on it, which makes it stored format. Bytes are held one to a character, since strings sort and join.
import { ByteReader, textOf } from './bytes.js';
import { MAX_VALUE_DEPTH, readPrimitive, Tag, ValueError } from './frozen.js';

const ZERO = String.fromCharCode(Tag.natural, 0);
const BUFFER = String.fromCharCode(Tag.buffer);
const ENCODED = String.fromCharCode(Tag.encoded);

/** The result, read as Latin-1, is itself an encoded value. */
export function canonicalText(encoded: Uint8Array): string {
  return new Canonicalizer(encoded).value(0);
}

class Canonicalizer {
  readonly #reader: ByteReader;
  readonly #text: string;

  constructor(encoded: Uint8Array) {
    this.#reader = new ByteReader(encoded);
    this.#text = textOf(encoded, 'latin1', 0, encoded.length);
  }

  value(depth: number): string {
    // The encoder bounds each value, but not a chain of tuples that hold tuples.
    if (depth > MAX_VALUE_DEPTH) {
      throw new ValueError(`A key is nested more than ${MAX_VALUE_DEPTH} levels deep. Flatten it.`);
    }
    const reader = this.#reader;
    const start = this.#position();
    const tag = reader.u8();
    switch (tag) {
      case Tag.array:
      case Tag.set:
      case Tag.map:
      case Tag.record:
        return this.#collection(tag, start, depth + 1);
      case Tag.tuple:
        return this.#tuple(start, depth + 1);
      case Tag.date:
        return this.#since(start) + this.value(depth);
      case Tag.instance:
        return this.#since(start) + this.#sized(2) + this.value(depth + 1);
      case Tag.string:
        return this.#since(start) + this.#sized(2);
      case Tag.bytes:
      case Tag.buffer:
        return BUFFER + this.#sized(1);
      case Tag.encoded:
        return this.#encoded(depth);
      default:
        return readPrimitive(reader, tag) === 0 ? ZERO : this.#since(start);
    }
  }

  #collection(tag: number, start: number, depth: number): string {
    const count = this.#reader.count();
    const header = this.#since(start);
    const entries = [];
    for (let i = 0; i < count; i++) {
      const key = tag === Tag.record ? this.#sized(2) : tag === Tag.map ? this.value(depth) : '';
      entries.push(key + this.value(depth));
    }
    if (tag !== Tag.array) entries.sort();
    return header + entries.join('');
  }

  #tuple(start: number, depth: number): string {
    const count = this.#reader.count();
    // Component, task, stream and id, then each field's name and value.
    let text = this.#since(start) + this.#sized(2) + this.value(depth) + this.#sized(2) + this.#sized(2);
    for (let i = 0; i < count; i++) text += this.#sized(2) + this.value(depth);
    return text;
  }

  #encoded(depth: number): string {
    const inner = new Canonicalizer(this.#reader.raw(this.#reader.varint())).value(depth);
    return ENCODED + varintText(inner.length) + inner;
  }

  /** A length and that many bytes, unchanged. A string's header is twice its length. */
  #sized(headerPerByte: 1 | 2): string {
    const start = this.#position();
    this.#reader.skip(Math.floor(this.#reader.varint() / headerPerByte));
    return this.#since(start);
  }

  #position(): number {
    return this.#text.length - this.#reader.remaining;
  }

  #since(start: number): string {
    return this.#text.slice(start, this.#position());
  }
}

function varintText(n: number): string {
  return n < 0x80 ? String.fromCharCode(n) : String.fromCharCode((n & 0x7f) | 0x80) + varintText(n >>> 7);
}
