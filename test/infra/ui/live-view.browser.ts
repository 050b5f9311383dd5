import { expect, test } from 'vitest';
import { choose, open, photograph, photographAll, polls } from './chromium.js';
import { HOSTILE, HOSTILE_THROW_LINE, HTML_ERROR, HTML_TUPLE, LARGE, SLOWING } from './topologies.js';
import { moduleWith, running } from './viewed.js';

async function openEnded() {
  const run = running(moduleWith(HOSTILE), '--drain', '--ui');
  const url = await run.url();
  const { page, seen } = await open(url);
  await page.getByRole('status').getByText('The run has ended').waitFor();
  return { run, url, page, seen };
}

test('HTML in a tuple, an error and a name stays text, and nothing comes from elsewhere', async () => {
  const { url, page, seen } = await openEnded();
  await page.locator('.roots button', { hasText: 'onerror' }).click();
  await page.locator('.letters button').click();
  for (const part of ['#trees', '#letter']) await page.locator(`${part} .tree`).waitFor();
  for (const part of ['.roots', '.tree', '.letters', '#letter'])
    expect(await page.innerText(part)).toContain(HTML_TUPLE);
  for (const part of ['#errors', '.tree', '.letters', '#letter'])
    expect(await page.innerText(part)).toContain(HTML_ERROR);
  for (const part of ['#graph', '#components'])
    expect(await page.textContent(part)).toContain('<u>count</u>');
  expect(await page.innerText('#errors')).toContain(`topology.ts:${HOSTILE_THROW_LINE}:`);
  expect(await page.locator('body :is(img, script, b, i, u)').count()).toBe(0);
  expect(await page.title()).toMatch(/ · Stormless$/);
  expect(seen).toEqual({ origins: new Set([new URL(url).origin]), complaints: [] });
  await photograph(page, 'hostile');
});

test('the keyboard opens tasks and trees, and keeps its place as the figures refresh', async () => {
  const { page } = await openEnded();
  for (const key of ['Tab', 'ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
  expect(await page.locator('tr.task th').allInnerTexts()).toEqual(['task 0', 'task 1']);

  await page.locator('.roots button', { hasText: 'a a a b' }).focus();
  await polls(page, 2);
  await page.keyboard.press('Space');
  await page.getByText('9 tuples, acked').waitFor();
  expect(await page.locator('.tree code').allInnerTexts()).toContain("{ word: 'a', count: 3 }");
});

test('the page follows the colour scheme', async () => {
  const { page } = await openEnded();
  const brightness = {};
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    brightness[colorScheme] = await page.evaluate(
      '["backgroundColor", "color"].map((name) => Number(/\\d+/.exec(getComputedStyle(document.body)[name])))',
    );
    await photograph(page, colorScheme);
  }
  expect(brightness.light[0] - brightness.light[1]).toBeGreaterThan(150);
  expect(brightness.dark[1] - brightness.dark[0]).toBeGreaterThan(150);
});

test('a lost connection is told, and the last figures stay', async () => {
  const run = running(moduleWith(SLOWING), '--ui');
  const { page } = await open(await run.url());
  await page.getByRole('status').getByText('Running').waitFor();
  run.child.kill('SIGKILL');
  await page.getByRole('alert').getByText('The connection is lost').waitFor();
  expect(await page.locator('.node').count()).toBe(2);
});

test('a page that is opened late shows the present rate, and the burst before it in a chart', async () => {
  const run = running(moduleWith(SLOWING), '--ui');
  await run.prints('stdout', 'quiet for 8 s');
  const { page } = await open(await run.url());
  await page.locator('.label .rate').waitFor();
  expect(await page.textContent('.label .rate')).toBe('0/s');
  await choose(page, 'take');
  const [rate, lag] = await page.locator('figcaption').allInnerTexts();
  expect(rate).toMatch(/^Tuples a second over the last \d+ s, at most [1-9]/);
  expect(lag).toMatch(/^Lag over the last/);
  // The line falls from the top of its chart to the bottom.
  expect(await page.getAttribute('figure path', 'd')).toMatch(/,0\.0\D.*L100\.0,20\.0$/);
});

test('thirty components fit the page at a legible size, apart from each other, with rates on the edges', async () => {
  const { page, seen } = await open(await running(moduleWith(LARGE), '--ui').url());
  await page
    .locator('.label', { hasText: 'audit to alert' })
    .getByText(/^[\d.]*[1-9][\d.]*\/s$/)
    .waitFor();
  const boxes = await page
    .locator('.node rect')
    .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
  const overlap = (a, b) =>
    a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  expect(boxes).toHaveLength(30);
  expect(
    boxes.filter((box) => box.width < 120 || box.right > 1280 || boxes.some((other) => overlap(box, other))),
  ).toEqual([]);
  expect(seen.complaints).toEqual([]);
  await photographAll(page, 'large');
});

test('at 420 px names can be read, and only the graph and the tables scroll sideways', async () => {
  const { page } = await open(await running(moduleWith(LARGE), '--ui').url());
  await page.setViewportSize({ width: 420, height: 800 });
  await polls(page, 2);
  await choose(page, 'audit');
  const heights = await page
    .locator('.node .name')
    .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().height));
  expect(heights).toHaveLength(30);
  expect(Math.min(...heights)).toBeGreaterThanOrEqual(12);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(420);
});

test('among thirty components the first tuple is a few tabs away, and keeps the focus as it ages out', async () => {
  const url = await running(moduleWith(LARGE), '--ui').url();
  const { page } = await open(url);
  await page.locator('.roots button').first().waitFor();
  let tabs = 0;
  for (; (await page.locator('.roots button:focus').count()) === 0 && tabs < 100; tabs++)
    await page.keyboard.press('Tab');
  expect(tabs).toBeLessThanOrEqual(6);

  const values = await page.innerText('.roots button:focus code');
  const { roots } = await (await fetch(`${url}snapshot`)).json();
  const isListed = async () =>
    (await (await fetch(`${url}snapshot`)).json()).roots.some(({ id }) => id === roots[0].id);
  while (await isListed()) await polls(page, 1);
  await polls(page, 2);
  expect(await page.innerText('.roots button:focus code')).toBe(values);
  await page.keyboard.press('Enter');
  expect(await page.innerText('.tree code')).toBe(values);
});
