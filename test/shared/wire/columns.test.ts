import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteReader, FormatError } from '../../../shared/wire/bytes.js';
import { ColumnBuilder } from '../../../shared/wire/column-builder.js';
import { readColumn, writeColumn } from '../../../shared/wire/columns.js';
import { freeze } from '../../../shared/wire/values.js';
import { anyInteger, anyNumber, anyText, anyValue, hex, SEEDED, written } from './arbitraries.js';

const pack = (values) => written((writer) => writeColumn(writer, values));

test.each([
  ['strings', anyText],
  ['small integers', fc.integer({ min: -(2 ** 51), max: 2 ** 51 })],
  ['integers', anyInteger],
  ['numbers', anyNumber],
  ['anything', anyValue.map(freeze)],
])('a column of %s comes back as it was, and is refused when cut', (_name, value) => {
  fc.assert(
    fc.property(fc.array(value), (values) => {
      const bytes = pack(values);
      const reader = new ByteReader(bytes);
      expect(readColumn(reader, values.length)).toEqual(values);
      expect(reader.remaining).toBe(0);
      expect(() => readColumn(new ByteReader(bytes.subarray(0, -1)), values.length)).toThrow(FormatError);
    }),
    SEEDED,
  );
});

test.each([[['a\ud83d', '\ude00b']], [['\ufeff', '']], [[2 ** 51, -(2 ** 51), 2 ** 51]], [[0, -0]]])(
  'the edge case %j survives',
  (values) => expect(readColumn(new ByteReader(pack(values)), values.length)).toEqual(values),
);

test('times that are close together take about a byte each', () => {
  expect(pack(Array.from({ length: 1000 }, (_, i) => 1.7e12 + i * 20)).length).toBeLessThan(1010);
});

test('a wrong count or layout is refused', () => {
  expect(() => readColumn(new ByteReader(pack([1])), 2 ** 40)).toThrow(FormatError);
  expect(() => readColumn(new ByteReader(pack(['a', 'b'])), 1)).toThrow(FormatError);
  expect(() => readColumn(new ByteReader(Uint8Array.of(9, 0)), 1)).toThrow(FormatError);
});

test('a column built value by value has the bytes of one written whole', () => {
  const words = fc.array(fc.oneof(fc.string({ maxLength: 8 }), fc.constantFrom('é', '😀', 'x'.repeat(300))));
  const others = fc.array(fc.oneof(anyText, anyValue.map(freeze), fc.constant('\ud83d')), { maxLength: 3 });
  fc.assert(
    fc.property(words, others, words, (...parts) => {
      const builder = new ColumnBuilder();
      for (const value of parts.flat()) builder.add(value);
      expect(hex(written((writer) => builder.write(writer)))).toBe(hex(pack(parts.flat())));
    }),
    SEEDED,
  );
});
