import { expect, test } from 'vitest';
import { loadTopology } from '../../../infra/bundle/load-topology.js';
import { project, topologySource } from './project.js';

test('at synth, an external package is not bundled and need not be installed, and defines hold', async () => {
  const path = project({
    'topology.ts': topologySource({
      head: `import { tasks } from 'native'; import { Client } from '@layer/only'; new Client().connect();`,
      body: `builder.setBolt(NAME, Pass, tasks).shuffleGrouping('source');`,
    }),
    'node_modules/native/index.js': `exports.tasks = 3; exports.later = () => require('./addon.node');`,
    'node_modules/native/addon.node': '',
  });
  const load = (external) => loadTopology(path('topology.ts'), {}, { external, define: { NAME: '"named"' } });

  expect((await load(['native', '@layer/*'])).plan.components[0]).toMatchObject({ id: 'named', tasks: 3 });
  await expect(load(['native'])).rejects.toThrow('Cannot find the import "@layer/only"');
  await expect(load(['@layer/*'])).rejects.toThrow('addon.node');
});
