import { spawnSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { Spout, TopologyError } from 'stormless';
import { describe, expect, test } from 'vitest';
import { loadTopology } from '../../../infra/bundle/load-topology.js';
import { project, topologySource } from './project.js';

async function valueIn(files, conf = {}, entry = 'topology.ts') {
  const { plan } = await loadTopology(project(files)(entry), conf);
  return plan.components[0].conf.value;
}

const showing = (head, conf = '') => topologySource({ head, conf: `{ value, ${conf} }` });

test('a module outside any project gets the classes of the running copy', async () => {
  const path = project({ 'topology.ts': topologySource(), 'node_modules/stormless/index.js': 'throw 1;' });
  const { topology, plan, files } = await loadTopology(path('topology.ts'), { mine: 1 });
  expect(topology.instantiate('source')).toBeInstanceOf(Spout);
  expect(plan.components[0].conf.mine).toBe(1);
  expect(files).toEqual([path('topology.ts')]);
});

test('packages, path aliases, JSON and top-level await all load', async () => {
  const value = await valueIn({
    'topology.ts': showing(`import old from 'old'; import { b } from '@/b'; import c from './c.json';
      const value: string = old + b + c.c + (await Promise.resolve('d'));`),
    'tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
    'node_modules/old/index.js': `module.exports = require('path').basename('/x/a');`,
    'lib/b.ts': `export const b = 'b';`,
    'c.json': '{ "c": "c" }',
  });
  expect(value).toBe('abcd');
});

test.each(['module.exports', 'exports.__esModule = true; exports.default'])(
  'CommonJS loads: %s',
  async (target) => {
    const source = topologySource({ conf: '{ value: 7 }' })
      .replace(/import (.*) from 'stormless'/, `const $1 = require('stormless')`)
      .replace('export default', `${target} =`);
    expect(await valueIn({ 'topology.cjs': source }, {}, 'topology.cjs')).toBe(7);
  },
);

test('each file keeps its own location, also behind a byte order mark and a shebang', async () => {
  const path = project({
    'topology.ts': showing(`\uFEFF#!/usr/bin/env node
      import there from './lib/there.cjs'; const value = [import.meta.url, import.meta.dirname, ...there];`),
    'lib/there.cjs': 'module.exports = [__dirname, __filename];',
  });
  const { plan } = await loadTopology(path('topology.ts'));
  const expected = [pathToFileURL(path('topology.ts')).href, path(), path('lib'), path('lib/there.cjs')];
  expect(plan.components[0].conf.value).toEqual(expected);
});

test("stack traces and loading errors point at the user's line", () => {
  const path = project({
    'topology.ts': topologySource({ head: `type T = 1;\n\nimport.meta.url;\nthrow new Error('no key');` }),
  });
  const script = `const { loadTopology } = await import('./infra/bundle/load-topology.ts');
    await loadTopology(process.argv[1]).catch((error) => console.log(error.message, error.cause.stack));`;
  const run = spawnSync(process.execPath, [
    '--import=tsx',
    '--input-type=module',
    '-e',
    script,
    path('topology.ts'),
  ]);
  expect(String(run.stdout)).toContain(
    `${path('topology.ts')}:4: The module threw while loading: Error: no key`,
  );
  expect(String(run.stdout)).toContain(`${path('topology.ts')}:4:7`);
});

test.each([
  [undefined, /There is no topology file at .*topology\.ts/],
  ['\nconst = 1;', /topology\.ts:2: Expected identifier/],
  [`import 'absent';`, /topology\.ts:1: Cannot find the import "absent"\. Install the package/],
  [`import './absent.js';`, /Cannot find the import "\.\/absent\.js"\. Check the path/],
  [
    `import { Bolt } from 'stormless'; Bolt();`,
    /topology\.ts:1: "stormless" has no export "Bolt"\. Ready spouts and sinks are in/,
  ],
  [
    `import { StreamBuilder } from 'stormless'; new StreamBuilder();`,
    /StreamBuilder is in "stormless\/streams"/,
  ],
  [
    `import { StreamBuilder } from 'stormless/streams'; export default new StreamBuilder();`,
    /is the builder, not a topology\. End it with: export default builder\.build\(\);/,
  ],
  ['export const topology = 1;', /has no default export/],
  ['', /has no default export.*createTopology\(\).*builder\.build\(\)/],
  ['export default 3;', /is not a topology/],
  [topologySource().replace(/builder\.createTopology.*/, 'builder;'), /is the builder, not a topology/],
])('a wrong module gets one clear error: %#', async (source, message) => {
  const path = project(source === undefined ? {} : { 'topology.ts': source });
  const error = await loadTopology(path('topology.ts')).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(TopologyError);
  expect(error.message).toMatch(message);
});

describe('the classpath', () => {
  const ENABLED = { 'storm.topology.classpath.beginning.enabled': true };
  const IMPORT = `import { value } from 'which';`;
  const installed = { 'node_modules/which/index.js': `export const value = 'installed';` };
  const folders = {
    'end/which.ts': `export const value = 'end';`,
    'first/which/package.json': '{ "name": "which", "exports": "./main.js" }',
    'first/which/main.js': `export const value = 'first';`,
  };

  test('is searched after the installed packages', async () => {
    const files = { ...folders, 'topology.ts': showing(IMPORT) };
    expect(await valueIn(files, { 'topology.classpath': ['none', 'end'] })).toBe('end');
    expect(await valueIn({ ...files, ...installed }, { 'topology.classpath': 'end' })).toBe('installed');
  });

  test('can be set by a module that builds its bolts from what lies there', async () => {
    const source = topologySource({
      head: `${IMPORT} import * as lib from 'bolts'; class Mine extends lib.Sink {} const { a } = new Mine();`,
      body: `builder.setBolt('sink', Mine).shuffleGrouping('source');`,
      conf: `{ value, 'topology.classpath': 'end' }`,
    });
    const bolts = `import { BasicBolt } from 'stormless'; export class Sink extends BasicBolt { execute() {} }`;
    expect(await valueIn({ ...folders, 'end/bolts.ts': bolts, 'topology.ts': source })).toBe('end');
  });

  test('has a beginning that beats installed packages, if the deployer allows it', async () => {
    const beginning = `'topology.classpath.beginning': 'first'`;
    const files = { ...folders, ...installed, 'topology.ts': showing(IMPORT, beginning) };
    expect(await valueIn(files, ENABLED)).toBe('first');
    await expect(valueIn(files)).rejects.toThrow(/the deployer must allow it/);
  });

  test('does not hide an import that is nowhere', async () => {
    const source = showing(`${IMPORT} import 'absent';`, `'topology.classpath': 'end'`);
    await expect(valueIn({ ...folders, 'topology.ts': source })).rejects.toThrow(
      'Cannot find the import "absent"',
    );
  });
});
