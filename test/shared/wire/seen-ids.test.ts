import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteReader, FormatError } from '../../../shared/wire/bytes.js';
import { SeenIds } from '../../../shared/wire/seen-ids.js';
import { SEEDED, seededRandom, written } from './arbitraries.js';

const store = (seen) => written((writer) => seen.write(writer));
const reload = (seen) => SeenIds.read(new ByteReader(store(seen)));

test('the set agrees with a plain model through adding, absorbing, forgetting and storing', () => {
  const WORDS = [0, 1, 2, 3, 4, 5, 6, 7].map((n) => [n & 1, -(n & 2), (n & 4) << 29]);
  const SLOTS = [0, 1, 31, 32, 128, 255];
  const time = fc.integer({ min: 2 ** 31 - 5, max: 2 ** 31 + 5 }).map((secs) => secs * 1000);
  const round = fc.record({
    adds: fc.array(fc.tuple(fc.constantFrom(...WORDS), fc.constantFrom(...SLOTS), time), {
      maxLength: 30,
      size: 'max',
    }),
    cutoff: fc.option(time),
    absorbed: fc.boolean(),
    reloaded: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(round), (rounds) => {
      let seen = new SeenIds();
      const model = new Map();
      for (const { adds, cutoff, absorbed, reloaded } of rounds) {
        const target = absorbed ? new SeenIds() : seen;
        for (const [words, slot, nowMs] of adds) {
          target.add(...words, slot, nowMs);
          const { slots = [], lastMs = 0 } = model.get(words) ?? {};
          model.set(words, { slots: [...slots, slot], lastMs: Math.max(lastMs, nowMs) });
        }
        if (absorbed) seen.absorb(target);
        if (reloaded) seen = reload(seen);
        if (cutoff) seen.forgetBefore(cutoff);
        for (const [words, { lastMs }] of model) if (cutoff && lastMs < cutoff) model.delete(words);
        expect(WORDS.map((words) => SLOTS.filter((slot) => seen.has(...words, slot)))).toEqual(
          WORDS.map((words) => SLOTS.filter((slot) => model.get(words)?.slots.includes(slot))),
        );
        expect(seen.isEmpty).toBe(model.size === 0);
      }
    }),
    SEEDED,
  );
});

test('an id is never forgotten early, and at most a second late', () => {
  const seen = new SeenIds();
  seen.add(1, 2, 3, 0, 10_001);
  seen.forgetBefore(10_001);
  expect(seen.has(1, 2, 3, 0)).toBe(true);
  seen.forgetBefore(11_001);
  expect([seen.has(1, 2, 3, 0), seen.sizeBytes]).toEqual([false, 0]);
});

test('a large set keeps all its ids and no others', () => {
  const ids = Array.from({ length: 100_000 }, seededRandom(1)).map((n) => [n, ~n, n >>> 3, n & 255]);
  const step = new SeenIds();
  for (const id of ids.slice(0, 50_000)) step.add(...id, 0);
  const seen = new SeenIds();
  seen.absorb(reload(step));
  expect(ids.findIndex((id, i) => seen.has(...id) !== i < 50_000)).toBe(-1);
  expect(store(seen).length / seen.sizeBytes).toBeCloseTo(0.9, 1);
});

test('consecutive ids take under two bits each', () => {
  const seen = new SeenIds();
  for (let id = 0; id < 25_600; id++) seen.add(id >> 8, 0, 0, id & 255, 0);
  expect(store(seen).length).toBeLessThan(25_600 / 4);
});

test('a damaged set is refused', () => {
  const seen = new SeenIds();
  seen.add(1, 2, 3, 4, 0);
  const huge = written((writer) => writer.varint(2 ** 40));
  for (const bytes of [huge, store(seen).subarray(0, -1), store(seen).with(17, 4)]) {
    expect(() => SeenIds.read(new ByteReader(bytes))).toThrow(FormatError);
  }
});
