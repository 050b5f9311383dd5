import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { PermanentError } from '../../../shared/base/errors.js';
import { Values } from '../../../shared/model/fields.js';
import { DetachedTuple, isTuple } from '../../../shared/wire/base-tuple.js';
import { FormatError } from '../../../shared/wire/bytes.js';
import { registerClass } from '../../../shared/wire/classes.js';
import {
  decodeValue,
  encodeValue,
  freeze,
  frozenSize,
  MAX_VALUE_BYTES,
  MAX_VALUE_DEPTH,
  thaw,
  ValueError,
} from '../../../shared/wire/values.js';
import { anyValue, Point, SEEDED } from './arbitraries.js';

const copy = (value) => decodeValue(encodeValue(value));
const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);

test('every value comes back as it was', () => {
  fc.assert(
    fc.property(anyValue, (value) => {
      expect(copy(value)).toStrictEqual(value);
      expect(thaw(freeze(value))).toStrictEqual(value);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

test('a frozen value shows neither later changes nor changes to a thawed copy', () => {
  const value = { list: [1], bytes: Uint8Array.of(1), buffer: Buffer.of(1) };
  const frozen = freeze(value);
  for (const changed of [value, thaw(frozen)]) for (const part of Object.values(changed)) part[0] = 2;
  freeze({ other: 'value' });
  expect(thaw(frozen)).toStrictEqual({ list: [1], bytes: Uint8Array.of(1), buffer: Buffer.of(1) });
});

test('the size estimate follows the size of every kind that can be large', () => {
  for (const value of ['x'.repeat(1000), new Uint8Array(1000), 16n ** 1000n]) {
    expect(Math.abs(frozenSize(freeze(value)) - encodeValue(value).length)).toBeLessThan(10);
  }
});

test('__proto__ and constructor are ordinary keys', () => {
  const json = '{"__proto__":{"admin":true},"constructor":{"prototype":{"admin":true}}}';
  const record = copy(JSON.parse(json));
  expect(JSON.stringify(record)).toBe(json);
  expect(Object.getPrototypeOf(record)).toBe(Object.prototype);
  const point = copy(Object.setPrototypeOf(JSON.parse(json), Point.prototype));
  expect(JSON.stringify(point)).toBe(json);
  expect(Object.getPrototypeOf(point)).toBe(Point.prototype);
  expect({}.admin).toBeUndefined();
});

test('Values, records with no prototype and shared parts come back plain', () => {
  const shared = { a: 1 };
  const value = new Values(Object.assign(Object.create(null), shared), shared, shared);
  expect(copy(value)).toStrictEqual([shared, shared, shared]);
});

test('values from another realm are understood', () => {
  const source = '({ a: [{}], b: new Map([[1, new Set([2])]]), c: new Date(3), d: Uint8Array.of(4) })';
  expect(copy(runInNewContext(source))).toStrictEqual({
    a: [{}],
    b: new Map([[1, new Set([2])]]),
    c: new Date(3),
    d: Uint8Array.of(4),
  });
});

test('another copy of the package shares classes, tuples and frozen values', async () => {
  vi.resetModules();
  const other = await import('../../../shared/wire/values.js');
  expect(other.freeze).not.toBe(freeze);
  const source = { component: 'c', task: 1, stream: 's', fields: ['p'] };
  const tuple = other.thaw(freeze(new DetachedTuple(source, 'id', [freeze(new Point(1, 2))])));
  expect(isTuple(tuple)).toBe(true);
  expect(copy(tuple).get('p')).toStrictEqual(new Point(1, 2));
});

test('damaged bytes give a value or one of our errors, never a crash', () => {
  fc.assert(
    fc.property(anyValue, fc.nat(), fc.nat(255), (value, at, byte) => {
      const bytes = encodeValue(value);
      expect(() => decodeValue(bytes.subarray(0, at % bytes.length))).toThrow(FormatError);
      bytes[at % bytes.length] = byte;
      try {
        decodeValue(bytes);
      } catch (error) {
        expect(error).toBeOneOf([expect.any(FormatError), expect.any(ValueError)]);
      }
    }),
    SEEDED,
  );
  expect(() => decodeValue(Buffer.alloc(100_000, Buffer.of(11, 1)))).toThrow('levels deep');
  expect(() => decodeValue(Uint8Array.of(1, 1))).toThrow(FormatError);
});

describe('a refusal says what, where and what to do', () => {
  class Stranger {}
  class Tally extends Map {}
  const loop = { list: [] };
  loop.list.push({ owner: loop });

  test.each([
    [() => 1, /^The value is a function/],
    [{ a: [0, { 'b c': Symbol() }] }, /at \.a\[1\]\["b c"\] is a symbol.*Use a string/],
    [new Map([['k', new Stranger()]]), /at \.k is an instance of Stranger.*registerClass\(Stranger\)/],
    [new Point(1, new Tally()), /at \.y is an instance of Tally/],
    [{ reply: Promise.resolve() }, /at \.reply is a Promise\. Await/],
    [new Float32Array(1), /Float32Array\. Use a Uint8Array/],
    [Object.create({ a: 1 }), /inherits from another object/],
    [loop, /at \.list\[0\]\.owner refers back.*Break the cycle/],
    [nested(MAX_VALUE_DEPTH + 1), /more than 100 levels deep/],
  ])('case %#', (value, message) => {
    expect(() => freeze(value)).toThrow(message);
    expect(() => freeze(value)).toThrow(PermanentError);
    expect(copy(nested(MAX_VALUE_DEPTH))).toEqual(nested(MAX_VALUE_DEPTH));
  });

  test('a value that expands without end stops at the size limit', () => {
    let value = new Uint8Array(1 << 20);
    for (let i = 0; i < 50; i++) value = [value, value];
    expect(() => freeze(value)).toThrow(`limit of ${MAX_VALUE_BYTES} bytes`);
  });
});

describe('a registered class', () => {
  test('comes back without its constructor or setters being run', () => {
    const ran = vi.fn();
    class Account {
      constructor() {
        Object.defineProperty(this, 'owner', { value: 'a', enumerable: true });
        ran();
      }
      set owner(value) {
        ran(value);
      }
    }
    registerClass(Account);
    expect(copy(new Account())).toStrictEqual(new Account());
    expect(ran).toHaveBeenCalledTimes(2);
  });

  test('with hidden state needs its own encode and decode, which may use the codec', () => {
    class Secret {
      #text = 'hidden';
      reveal = () => this.#text;
    }
    for (const Class of [Secret, class Heir extends Secret {}, class Oops extends Error {}, RegExp]) {
      expect(() => registerClass(Class)).toThrow('{ encode, decode }');
    }
    registerClass(URL, {
      encode: (url) => encodeValue(url.href),
      decode: (data) => new URL(decodeValue(data)),
    });
    expect(copy(['a', new URL('file:///a'), 'b']).map(String)).toEqual(['a', 'file:///a', 'b']);
  });

  test('can be reloaded, and instances of the earlier one still travel', () => {
    const [Earlier, Later] = [1, 2].map(() => class Reloaded {});
    registerClass(Earlier);
    registerClass(Later);
    expect(copy(new Earlier())).toBeInstanceOf(Later);
  });

  test('is named when it is missing at the reader', () => {
    const bytes = Buffer.from(encodeValue(new Point(1, 2)));
    bytes.write('Paint', bytes.indexOf('Point'));
    expect(() => decodeValue(bytes)).toThrow(/"test\.Paint".*registerClass/);
  });

  test('is checked when it is registered', () => {
    expect(() => registerClass(new Point(1, 2))).toThrow('takes a class');
    expect(() => registerClass(class {})).toThrow('no name');
    expect(() => registerClass(class Half {}, { encode: () => 1 })).toThrow('needs decode');
  });
});
