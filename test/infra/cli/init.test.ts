import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { command } from '../../../infra/cli/commands/init.js';
import { projectName } from '../../../infra/cli/init/project-name.js';
import { scaffold } from '../../../infra/cli/init/scaffold.js';
import { ROOT } from './shell.js';

const GIT_URL = 'git+https://example.com/stormless.git#v1';
let scratch: string;
let project: string;

beforeEach(() => {
  scratch = mkdtempSync(join(tmpdir(), 'stormless-init-'));
  project = join(scratch, 'app');
});
afterEach(() => rmSync(scratch, { recursive: true }));

function write(path: string, text = '') {
  const file = join(scratch, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
}
const read = (file: string) => readFileSync(join(project, file), 'utf8');
const manifest = () => JSON.parse(read('package.json'));

test('a file in the way is named, and nothing is written', () => {
  write('app/topology.ts', 'mine');
  expect(() => scaffold(project, ROOT)).toThrow(/already has topology\.ts, so nothing was written/);
  expect(readdirSync(project)).toEqual(['topology.ts']);
  expect(read('topology.ts')).toBe('mine');
});

test.each(['{', '[]', 'null', '{"scripts":"x"}'])('the package.json %s is refused and left alone', (text) => {
  write('app/package.json', text);
  expect(() => scaffold(project, ROOT)).toThrow(/Cannot read .*package\.json.*Mend it/);
  expect(readdirSync(project)).toEqual(['package.json']);
  expect(read('package.json')).toBe(text);
});

test('a file in place of the folder is refused', () => {
  expect(() => command.run([write('app')], new Map())).toThrow(/Cannot make a project in .*Name a folder/);
});

test("the user's README, scripts, versions and module format stay", () => {
  const own = { name: 'mine', scripts: { start: 'node .' }, devDependencies: { typescript: '5' } };
  write('app/package.json', `\uFEFF${JSON.stringify(own)}`);
  write('app/README.md', 'mine');
  write('app/index.js');
  const { kept } = scaffold(project, ROOT, GIT_URL);
  expect(kept).toEqual(['README.md', expect.stringContaining('"start" script')]);
  expect(read('README.md')).toBe('mine');
  expect(manifest()).toMatchObject(own);
  expect(manifest()).not.toHaveProperty('type');
});

test.each([undefined, 'commonjs'])('a fresh `npm init` of type %s becomes ES modules', (type) => {
  write('app/package.json', JSON.stringify({ name: 'app', type }));
  write('app/node_modules/stormless/index.js');
  scaffold(project, ROOT, GIT_URL);
  expect(manifest().type).toBe('module');
});

test.each([GIT_URL, 'github:owner/stormless'])('--from %s is recorded as typed', (url) => {
  scaffold(project, ROOT, url);
  expect(manifest().dependencies.stormless).toBe(url);
});

test('--from a tarball is recorded relative to the project', () => {
  const { written } = scaffold(project, ROOT, write('stormless.tgz'));
  expect(manifest().dependencies.stormless).toBe('file:../stormless.tgz');
  expect(written).not.toContain('.npmrc');
});

test('--from a checkout has npm copy it', () => {
  scaffold(project, ROOT, dirname(write('checkout/package.json', '{}')));
  expect(manifest().dependencies.stormless).toBe('file:../checkout');
  expect(read('.npmrc')).toMatch(/^install-links=true$/m);
});

test.each(['', 'missing.tgz', 'file:missing.tgz'])(
  '--from "%s" is refused, and no folder is made',
  (from) => {
    expect(() => scaffold(project, ROOT, from)).toThrow(/is no URL, and there is no such file/);
    expect(readdirSync(scratch)).toEqual([]);
  },
);

test('an installed copy passes on its own source, and asks for --from if none is recorded', () => {
  const root = dirname(write('cache/node_modules/stormless/package.json', '{}'));
  expect(() => scaffold(project, root)).toThrow(/Add: --from/);
  write('cache/package.json', JSON.stringify({ dependencies: { stormless: GIT_URL } }));
  expect(scaffold(project, root).source).toBe(GIT_URL);
});

test('a new project checks its types before a synth, so that a misspelt field is not deployed', () => {
  scaffold(project, ROOT, GIT_URL);
  expect(JSON.parse(read('cdk.json')).app).toMatch(/^npx tsc --noEmit && /);
});

test('any folder name gives a stack name, and names in other scripts stay apart', () => {
  expect(projectName('My Café (2)')).toBe('my-cafe-2');
  const names = ['風', '雨', '---', 'x'.repeat(99), 'x'.repeat(100)].map(projectName);
  expect(new Set(names).size).toBe(names.length);
  for (const name of names) expect(name).toMatch(/^[a-z0-9][a-z0-9-]{0,46}$/);
});
