import { readFileSync, truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shipFiles } from '../../../infra/bundle/ship-files.js';
import { project } from './project.js';

const reading = (...paths) => ({ id: 'lines', needs: paths.map((path) => ({ type: 'files', path })) });

test('files with one name stay apart, and a name that looks like a pattern is a name', async () => {
  const path = project({ 'a/in [1].txt': 'a', 'b/in [1].txt': 'b' });
  const sources = [path('a/in [1].txt'), path('b/in [1].txt')];
  const shipped = await shipFiles(reading(...sources, 's3://bucket/key'), path('out'));
  expect(Object.keys(shipped)).toEqual(sources);
  expect(Object.values(shipped).map((name) => readFileSync(path(`out/${name}`), 'utf8'))).toEqual(['a', 'b']);
});

test('more than a function can carry is refused', async () => {
  const path = project({ 'huge.txt': '' });
  truncateSync(path('huge.txt'), 201_000_000);
  await expect(shipFiles(reading(path('huge.txt')), path('out'))).rejects.toThrow(
    /come to 201 MB.*put the data in S3/,
  );
});
