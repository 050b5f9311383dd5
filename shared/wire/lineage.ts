// A tuple's id follows from where it came from, so a replay repeats it. It is 96 hashed bits and a
// slot. The slot is the low end of the spout's message id and passes unchanged to every descendant:
// neighbours then share their 96 bits, which keeps envelopes and deduplication sets small.
// These hashes are stored format.
import { avalanche } from '../base/avalanche.js';
import { mapKeyOf } from './keys.js';

export interface Hash96 {
  a: number;
  b: number;
  c: number;
}

export interface Lineage extends Hash96 {
  slot: number;
}

const GOLDEN = 0x9e3779b1;
const ONE_DIGIT_SLOTS = 100;
const NO_COUNTER_SLOT = 255;

/** Sets `out` to a permutation of the three words, so distinct inputs never collide. */
function stir(out: Hash96, a: number, b: number, c: number): void {
  for (let round = 0; round < 2; round++) {
    a = Math.imul((a ^ c) + GOLDEN, 0x85ebca6b);
    a ^= a >>> 15;
    b = Math.imul(b + a, 0xc2b2ae35);
    b ^= b >>> 13;
    c = Math.imul(c ^ b, 0x27d4eb2f);
    c ^= c >>> 16;
  }
  out.a = a;
  out.b = b;
  out.c = c;
}

function absorbText(out: Hash96, text: string, length: number): void {
  stir(out, length, 0, 1);
  const unit = (at: number): number => (at < length ? text.charCodeAt(at) : 0);
  for (let at = 0; at < length; at += 4) {
    stir(
      out,
      out.a ^ (unit(at) | (unit(at + 1) << 16)),
      out.b ^ (unit(at + 2) | (unit(at + 3) << 16)),
      out.c,
    );
  }
}

export function hashParts(...parts: (string | number)[]): Hash96 {
  const hash = { a: 0, b: 0, c: 0 };
  const text = JSON.stringify(parts);
  absorbText(hash, text, text.length);
  return hash;
}

/** The id of `parent`'s emit number `ordinal`. The salt stands for the component, stream and copy. */
export function setChild(out: Lineage, parent: Lineage, salt: Hash96, ordinal: number): void {
  stir(out, parent.a ^ salt.a, parent.b ^ salt.b, (parent.c ^ salt.c) + Math.imul(ordinal, GOLDEN));
  out.slot = parent.slot;
}

/** The lineage of member `counter` of a series. */
export function setCounted(out: Lineage, series: Hash96, counter: number): void {
  const page = Math.floor(counter / 256);
  out.a = series.a ^ page;
  out.b = series.b ^ Math.floor(page / 2 ** 32);
  out.c = series.c;
  out.slot = counter % 256;
}

const NUMERIC_IDS: Hash96 = { a: 0, b: 0, c: 0 };

/** Throws if the id is not a value that a tuple could hold. */
export function setFromMessageId(out: Lineage, messageId: unknown): void {
  if (Number.isSafeInteger(messageId) && (messageId as number) >= 0) {
    return setCounted(out, NUMERIC_IDS, messageId as number);
  }
  const key = mapKeyOf(messageId);
  const text = typeof key === 'string' ? key : `\0\0${typeof key}${String(key)}`;
  const ones = digitAt(text, text.length - 1);
  const tens = ones < 0 ? -1 : digitAt(text, text.length - 2);
  out.slot = ones < 0 ? NO_COUNTER_SLOT : tens < 0 ? ONE_DIGIT_SLOTS + ones : tens * 10 + ones;
  absorbText(out, text, text.length - Number(ones >= 0) - Number(tens >= 0));
}

function digitAt(text: string, at: number): number {
  const digit = text.charCodeAt(at) - 48;
  return digit >= 0 && digit <= 9 ? digit : -1;
}

export function setRandom(out: Lineage, random: { next(): number }): void {
  out.a = random.next() | 0;
  out.b = random.next() | 0;
  out.c = random.next() | 0;
  out.slot = 0;
}

/** 32 bits that are the same on every replay of an emit, for groupings that route by id. */
export function routingHash(parent: Lineage, ordinal: number): number {
  return avalanche(Math.imul(parent.a ^ parent.b ^ parent.c, GOLDEN) + parent.slot + (ordinal << 8));
}

const HEX_BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

function hex(word: number): string {
  return (
    HEX_BYTES[word >>> 24]! +
    HEX_BYTES[(word >>> 16) & 255]! +
    HEX_BYTES[(word >>> 8) & 255]! +
    HEX_BYTES[word & 255]!
  );
}

export function formatId({ a, b, c, slot }: Lineage): string {
  return hex(a) + hex(b) + hex(c) + HEX_BYTES[slot]!;
}

export function childId(parent: Lineage, salt: Hash96, ordinal: number): string {
  const child = { a: 0, b: 0, c: 0, slot: 0 };
  setChild(child, parent, salt, ordinal);
  return formatId(child);
}

/** Equal for two message ids just when their content is. Undefined for one that a tuple could not hold. */
export function hashOfMessageId(messageId: unknown): string | undefined {
  const lineage = { a: 0, b: 0, c: 0, slot: 0 };
  try {
    setFromMessageId(lineage, messageId);
  } catch {
    return undefined;
  }
  return formatId(lineage);
}
