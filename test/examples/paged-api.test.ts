import { expect, test } from 'vitest';
import topology from '../../examples/paged-api/topology.js';
import { serve, submit } from './surroundings.js';

const MINUTE_MS = 60_000;
const PAGE_SIZE = 10;
const change = (n) => ({ id: `T${n % 20}`, revision: n, status: 'open', subject: `Edit ${n}` });
const changes = (from, to) => Array.from({ length: to - from }, (_, n) => change(from + n));
const mirrored = (running) => running.resource('tickets').rows.sort((a, b) => a.revision - b.revision);

/** Its cursors have characters that a query must escape. */
async function startApi(log) {
  const api = { log, asked: [], failing: new Set() };
  const url = await serve((query, response) => {
    const after = Number(query.get('after').replace('a&b+', ''));
    api.asked.push(after);
    if (api.failing.delete(after)) return response.writeHead(503).end();
    const tickets = log.slice(after, after + PAGE_SIZE);
    response.end(JSON.stringify({ tickets, cursor: `a&b+${after + tickets.length}` }));
  });
  return Object.assign(api, { url });
}

const poll = (api, options, wired = topology) => submit(wired, { conf: { 'api.url': api.url }, ...options });

test('every page is read once, and what changes later is read five minutes on', async () => {
  const api = await startApi(changes(0, 25));
  const running = await poll(api);
  await running.advance(MINUTE_MS);
  expect(mirrored(running)).toEqual(changes(5, 25));
  expect([...new Set(api.asked)]).toEqual([0, 10, 20, 25]);

  api.log.push(...changes(25, 30));
  api.asked.length = 0;
  await running.advance(3.9 * MINUTE_MS);
  expect(api.asked).toEqual([]);
  await running.advance(MINUTE_MS);
  expect(mirrored(running)).toEqual(changes(10, 30));
  expect(running.acked('changes')).toHaveLength(30);
});

test('an idle API is asked once at each firing', async () => {
  const api = await startApi([]);
  await (await poll(api)).advance(59 * MINUTE_MS);
  expect(api.asked).toHaveLength(12);
});

test('a cron expression wakes the spout on weekdays at eight', async () => {
  const cron = { 'stormless.spout.schedule': 'cron(0 8 ? * MON-FRI *)' };
  const components = topology.components.map((each) =>
    each.kind === 'spout' ? { ...each, confs: [...each.confs, cron] } : each,
  );
  const api = await startApi([]);
  const friday = new Date('2030-01-04T07:00Z');
  const running = await poll(api, { startTime: friday }, new topology.constructor(components, {}));
  await running.advance(59 * MINUTE_MS);
  api.asked.length = 0;
  const askedAfter = async (minutes) => (await running.advance(minutes * MINUTE_MS), api.asked.length);
  expect([await askedAfter(2), await askedAfter(72 * 60 - 2), await askedAfter(2)]).toEqual([1, 1, 2]);
});

test('a page that the API fails to serve is asked for again', async () => {
  const api = await startApi(changes(0, 25));
  api.failing.add(10);
  const running = await poll(api);
  await running.advance(MINUTE_MS);
  expect(mirrored(running)).toEqual(changes(5, 25));
  expect(running.errors()).toHaveLength(1);
});

test('crashes and duplicates leave the newest revision of every ticket', async () => {
  const api = await startApi(changes(0, 95));
  const running = await poll(api, { seed: 3, faults: { crash: 0.3, duplicate: 0.2, throttle: 0.1 } });
  await running.advance(30 * MINUTE_MS);
  expect(mirrored(running)).toEqual(changes(75, 95));
  expect(running.state('changes')).toEqual(new Map([['cursor', 'a&b+95']]));
});
