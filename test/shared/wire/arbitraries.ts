import fc from 'fast-check';
import { ByteWriter } from '../../../shared/wire/bytes.js';
import { registerClass } from '../../../shared/wire/classes.js';

export const SEEDED = { seed: 1, numRuns: 300 };

export class Point {
  constructor(
    public x: unknown,
    public y: unknown,
  ) {}
}
registerClass(Point, { name: 'test.Point' });

const awkwardUnit = fc.constantFrom('\0', 'a', 'é', '\ud83d', '\ude00', '\ufeff', '\ufffd', '語');
export const anyText = fc.oneof(
  fc.string({ maxLength: 80, size: 'max' }),
  fc.string({ unit: 'binary' }),
  fc.string({ unit: awkwardUnit }),
);
export const anyInteger = fc.oneof(
  fc.integer(),
  fc.maxSafeInteger(),
  fc.constantFrom(2 ** 51, -(2 ** 51), 0),
);
export const anyNumber = fc.oneof(anyInteger, fc.double(), fc.constantFrom(-0, NaN, Infinity, 2 ** 53));
const anyPrimitive = fc.oneof(
  anyText,
  anyNumber,
  fc.boolean(),
  fc.bigInt(),
  fc.constantFrom(null, undefined),
);

export const { anyValue } = fc.letrec((tie) => ({
  anyValue: fc.oneof(
    { maxDepth: 3 },
    anyPrimitive,
    fc.date(),
    fc.uint8Array({ maxLength: 50, size: 'max' }),
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.array(tie('anyValue'), { maxLength: 4 }),
    fc.dictionary(anyText, tie('anyValue'), { maxKeys: 4, noNullPrototype: true }),
    fc.array(fc.tuple(tie('anyValue'), tie('anyValue')), { maxLength: 3 }).map((entries) => new Map(entries)),
    fc.array(tie('anyValue'), { maxLength: 3 }).map((items) => new Set(items)),
    fc.tuple(tie('anyValue'), tie('anyValue')).map(([x, y]) => new Point(x, y)),
  ),
}));

/** The same content in another representation. */
export function restated(value) {
  if (value === 0) return Object.is(value, 0) ? -0 : 0;
  if (typeof value !== 'object' || value === null || value instanceof Date) return value;
  if (value instanceof Uint8Array) return Buffer.isBuffer(value) ? new Uint8Array(value) : Buffer.from(value);
  if (Array.isArray(value)) return value.map(restated);
  if (value instanceof Set) return new Set([...value].reverse().map(restated));
  if (value instanceof Map) return new Map([...value].reverse().map(restated));
  const record = Object.fromEntries(Object.entries(value).reverse().map(restated));
  return Object.setPrototypeOf(record, Object.getPrototypeOf(value));
}

export function written(write) {
  const writer = new ByteWriter();
  write(writer);
  return writer.finish();
}

export const hex = (bytes) => Buffer.from(bytes).toString('hex');

/** xorshift32, as a source of uint32. */
export function seededRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 0;
  };
}
