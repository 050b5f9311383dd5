import { expect, onTestFinished, test } from 'vitest';
import { findTopology } from '../../../infra/operate/find-topology.js';
import { DeployedSource } from '../../../infra/ui/deployed/deployed-source.js';
import { askOf } from '../../../infra/ui/questions.js';
import { serveLiveView } from '../../../infra/ui/server.js';
import { choose, drawnTree, open, photographAll, submit } from './chromium.js';
import { deployedMetering, usage } from './logged.js';

test("a deployed topology's page has its windows, keys, charts, traces and dead letters", async () => {
  const bad = Array.from({ length: 25 }, (_, at) => usage(`b${at}`, '10:00', -1));
  await deployedMetering([usage('a', '09:50'), usage('c', '10:05', 5), usage('d', '10:20', 7), ...bad]);
  const view = await serveLiveView(askOf(new DeployedSource(await findTopology('shop'))), 0);
  onTestFinished(() => view.close());
  const { page, seen } = await open(view.url);

  await choose(page, 'hourly');
  await page
    .locator('.waits li', { hasText: 'Waiting. No window is due yet' })
    .getByText('Watermark: 2020-01-01T10:2')
    .waitFor();
  await submit(page, 'Key', 'acme');
  await page.locator('#lookup').getByText('2 tuples: { units: 12 }').waitFor();
  expect(await page.innerText('figcaption')).toBe('Tuples a second over the last 60 min, at most 0.05');
  expect(await page.innerText('#errors')).toContain('Caused by RangeError: below zero');

  await submit(page, 'Message id', 'c');
  expect((await drawnTree(page, '#trees')).join('\n')).toMatch(/hourly task \d: acked/);

  await page.getByRole('button', { name: 'Next' }).click();
  await page.getByText('21 to 25 of 25').waitFor();
  await page.locator('.letters button').first().click();
  expect((await drawnTree(page, '#letter')).at(-1)).toMatch(/^ +! check task 0: failed$/);
  expect(seen.complaints).toEqual([]);
  await photographAll(page, 'deployed');
});
