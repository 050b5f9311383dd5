// The code of docs/recipes.md as files. Each block names its file in its first line.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll } from 'vitest';

const PAGE = readFileSync('docs/recipes.md', 'utf8');
const BLOCKS = new Map(
  [...PAGE.matchAll(/```ts\n\/\/ (.*)\n([^]*?)```/g)].map(([, name, code]) => [name, code]),
);

// Inside the project, so that the code finds its packages.
mkdirSync('.cache', { recursive: true });
export const FOLDER = mkdtempSync(resolve('.cache/recipes-'));
afterAll(() => rmSync(FOLDER, { recursive: true, force: true }));

for (const [name, code] of BLOCKS) if (/^\w+\.ts$/.test(name)) writeFileSync(join(FOLDER, name), code);

let edits = 0;

/** Runs a block, or what `edit` makes of it, and resolves to its exports. */
export function recipe(name, edit = (code) => code) {
  const file = join(FOLDER, `edit-${edits++}.ts`);
  writeFileSync(file, edit(BLOCKS.get(name)));
  return import(file);
}
