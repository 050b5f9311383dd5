import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { open, photograph } from './chromium.js';
import { HOSTILE } from './topologies.js';
import { moduleWith, running } from './viewed.js';

const statusOf = (page, text) => page.getByRole('status').getByText(text).waitFor();
const alertOf = (page, text) => page.getByRole('alert').getByText(text).waitFor();
const ackedOf = (page, bolt) => page.locator('#components tr', { hasText: bolt }).locator('td').nth(4);

test("under --watch the page says why a run did not start or has died, and drops the old code's tree", async () => {
  const file = moduleWith('export const = 1');
  const run = running(file, '--watch', '--ui');
  const { page } = await open(await run.url());
  await alertOf(page, /topology\.ts:1: /);
  await statusOf(page, 'The run has failed');
  await photograph(page, 'syntax-error');

  writeFileSync(file, HOSTILE.replace("['word']);\nexport", "['wrod']);\nexport"));
  await alertOf(page, 'Did you mean "word"?');

  writeFileSync(file, HOSTILE);
  await page.locator('.roots button', { hasText: 'a a a b' }).click();
  await page.getByText('9 tuples, acked').waitFor();
  expect(await page.getByRole('alert').innerText()).toBe('');

  // The new code's first tuple has the same id.
  writeFileSync(file, HOSTILE.replace('a a a b', 'x y'));
  await page.locator('.roots button', { hasText: 'x y' }).waitFor();
  expect(await page.locator('.tree').count()).toBe(0);

  writeFileSync(
    file,
    HOSTILE.replace('const word =', 'setTimeout(() => process.exit(3), 3000); const word ='),
  );
  await alertOf(page, 'exited with code 3');
  expect(await page.locator('.node').count()).toBe(3);

  writeFileSync(file, `${HOSTILE}setTimeout(() => { throw new Error('stray'); }, 3000);`);
  await alertOf(page, /The run has crashed\. Error: stray\s+at .*topology\.ts:\d+/);

  writeFileSync(
    file,
    `${HOSTILE}setTimeout(() => { for (const end = Date.now() + 60_000; Date.now() < end; ); }, 3000);`,
  );
  await statusOf(page, 'Not answering');
  await alertOf(page, 'endless loop');
  writeFileSync(file, HOSTILE);
  await statusOf(page, 'Running');
});

test.each([[['--ui']], [['--ui', '--watch']]])(
  'after Ctrl-C under %j, even a hidden page has the final counts',
  async (flags) => {
    const source = HOSTILE.replace(
      'execute(input, collector) {\n    const word',
      "async execute(input, collector) { while (!existsSync(gate)) await new Promise((wake) => setTimeout(wake, 20)); console.log('counted'); const word",
    );
    const gate = `${moduleWith('')}.gate`;
    const run = running(
      moduleWith(`import { existsSync } from 'node:fs'; const gate = ${JSON.stringify(gate)};${source}`),
      ...flags,
    );
    const { page } = await open(await run.url());
    await statusOf(page, 'Running');
    expect(await ackedOf(page, 'count').innerText()).toBe('0');
    await page.evaluate(
      "Object.defineProperty(document, 'hidden', { value: true, configurable: true }) && 0",
    );
    writeFileSync(gate, '');
    await run.prints('stdout', 'counted');
    run.child.kill('SIGINT');
    expect((await run.ended).code).toBe(0);

    const refused = page.waitForEvent('requestfailed');
    await page.evaluate('delete document.hidden');
    await refused;
    await statusOf(page, 'The run has ended');
    expect(await ackedOf(page, 'count').innerText()).toBe('6');
    expect(await page.getByRole('alert').innerText()).toBe('');
  },
);
