// Gathers a column value by value. Short strings are encoded as they come, because thousands that are
// kept until the end cost the garbage collector more than their encoding does.
import { ByteReader, ByteWriter } from './bytes.js';
import { readColumn, STRINGS, writeColumn } from './columns.js';
import type { Frozen } from './frozen.js';

/** Longer strings are quicker to encode all at once. */
const SHORT_STRING = 20;

export class ColumnBuilder {
  #values: Frozen[] = [];
  /** In place of the values, for as long as all of them are strings. */
  #strings: EncodedStrings | undefined;

  add(value: Frozen): void {
    if (typeof value === 'string') {
      // The first value stands for the rest.
      if (!this.#strings && this.#values.length === 0 && value.length <= SHORT_STRING)
        this.#strings = new EncodedStrings();
      if (this.#strings?.tryAdd(value)) return;
    }
    if (this.#strings) this.#values = this.#strings.decode();
    this.#strings = undefined;
    this.#values.push(value);
  }

  /** As `writeColumn` would. */
  write(writer: ByteWriter): void {
    if (this.#strings) this.#strings.write(writer);
    else writeColumn(writer, this.#values);
  }
}

class EncodedStrings {
  readonly #text = new ByteWriter();
  readonly #lengths = new ByteWriter();
  #count = 0;

  tryAdd(value: string): boolean {
    if (!this.#text.tryUtf8(value)) return false;
    this.#lengths.varint(value.length);
    this.#count++;
    return true;
  }

  write(writer: ByteWriter): void {
    writer.u8(STRINGS);
    // The header of a UTF-8 string.
    writer.varint(this.#text.length * 2);
    writer.raw(this.#text.view());
    writer.raw(this.#lengths.view());
  }

  decode(): Frozen[] {
    const writer = new ByteWriter();
    this.write(writer);
    return readColumn(new ByteReader(writer.view()), this.#count);
  }
}
