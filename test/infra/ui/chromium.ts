// For `npm run test:browser`. CHROMIUM names the browser, and SCREENSHOTS a folder for pictures.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, onTestFinished } from 'vitest';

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

export async function open(url) {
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

export async function photograph(page, name) {
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
}

/** Light, dark and narrow. */
export async function photographAll(page, name) {
  if (!process.env.SCREENSHOTS) return;
  await photograph(page, name);
  await page.emulateMedia({ colorScheme: 'dark' });
  await photograph(page, `${name}-dark`);
  await page.setViewportSize({ width: 420, height: 800 });
  await polls(page, 2);
  await photograph(page, `${name}-narrow`);
}

export async function polls(page, count) {
  for (let at = 0; at < count; at++) await page.waitForResponse('**/snapshot');
}

export const choose = (page, component) =>
  page.locator('#components').getByRole('button', { name: component }).click();

export async function submit(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press('Enter');
}

/** Each line of a tree, indented by its depth, and marked if it is on a failed branch. */
export async function drawnTree(page, within = 'body') {
  await page.locator(`${within} .tree`).first().waitFor();
  return page.locator(`${within} .tree li`).evaluateAll((items) =>
    items.map((item) => {
      let indent = '';
      for (let above = item; (above = above.parentElement.closest('.tree li'));) indent += ' ';
      const [title, remark] = item.children;
      return `${indent}${item.matches('.failed') ? '! ' : ''}${title.textContent}${remark.textContent}`.trimEnd();
    }),
  );
}
