import { afterEach, expect, test, vi } from 'vitest';
import { runStreams } from './harness.js';

const SALES = [1, 2, 3].map((at) => ({ shop: 'a', cents: 5, at }));
const count = (of) => ({ count: of.count() });
const hourly = (keyed) => keyed.window({ tumbling: { hours: 1 } });

afterEach(() => vi.restoreAllMocks());

async function warningsOf(program) {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  await runStreams({ sales: SALES }, program);
  return write.mock.calls.map(([line]) => String(line)).filter((line) => line.includes('warn:'));
}

test.each([
  ['an aggregate', (s) => s.keyBy('shp').aggregate('step', count)],
  ['a window', (s) => hourly(s.withTime('at').keyBy('shp')).aggregate('step', count)],
  ['distinct', (s) => s.keyBy('shp').distinct('step', { within: { days: 1 } })],
  ['process', (s) => s.keyBy('at', 'shp').process('step', { init() {}, onRow() {} })],
  ['the left of a join', (s) => s.keyBy('shp').join('step', s.keyBy('shop'))],
  ['the right of a join', (s) => s.keyBy('shop').join('step', s.keyBy('shp'))],
  ['a count of values', (s) => s.keyBy().aggregate('step', (of) => ({ n: of.countDistinct('shp') }))],
  [
    "a window's filtered maximum",
    (s) => hourly(s.keyBy()).aggregate('step', (of) => ({ n: of.max('shp').where(() => true) })),
  ],
])('a misspelt field in %s is warned of once, with the right name', async (_step, program) => {
  expect(await warningsOf(program)).toEqual([
    expect.stringMatching(/\[step\].*no field "shp", only: .*cents.*Did you mean "shop"\?/),
  ]);
});

test('a key that the rows lack is warned of though no field is like it', async () => {
  expect(await warningsOf((s) => s.keyBy('store').aggregate('step', count))).toEqual([
    expect.stringContaining('All rows without it share a key.'),
  ]);
});

test('a field that a sum may pass over, and a key that is null, are not warned of', async () => {
  const program = (s) =>
    s
      .map((row) => ({ ...row, shop: null }))
      .keyBy('shop')
      .aggregate('step', (of) => ({ tips: of.sum('tip'), cents: of.sum('cents'), odd: of.sum('cents2') }));
  expect(await warningsOf(program)).toEqual([]);
});

test('a misspelt time dead-letters its rows with the right name', async () => {
  const { reasons } = await runStreams({ sales: [{ madeAt: 1 }] }, (s) => s.withTime('madeat'));
  expect(reasons).toEqual([
    expect.stringContaining('no field "madeat", only: madeAt. Did you mean "madeAt"?'),
  ]);
});
