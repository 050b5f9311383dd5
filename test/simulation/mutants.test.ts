import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { editsOf, MUTANTS } from './mutants.js';

test.each(MUTANTS)('the code that a mutant replaces occurs once in its file: $name', (mutant) => {
  for (const { file, find } of editsOf(mutant)) {
    const source = readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8');
    expect(source.split(find).length - 1, `occurrences of "${find}" in ${file}`).toBe(1);
  }
});
