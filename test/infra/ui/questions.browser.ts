// The questions that one opens the live view for.
import { expect, test } from 'vitest';
import clickJoin from '../../../examples/click-join/topology.js';
import { choose, drawnTree, open, photographAll, submit } from './chromium.js';
import { DIRECT, METERING, SILENCE } from './topologies.js';
import { topologyOf, viewing } from './viewed.js';

const metering = await topologyOf(METERING);
const startTime = Date.UTC(2030, 0, 1, 11, 30);
const usage = (id, customer, time, units = 1, note = '') => ({
  id,
  customer,
  at: `2030-01-01T${time}:00Z`,
  units,
  note,
});
const lineOf = (text) => `topology.ts:${METERING.split('\n').findIndex((line) => line.includes(text)) + 1}:`;
const rowOf = (page, component) =>
  page.locator('#components tr', { has: page.getByRole('button', { name: component }) });

async function opened(topology, spout, records, waitMs = 10_000) {
  const viewed = await viewing(topology, { startTime });
  if (records.length > 0) await viewed.feed(spout, records);
  await viewed.run.advance(waitMs);
  return { ...viewed, ...(await open(await viewed.serve())) };
}

test('a window that is not yet due shows its watermark and when it fires, and looks healthy', async () => {
  const records = [
    usage('a', 'acme', '09:50'),
    usage('b', 'acme', '10:05', 5),
    usage('c', 'acme', '10:20', 7),
  ];
  const { page, seen } = await opened(metering, 'usage', records);
  await choose(page, 'hourly');
  expect(await rowOf(page, 'hourly').locator('td.good').innerText()).toBe('Waiting');
  expect(await page.locator('.node.warn, .node.bad').count()).toBe(0);
  await page
    .locator('.waits li', { hasText: 'Watermark: 2030-01-01T10:20:00.000Z' })
    .getByRole('button')
    .click();
  await page.getByText('has 1 key with an open window').waitFor();
  expect(await page.innerText('#dues tbody')).toBe(
    "'acme'\twindow\tonce the watermark passes 2030-01-01T10:59:59.999Z",
  );
  expect(await page.innerText('tr.task:has(meter) td:has(meter)')).toMatch(/ B of 64 MB/);

  await submit(page, 'Key', 'acme');
  await page.locator('#lookup').getByText('2 tuples: { units: 12 }').waitFor();
  expect(seen.complaints).toEqual([]);
  await photographAll(page, 'waiting');
});

test('a window that a failing tuple holds back names the shard, and the way leads to the line', async () => {
  const records = [
    usage('a', 'acme', '09:50'),
    usage('b', 'acme', '09:55', 'busy'),
    usage('c', 'acme', '10:20'),
  ];
  const { page } = await opened(metering, 'usage', records, 180_000);
  await page.locator('.node.warn', { hasText: 'hourly' }).getByText('Held back', { exact: true }).click();
  expect(await page.innerText('.waits li.open')).toMatch(
    /Held back\. A window has been due for 3 min, but shard \S+ of "usage"/,
  );
  await page.locator('#dues').getByText('once the watermark passes 2030-01-01T09:59:59.999Z').waitFor();
  await page.locator('.roots button').first().click();
  await page.locator('.tree .reason').getByText(lineOf('429')).waitFor();
  expect(await page.innerText('#errors')).toMatch(
    new RegExp(`FailedError: The API says 429.\\s+at check .*${lineOf('429')}`),
  );
  await photographAll(page, 'held');
});

test("a timer shows when it is due, what holds it, and that it fails; and a key's state is looked up", async () => {
  const { page, run, feed } = await opened(await topologyOf(SILENCE), 'beats', [{ device: 'cursed' }]);
  await choose(page, 'watch');
  await page.locator('#dues').getByText('once the clock passes 2030-01-01T11:31:0').waitFor();
  await submit(page, 'Key', 'cursed');
  await page.locator('#lookup').getByText('{ beats: 1 }').waitFor();
  await submit(page, 'Key', 'nobody');
  await page.getByText('No task keeps anything for nobody').waitFor();

  await feed('beats', [{ device: 'bad' }]);
  await run.advance({ minutes: 3 });
  await page.getByText(/A timer has been due for 2 min, but shard \S+ of "beats"/).waitFor();
  await run.advance({ minutes: 16 });
  await rowOf(page, 'watch').locator('td.bad').getByText('Failing').waitFor();
});

test('a source that is behind shows its lag and its waiting records', async () => {
  const slow = await topologyOf(
    METERING.replace("repartition('check')", "repartition('check', { perSecond: 1 })"),
  );
  const records = Array.from({ length: 50_000 }, (_, at) => usage(`e${at}`, 'acme', '09:51'));
  const { page } = await opened(slow, 'usage', records, 300_000);
  const cells = () => rowOf(page, 'usage').locator('td').allInnerTexts();
  await page.locator('#components').waitFor();
  expect([(await cells())[2], (await cells())[7]]).toEqual([
    '5 min',
    expect.stringMatching(/^[34]\d,\d{3}$|^50,000$/),
  ]);
});

test('a skewed task names its hot keys', async () => {
  const customerOf = (at) => (at % 10 < 6 ? 'whale' : `small-${at}`);
  const records = Array.from({ length: 5000 }, (_, at) => usage(`e${at}`, customerOf(at), '10:00'));
  const { page } = await opened(metering, 'usage', records, 30_000);
  expect(await rowOf(page, 'total').locator('td.warn').innerText()).toMatch(/^2\.\d\d×\s*'whale'$/);
  await choose(page, 'total');
  const hot = await page.locator('tr.task td.prose').allInnerTexts();
  expect(hot.sort()).toEqual([expect.stringMatching(/^'whale' 8\d%\s*$/), ...Array(3).fill('none has 1%')]);
});

test('a failed branch is marked, beside the bolts that took the tuple and emitted nothing', async () => {
  const { page } = await opened(await topologyOf(DIRECT), 'numbers', []);
  await page.locator('.roots button').first().click();
  expect((await drawnTree(page)).sort()).toEqual([
    '  ! all task 2: failed',
    '  all task 0: acked',
    '  all task 1: acked',
    " ! { text: 'hello' } on news",
    '! numbers task 0: heard of 1 failure',
  ]);
});

test('each edge of a direct grouping counts what its bolt was sent', async () => {
  const { page, source } = await opened(await topologyOf(DIRECT), 'numbers', []);
  source.end();
  await page.getByText('tuples in all').waitFor();
  const countTo = (bolt) =>
    page
      .locator('.label', { hasText: `numbers to ${bolt}:` })
      .locator('.rate')
      .textContent();
  expect([await countTo('few'), await countTo('many')]).toEqual(['10', '90']);
});

test('dead letters page, and one opens its whole values and its tree, though no sample had it', async () => {
  const note = `${'long '.repeat(1000)}end`;
  const good = Array.from({ length: 3000 }, (_, at) => usage(`g${at}`, 'acme', '10:00'));
  const bad = Array.from({ length: 45 }, (_, at) => usage(`b${at}`, 'acme', '10:00', -1, note));
  const { page } = await opened(metering, 'usage', [...good, ...bad], 30_000);
  const seen = new Set();
  for (const range of ['1 to 20', '21 to 40', '41 to 45']) {
    await page.getByText(`${range} of 45`).waitFor();
    for (const text of await page.locator('.letters code').allInnerTexts()) seen.add(/b\d+/.exec(text)[0]);
    await page.getByRole('button', { name: 'Next' }).click({ force: true });
  }
  expect(seen.size).toBe(45);
  await page.locator('.letters button').last().click();
  expect(await page.innerText('#letter .whole')).toContain(note);
  expect((await drawnTree(page, '#letter')).at(-1)).toMatch(/^ +! check task 0: failed$/);
  expect(await page.innerText('#letter .reason')).toContain(lineOf('below zero'));
  await photographAll(page, 'letters');
  for (const range of ['21 to 40', '1 to 20']) {
    await page.getByRole('button', { name: 'Previous' }).click();
    await page.getByText(`${range} of 45`).waitFor();
  }
});

test('errors are grouped by the line that threw them, and show their cause', async () => {
  const records = [usage('x', 'acme', '10:00', 999), usage('y', 'acme', '10:00', 5000)];
  for (let at = 0; at < 30; at++) records.push(usage(`b${at}`, 'acme', '10:00', -1));
  const { page } = await opened(metering, 'usage', records);
  await page.locator('#errors li').first().waitFor();
  const errors = await page.locator('#errors li').allInnerTexts();
  expect(errors).toEqual([
    expect.stringMatching(
      new RegExp(`30 times.*Caused by RangeError: below zero.*${lineOf('below zero')}`, 's'),
    ),
    expect.stringMatching(new RegExp(`1 time,.*Refused.*${lineOf('> 1000')}`, 's')),
    expect.stringMatching(new RegExp(`1 time,.*Refused.*${lineOf('999')}`, 's')),
  ]);
});

test('a message id is followed: past, yet to come, repeated or late', async () => {
  const { page, run, feed } = await opened(metering, 'usage', [
    usage('a', 'acme', '09:50'),
    usage('b', 'acme', '10:20'),
  ]);
  await submit(page, 'Message id', 'b');
  await page.getByText('Message id: b').waitFor();
  expect((await drawnTree(page)).join('\n')).toMatch(/hourly task \d: acked, taken into its windows/);

  await submit(page, 'Message id', 'straggler');
  await page.getByText('If one comes, it is followed').waitFor();
  const flood = Array.from({ length: 3000 }, (_, at) => usage(`e${at}`, 'acme', '10:21'));
  await feed('usage', [...flood, usage('straggler', 'acme', '09:55'), usage('b', 'acme', '10:20')]);
  await run.advance(10_000);
  await page.getByText('dead-lettered. Message id: straggler').waitFor();
  expect(await page.innerText('.tree .reason')).toMatch(/"hourly" got a tuple \d+ ms late/);
  await photographAll(page, 'followed');

  await submit(page, 'Message id', 'b');
  await page.getByText('dropped 1 repeat').first().waitFor();
});

test('a tuple that is anchored to a fresh tuple and to one from state is in both trees', async () => {
  const { page, run, feed } = await opened(clickJoin, 'impressions', [
    { impressionId: 'i1', campaign: 'sale' },
  ]);
  await feed('clicks', [{ clickId: 'c1', impressionId: 'i1' }]);
  await run.advance(10_000);
  await page.locator('.roots button').nth(1).waitFor();
  for (const spout of ['impressions', 'clicks']) {
    await page.locator('.roots button', { hasText: new RegExp(`^${spout}`) }).click();
    await page.locator('.tree > ul > li > strong').getByText(spout).waitFor();
    expect((await drawnTree(page)).slice(3)).toEqual([
      "   { clickId: 'c1', impressionId: 'i1', campaign: 'sale' }",
      '    store task 0: acked',
    ]);
  }
});
