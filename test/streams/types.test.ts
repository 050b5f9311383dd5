import { expect, test } from 'vitest';
import { compileErrors } from '../docs/code-blocks.js';

const HEAD = `
import { BasicBolt } from 'stormless';
import { ConsoleBolt } from 'stormless/connectors';
import type { Stream } from 'stormless/streams';
declare const orders: Stream<{ shop: string; cents: number; note?: string }>;
declare const visits: Stream<{ site: string; at: number }>;
declare const Ship: new () => BasicBolt<{ address: string }>;
const totals = orders.keyBy('shop').aggregate('totals', (of) => ({ n: of.count(), best: of.maxBy('cents') }));
`;

/** Each wrong use, beside the nearest right one. */
const USES = [
  ["orders.keyBy('shop')", "orders.keyBy('shops')"],
  ["visits.withTime('at')", "visits.map(({ site }) => ({ site })).withTime('at')"],
  [
    "orders.keyBy().aggregate('a', (of) => ({ n: of.avg('cents') }))",
    "orders.keyBy().aggregate('a', (of) => ({ n: of.avg('shop') }))",
  ],
  ['visits.keyBy().window({ session: { minutes: 1 } })', 'visits.window({ session: { minutes: 1 } })'],
  [
    'visits.keyBy().window({ sliding: { hours: 1 }, every: { minutes: 1 } })',
    'visits.keyBy().window({ sliding: { hours: 1 } })',
  ],
  [
    "orders.keyBy().aggregate('a', (of) => ({ n: of.max('cents') })).map(({ n }) => ({ n: n + 1 }))",
    "orders.keyBy().aggregate('a', (of) => ({ n: of.max('cents').where(() => true) })).map(({ n }) => ({ n: n + 1 }))",
  ],
  ['visits.merge(visits)', 'visits.merge(orders)'],
  [
    "visits.merge(visits.map((row) => ({ ...row, site: 'a' as const })), visits.map((row) => ({ ...row, n: 1 })), ...[visits])",
    'visits.merge(visits.map(({ site }) => ({ site })))',
  ],
  [
    "orders.lookup('a', { key: ({ shop }) => shop, load: () => new Map([['a', 1]]), as: 'n' }).filter(({ n = 0 }) => n > 0)",
    "orders.lookup('a', { key: ({ shop }) => shop, load: () => ({ a: 1 }), as: 'n' })",
  ],
  ['orders.map(async ({ cents }) => ({ cents }))', 'orders.map(({ cents }) => cents)'],
  [
    "totals.forEach('a', ({ shop, best, revision }) => shop + best.cents + revision)",
    "totals.forEach('a', ({ cents }) => cents)",
  ],
  [
    "orders.keyBy('shop').join('a', visits.keyBy('site')).filter(({ right }) => right.at > 0)",
    "orders.keyBy('shop').leftJoin('a', visits.keyBy('site'), {}).filter(({ right }) => right.at > 0)",
  ],
  [
    "totals.to('a', () => new ConsoleBolt({ format: ({ n }) => n.toFixed() }))",
    "totals.to('a', () => new ConsoleBolt({ format: ({ m }) => m }))",
  ],
  ["orders.map(({ shop }) => ({ address: shop })).to('a', Ship)", "orders.to('a', Ship)"],
];

test('each wrong use is refused by the compiler, and the right one beside it is not', () => {
  const blocks = USES.flat().map((use) => ({ page: use, line: 1, code: HEAD + use }));
  const errors = compileErrors(blocks);
  const refused = blocks.filter((block) => errors.get(block).length > 0).map(({ page }) => page);
  expect(refused).toEqual(USES.map(([, wrong]) => wrong));
}, 120_000);
