import { expect, test } from 'vitest';
import topology from '../../examples/order-enrichment/topology.js';
import { serve, submit } from './surroundings.js';

const order = (n, customerId = `c&${n % 7}`) => ({ orderId: `o${n}`, customerId, totalCents: n });
const orders = (count) => Array.from({ length: count }, (_, n) => order(n));
const customer = (id) => ({ tier: `tier of ${id}`, country: 'NZ' });
const enriched = (each) => ({ ...each, ...customer(each.customerId) });
const found = (query, response) => response.end(JSON.stringify(customer(query.get('id'))));

async function enrich(records, answer, options) {
  const running = await submit(topology, { conf: { 'customers.url': await serve(answer) }, ...options });
  await running.feed('orders', records);
  await running.drain();
  const stored = running.resource('enriched-orders').rows.sort((a, b) => a.totalCents - b.totalCents);
  return { stored, deadLetters: running.deadLetters(), failed: running.failed('orders') };
}

test('lookups overlap, and every order gets its own customer whichever is answered first', async () => {
  const waiting = [];
  let asked = 0;
  const silentUntilTen = (query, response) => {
    waiting.unshift(() => found(query, response));
    if (++asked >= 10) for (const answer of waiting.splice(0)) answer();
  };
  const { stored, failed } = await enrich(orders(40), silentUntilTen);
  expect([stored, failed]).toEqual([orders(40).map(enriched), []]);
});

test('an order waits out an outage of the customer service', async () => {
  let failures = 3;
  const flaky = (query, response) =>
    failures-- > 0 ? response.writeHead(503).end() : found(query, response);
  const { stored, failed } = await enrich([order(1)], flaky);
  expect([stored, failed.length]).toEqual([[enriched(order(1))], 3]);
});

test('an unknown customer or a malformed order is dead-lettered, and holds nothing up', async () => {
  const answer = (query, response) =>
    query.get('id') === 'gone' ? response.writeHead(404).end() : found(query, response);
  const { stored, deadLetters } = await enrich(
    [{ ...order(1), totalCents: '1' }, order(2, 'gone'), order(3)],
    answer,
  );
  expect(stored).toEqual([enriched(order(3))]);
  expect(deadLetters.map(({ reason }) => reason).sort()).toEqual([
    expect.stringContaining('There is no customer "gone"'),
    expect.stringContaining('totalCents'),
  ]);
});

test('faults lose no order', async () => {
  const faults = { duplicate: 0.2, crash: 0.2, throttle: 0.1, partialSend: 0.1 };
  const { stored, deadLetters } = await enrich(orders(100), found, { faults });
  expect([stored, deadLetters]).toEqual([orders(100).map(enriched), []]);
});
