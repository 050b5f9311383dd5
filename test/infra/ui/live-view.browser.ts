// Run by `npm run test:browser`. CHROMIUM names the browser, and SCREENSHOTS a folder for pictures.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { HOSTILE, HOSTILE_THROW_LINE, HTML_ERROR, HTML_TUPLE, LARGE } from './topologies.js';
import { moduleWith, running } from './viewed.js';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];
let browser;

beforeAll(async () => {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath)
    throw new Error('Chromium is not on the PATH. Install it, or set CHROMIUM to its path.');
  browser = await chromium.launch({ executablePath, args: QUIET, chromiumSandbox: process.getuid?.() !== 0 });
});
afterAll(() => browser?.close());

async function open(url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  onTestFinished(() => page.close());
  page.setDefaultTimeout(60_000);
  const seen = { origins: new Set(), complaints: [] };
  page.on('request', (request) => seen.origins.add(new URL(request.url()).origin));
  page.on('console', (message) => seen.complaints.push(message.text()));
  page.on('pageerror', (error) => seen.complaints.push(error.message));
  await page.goto(url);
  return { page, seen };
}

async function photograph(page, name) {
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
}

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
  await page.locator('.tree code').waitFor();
  for (const part of ['.roots', '.tree', '#dead-letters'])
    expect(await page.innerText(part)).toContain(HTML_TUPLE);
  for (const part of ['#errors', '.tree', '#dead-letters'])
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
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  expect(await page.locator('tr.task th').allInnerTexts()).toEqual(['task 0', 'task 1']);

  await page.locator('.roots button', { hasText: 'a a a b' }).focus();
  for (let polls = 0; polls < 2; polls++) await page.waitForResponse('**/snapshot');
  await page.keyboard.press('Space');
  await page.getByText('9 tuples, acked').waitFor();
  expect(await page.locator('.tree ul ul ul code').allInnerTexts()).toContain("{ word: 'a', count: 3 }");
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
  const { run, page } = await openEnded();
  run.child.kill('SIGINT');
  expect((await run.ended).code).toBe(0);
  await page.getByRole('alert').getByText('The connection is lost').waitFor();
  expect(await page.locator('.node').count()).toBe(3);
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
  await photograph(page, 'large');
});
