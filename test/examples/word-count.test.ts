import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { folderWith } from '../functions/sources/file/harness.js';
import { launch, ROOT } from '../infra/cli/shell.js';

const npmStart = (args, INIT_CWD = ROOT) => launch('examples/word-count/main.ts', args, { INIT_CWD }).ended;

test("every count of the sample equals a plain loop's", async () => {
  const expected = new Map();
  for (const word of readFileSync(`${ROOT}examples/word-count/sample.txt`, 'utf8').split(/[^A-Za-z]+/)) {
    if (word) expected.set(word, (expected.get(word) ?? 0) + 1);
  }
  const { code, stdout } = await npmStart(['--all']);
  expect(stdout.trimEnd().split('\n').sort()).toEqual(
    [...expected].map(([word, count]) => `${count} ${word}`).sort(),
  );
  expect(code).toBe(0);
});

test('a file is found from where npm was run, and its top words come first', async () => {
  const { stdout, stderr } = await npmStart(['my notes.txt'], folderWith({ 'my notes.txt': 'été b\r\nété' }));
  expect(stdout).toBe('3 words, 2 different ones. The most frequent:\n  2  été\n  1  b\n');
  expect(stderr).toContain('8 tuples, 2 acked and 0 failed');
});

test('a line that could not be counted makes the run fail', async () => {
  const damaged = Buffer.concat([Buffer.from('fine\né'), Buffer.from([0xff])]);
  const { code, stderr } = await npmStart(['f'], folderWith({ f: damaged }));
  expect([code, stderr]).toEqual([1, expect.stringContaining('f, line 2: its bytes are damaged')]);
});
