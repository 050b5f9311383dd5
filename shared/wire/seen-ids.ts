// The tuple ids that a task has processed. An id is three hash words and a slot from 0 to 255; consecutive
// message ids share their words, so a run of 256 costs one entry and one bitmap.
//
// Entries lie in order of arrival, and an open-addressed table points into them. So copying one set into
// another never inserts in table order, which would make probing quadratic.
import { FormatError, type ByteReader, type ByteWriter } from './bytes.js';

// An entry is the three words, then:
/** When it was last added to, in seconds rounded up, unsigned. */
const TIME = 3;
/** Up to three slots in the low bytes and their number in the top one; or, inverted, a bitmap's offset. */
const SLOTS = 4;
const ENTRY_WORDS = 5;

const MAX_INLINE_SLOTS = 3;
const BITMAP_WORDS = 8;
/** Stored in place of the number of slots. */
const BITMAP_FOLLOWS = 0;
const MIN_STORED_ENTRY_BYTES = 18;
const MIN_TABLE_CELLS = 8;

const NO_WORDS: Int32Array = new Int32Array(0);
const EMPTY_TABLE: Int32Array = new Int32Array(1);

export class SeenIds {
  #entries = NO_WORDS;
  #entriesEnd = 0;
  #bitmaps = NO_WORDS;
  #bitmapsEnd = 0;
  /** Each cell is an entry's offset plus one, or 0. At most half are in use. */
  #table = EMPTY_TABLE;
  /** No entry is older. */
  #oldestSecs = Infinity;

  get isEmpty(): boolean {
    return this.#entriesEnd === 0;
  }

  /** About what `write` takes. Memory is up to three times that. */
  get sizeBytes(): number {
    return (this.#entriesEnd + this.#bitmapsEnd) * 4;
  }

  has(a: number, b: number, c: number, slot: number): boolean {
    const entry = this.#table[this.#cellOf(a | 0, b | 0, c | 0)]! - 1;
    if (entry < 0) return false;
    const slots = this.#entries[entry + SLOTS]!;
    if (slots >= 0) return holdsInline(slots, slot);
    return (this.#bitmaps[~slots + (slot >> 5)]! & (1 << (slot & 31))) !== 0;
  }

  add(a: number, b: number, c: number, slot: number, nowMs: number): void {
    const secs = Math.min(Math.max(Math.ceil(nowMs / 1000), 0), 0xffffffff);
    this.#addSlot(this.#touch(a | 0, b | 0, c | 0, secs), slot);
  }

  /** Adds every id of `other`, which stays as it is. */
  absorb(other: SeenIds): void {
    this.#reserve(Math.max(other.#entriesEnd - this.#entriesEnd, 0) / ENTRY_WORDS);
    for (let from = 0; from < other.#entriesEnd; from += ENTRY_WORDS) this.#copy(other, from);
  }

  /**
   * Drops the ids whose entry was last added to before this time. Free when none is that old, and
   * otherwise linear in the whole set.
   */
  forgetBefore(ms: number): void {
    if (this.#oldestSecs * 1000 >= ms) return;
    const isKept = (entry: number): boolean => (this.#entries[entry + TIME]! >>> 0) * 1000 >= ms;
    let count = 0;
    for (let from = 0; from < this.#entriesEnd; from += ENTRY_WORDS) if (isKept(from)) count++;
    const kept = new SeenIds();
    kept.#reserve(count);
    for (let from = 0; from < this.#entriesEnd; from += ENTRY_WORDS) {
      if (isKept(from)) kept.#copy(this, from);
    }
    this.#entries = kept.#entries;
    this.#entriesEnd = kept.#entriesEnd;
    this.#bitmaps = kept.#bitmaps;
    this.#bitmapsEnd = kept.#bitmapsEnd;
    this.#table = kept.#table;
    this.#oldestSecs = kept.#oldestSecs;
  }

  write(writer: ByteWriter): void {
    writer.varint(this.#entriesEnd / ENTRY_WORDS);
    for (let entry = 0; entry < this.#entriesEnd; entry += ENTRY_WORDS) {
      for (let word = 0; word <= TIME; word++) writer.i32(this.#entries[entry + word]!);
      const slots = this.#entries[entry + SLOTS]!;
      if (slots < 0) {
        writer.u8(BITMAP_FOLLOWS);
        for (let word = 0; word < BITMAP_WORDS; word++) writer.i32(this.#bitmaps[~slots + word]!);
      } else {
        writer.u8(slots >> 24);
        for (let i = 0; i < slots >> 24; i++) writer.u8(inlineSlot(slots, i));
      }
    }
  }

  static read(reader: ByteReader): SeenIds {
    const seen = new SeenIds();
    const count = reader.count(MIN_STORED_ENTRY_BYTES);
    seen.#reserve(count);
    for (let i = 0; i < count; i++) {
      const entry = seen.#touch(reader.i32(), reader.i32(), reader.i32(), reader.i32() >>> 0);
      const inline = reader.u8();
      if (inline > MAX_INLINE_SLOTS) throw new FormatError(`The data is damaged: an id has ${inline} slots.`);
      for (let slot = 0; slot < inline; slot++) seen.#addSlot(entry, reader.u8());
      if (inline !== BITMAP_FOLLOWS) continue;
      const bitmap = seen.#bitmapOf(entry);
      for (let word = 0; word < BITMAP_WORDS; word++) seen.#bitmaps[bitmap + word]! |= reader.i32();
    }
    return seen;
  }

  /** The cell that points at these words, or the free one where it would. */
  #cellOf(a: number, b: number, c: number): number {
    const table = this.#table;
    const entries = this.#entries;
    const mask = table.length - 1;
    const mixed = Math.imul(a ^ Math.imul(b ^ Math.imul(c, 0x27d4eb2f), 0x85ebca6b), 0x9e3779b1);
    for (let cell = (mixed ^ (mixed >>> 15)) & mask; ; cell = (cell + 1) & mask) {
      const entry = table[cell]! - 1;
      if (entry < 0 || (entries[entry] === a && entries[entry + 1] === b && entries[entry + 2] === c))
        return cell;
    }
  }

  /** Finds or makes the entry, and moves its time forward. */
  #touch(a: number, b: number, c: number, secs: number): number {
    this.#reserve(1);
    const entries = this.#entries;
    const cell = this.#cellOf(a, b, c);
    let entry = this.#table[cell]! - 1;
    if (entry < 0) {
      entry = this.#entriesEnd;
      this.#entriesEnd += ENTRY_WORDS;
      this.#table[cell] = entry + 1;
      entries[entry] = a;
      entries[entry + 1] = b;
      entries[entry + 2] = c;
      if (secs < this.#oldestSecs) this.#oldestSecs = secs;
    }
    if (secs > entries[entry + TIME]! >>> 0) entries[entry + TIME] = secs;
    return entry;
  }

  #reserve(moreEntries: number): void {
    const words = this.#entriesEnd + moreEntries * ENTRY_WORDS;
    if (words <= this.#entries.length) return;
    let cells = MIN_TABLE_CELLS;
    while ((cells / 2) * ENTRY_WORDS < words) cells *= 2;
    const entries = (this.#entries = grown(this.#entries, (cells / 2) * ENTRY_WORDS));
    this.#table = new Int32Array(cells);
    for (let entry = 0; entry < this.#entriesEnd; entry += ENTRY_WORDS) {
      this.#table[this.#cellOf(entries[entry]!, entries[entry + 1]!, entries[entry + 2]!)] = entry + 1;
    }
  }

  #addSlot(entry: number, slot: number): void {
    const slots = this.#entries[entry + SLOTS]!;
    if (slots >= 0) {
      if (holdsInline(slots, slot)) return;
      const count = slots >> 24;
      if (count < MAX_INLINE_SLOTS) {
        this.#entries[entry + SLOTS] = (slots + (1 << 24)) | (slot << (8 * count));
        return;
      }
    }
    const bitmap = this.#bitmapOf(entry);
    this.#bitmaps[bitmap + (slot >> 5)]! |= 1 << (slot & 31);
  }

  /** Moves the entry's slots to a bitmap, if they are not in one. This may replace `#bitmaps`. */
  #bitmapOf(entry: number): number {
    const slots = this.#entries[entry + SLOTS]!;
    if (slots < 0) return ~slots;
    const bitmap = this.#bitmapsEnd;
    this.#bitmapsEnd += BITMAP_WORDS;
    if (this.#bitmapsEnd > this.#bitmaps.length) this.#bitmaps = grown(this.#bitmaps, this.#bitmapsEnd * 2);
    this.#entries[entry + SLOTS] = ~bitmap;
    this.#addInline(entry, slots);
    return bitmap;
  }

  #addInline(entry: number, slots: number): void {
    for (let i = 0; i < slots >> 24; i++) this.#addSlot(entry, inlineSlot(slots, i));
  }

  #copy(other: SeenIds, from: number): void {
    const source = other.#entries;
    const entry = this.#touch(
      source[from]!,
      source[from + 1]!,
      source[from + 2]!,
      source[from + TIME]! >>> 0,
    );
    const slots = source[from + SLOTS]!;
    if (slots >= 0) return this.#addInline(entry, slots);
    const bitmap = this.#bitmapOf(entry);
    for (let word = 0; word < BITMAP_WORDS; word++)
      this.#bitmaps[bitmap + word]! |= other.#bitmaps[~slots + word]!;
  }
}

function inlineSlot(slots: number, position: number): number {
  return (slots >> (8 * position)) & 0xff;
}

function holdsInline(slots: number, slot: number): boolean {
  for (let i = 0; i < slots >> 24; i++) if (inlineSlot(slots, i) === slot) return true;
  return false;
}

function grown(words: Int32Array, length: number): Int32Array {
  const copy = new Int32Array(length);
  copy.set(words);
  return copy;
}
