import { isDeepStrictEqual } from 'node:util';
import { transformSync } from 'esbuild';
import ts from 'typescript';
import { describe, expect, test } from 'vitest';
import { registerClass } from '../../../shared/wire/classes.js';
import { decodeValue, encodeValue } from '../../../shared/wire/values.js';
import { Relay, topologyOf } from '../plan/components.js';

const SOURCE = `
  globalThis.exported = class Counter {
    label = 'open';
    #count;
    constructor(count = 0) { this.#count = count; }
    #next() { return this.#count++; }
    get count() { return this.#count; }
    set count(count) { this.#count = count; }
    async later() { await null; return this.#count; }
    chooseTasks() { return [this.#next()]; }
    describe() { return Object.keys(this).join(); }
    fail() { Object.keys(this); throw new TypeError('its own'); }
  };`;
const TRANSPILED = {
  esbuild: transformSync(SOURCE, { target: 'es2020' }).code,
  'esbuild, minified': transformSync(SOURCE, { target: 'es2020', minify: true, keepNames: true }).code,
  tsc: ts.transpile(SOURCE, { target: ts.ScriptTarget.ES2020 }),
};
const load = (code) => new Function('globalThis', `${code}; return globalThis.exported;`)({});
const copy = (value) => decodeValue(encodeValue(value));
const groupingOf = (custom) =>
  topologyOf((b) => b.setBolt('b', Relay).customGrouping('words', custom)).customGrouping('b', 0);

test('a class whose source shows private members is refused before any copy is made', () => {
  const Counter = load(SOURCE);
  expect(() => registerClass(Counter)).toThrow('registerClass(Counter, { encode, decode })');
  expect(() => groupingOf(new Counter())).toThrow('Give a factory: () => new Counter(...)');
});

test('a grouping shares an object whose source shows private members', () => {
  const counter = new (load(SOURCE))();
  expect(groupingOf({ counter, chooseTasks: () => [] }).counter).toBe(counter);
});

describe.each(Object.entries(TRANSPILED))('a class with private members, transpiled by %s,', (_, code) => {
  test('names the fix when a decoded instance needs one', async () => {
    expect(code).not.toContain('this.#');
    const Counter = load(code);
    class Heir extends Counter {}
    registerClass(Heir);
    const decoded = copy(copy(new Heir(7)));
    const fix = 'registerClass(Heir, { encode, decode })';
    expect(() => decoded.count).toThrow(fix);
    expect(() => (decoded.count = 1)).toThrow(fix);
    expect(() => decoded.chooseTasks()).toThrow(fix);
    await expect(decoded.later()).rejects.toThrow(fix);
  });

  test('travels as its public fields while nothing needs more', () => {
    const Counter = load(code);
    class Heir extends Counter {
      chooseTasks = 'a field';
      later() {
        return 'overridden';
      }
    }
    registerClass(Heir);
    const decoded = copy(new Heir(7));
    expect(isDeepStrictEqual(decoded, new Heir(7))).toBe(true);
    expect(encodeValue(decoded)).toEqual(encodeValue(new Heir(7)));
    expect([decoded.describe(), decoded.later()]).toEqual(['label,chooseTasks', 'overridden']);
    expect(() => decoded.fail()).toThrow(new TypeError('its own'));
  });

  test('travels whole with encode and decode', () => {
    const Counter = load(code);
    registerClass(Counter, { name: 'Counter', encode: ({ count }) => count, decode: (n) => new Counter(n) });
    expect(copy(new Counter(7)).count).toBe(7);
  });

  test('names the fix when the copy of a grouping needs one, and works from a factory', () => {
    const Counter = load(code);
    const holder = {
      counter: new Counter(),
      chooseTasks() {
        return this.counter.chooseTasks();
      },
    };
    expect(groupingOf(new Counter()).describe()).toBe('label');
    expect(() => groupingOf(new Counter()).chooseTasks()).toThrow('give customGrouping a factory');
    expect(() => groupingOf(holder).chooseTasks()).toThrow('give customGrouping a factory');
    expect(groupingOf(() => new Counter(7)).chooseTasks()).toEqual([7]);
  });
});
