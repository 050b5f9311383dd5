import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';

const FOLDER = fileURLToPath(new URL('../../../infra/cdk', import.meta.url));

test('no file of the construct imports itself through others, even for a type', () => {
  const files = readdirSync(FOLDER, { recursive: true }).filter((file) => file.endsWith('.ts'));
  const importsOf = (file) =>
    ts
      .preProcessFile(readFileSync(join(FOLDER, file), 'utf8'))
      .importedFiles.map(({ fileName }) => join(dirname(file), fileName.replace(/\.js$/, '.ts')))
      .filter((imported) => files.includes(imported));
  const importsItself = (file) => {
    const reached = new Set(importsOf(file));
    for (const each of reached) for (const next of importsOf(each)) reached.add(next);
    return reached.has(file);
  };
  expect(files.flatMap(importsOf)).not.toEqual([]);
  expect(files.filter(importsItself)).toEqual([]);
});
