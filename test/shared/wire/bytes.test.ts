import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteReader, ByteWriter, FormatError } from '../../../shared/wire/bytes.js';
import { anyText, SEEDED, written } from './arbitraries.js';

const item = fc.oneof(
  fc.tuple(fc.constant('u8'), fc.nat(255)),
  fc.tuple(fc.constant('i32'), fc.integer()),
  fc.tuple(fc.constant('f64'), fc.double()),
  fc.tuple(fc.constant('varint'), fc.oneof(fc.maxSafeNat(), fc.constantFrom(127, 128, 2 ** 31, 2 ** 53))),
  fc.tuple(fc.constant('string'), anyText),
  fc.tuple(fc.constant('bytes'), fc.uint8Array({ maxLength: 700, size: 'max' })),
);

test('what is written is read back, also from the middle of a larger buffer', () => {
  fc.assert(
    fc.property(fc.array(item), (items) => {
      const bytes = written((writer) => items.forEach(([kind, value]) => writer[kind](value)));
      const reader = new ByteReader(Buffer.concat([Buffer.of(9), bytes, Buffer.of(9)]).subarray(1, -1));
      expect(items.map(([kind]) => [kind, reader[kind]()])).toEqual(items);
      expect(reader.remaining).toBe(0);
    }),
    SEEDED,
  );
});

test('a read past the end is refused', () => {
  fc.assert(
    fc.property(item, ([kind, value]) => {
      const bytes = written((writer) => writer[kind](value));
      expect(() => new ByteReader(bytes.subarray(0, -1))[kind]()).toThrow(FormatError);
    }),
    SEEDED,
  );
});

test.each(['bytes', 'string', 'count'])('%s does not trust a huge length', (kind) => {
  expect(() => new ByteReader(written((writer) => writer.varint(2 ** 50)))[kind]()).toThrow(FormatError);
});

test('a varint out of range is neither written nor read', () => {
  for (const n of [-1, 0.5, NaN, 2 ** 54]) expect(() => new ByteWriter().varint(n)).toThrow(RangeError);
  expect(() => new ByteReader(new Uint8Array(20).fill(0xff)).varint()).toThrow(FormatError);
});
