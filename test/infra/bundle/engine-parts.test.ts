// That each part works in the bundles that keep it is shown on the emulators, in test/cloud.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildTopology } from '../../../infra/bundle/build-topology.js';
import { project, topologySource } from './project.js';

const CLASSES = [
  'Run',
  'EventSpoutHandler',
  'FileReader',
  'Transaction',
  'WindowOperator',
  'EventTimeOperator',
  'runFusedBolt',
  'BatchOperator',
  'RateLimit',
  'TwoPhaseOperator',
  'StepRun',
];

test('a function holds only the parts of the engine that its component can reach', async () => {
  const head = `
    import { resource, WindowedBolt } from 'stormless';
    import { ConsoleBolt, FileSpout, S3TableBolt, SqsSpout } from 'stormless/connectors';`;
  const body = `
    class Keep extends Pass { initState() {} }
    class Window extends WindowedBolt { execute() {} }
    builder.setSpout('file', () => new FileSpout({ path: 's3://bucket/lines.txt' }));
    builder.setSpout('queue', () => new SqsSpout({ queue: resource('in'), fields: ['n'] }));
    builder.setBolt('plain', Pass).shuffleGrouping('queue');
    builder.setBolt('host', Pass).shuffleGrouping('queue');
    builder.setBolt('guest', Pass).noneGrouping('host').fuse();
    builder.setBolt('print', ConsoleBolt).noneGrouping('guest').fuse();
    builder.setBolt('paced', Pass).shuffleGrouping('queue').setRateLimit({ perSecond: 1 });
    builder.setBolt('table', () => new S3TableBolt({ bucket: resource('out') })).shuffleGrouping('queue');
    builder.setBolt('keep', Keep).shuffleGrouping('queue');
    builder.setBolt('rule', Keep).shuffleGrouping('queue').eventTime('n');
    builder.setBolt('window', () => new Window().withTumblingWindow({ count: 2 })).shuffleGrouping('file');`;
  const path = project({ 'topology.ts': topologySource({ head, body }) });

  const { plan, components } = await buildTopology({
    entry: path('topology.ts'),
    conf: {},
    outdir: path('out'),
  });

  const codeOf = (id) => {
    const { folder } = components[plan.components.findIndex((each) => each.id === id)];
    const chunks = readdirSync(folder).filter((name) => name.endsWith('.mjs'));
    return chunks.map((name) => readFileSync(join(folder, name), 'utf8')).join('');
  };
  const partsOf = (id) => CLASSES.filter((name) => codeOf(id).includes(`,"${name}")`));
  expect(partsOf('file')).toEqual(['Run', 'FileReader']);
  expect(partsOf('queue')).toEqual(['EventSpoutHandler']);
  expect(partsOf('plain')).toEqual([]);
  expect(partsOf('host')).toEqual(['runFusedBolt', 'BatchOperator']);
  expect(partsOf('paced')).toEqual(['RateLimit']);
  expect(partsOf('table')).toEqual(['Transaction', 'TwoPhaseOperator']);
  expect(partsOf('keep')).toEqual(['Transaction']);
  expect(partsOf('rule')).toEqual(['Transaction', 'EventTimeOperator']);
  expect(partsOf('window')).toEqual(['Transaction', 'WindowOperator']);
  expect(codeOf('plain')).not.toContain('KinesisClient');
  const signs = { hyparquet: 'footer != PAR1', 'lossless-json': 'Duplicate key' };
  const librariesOf = (id) => Object.keys(signs).filter((name) => codeOf(id).includes(signs[name]));
  expect(['file', 'queue', 'plain'].map(librariesOf)).toEqual([
    ['hyparquet', 'lossless-json'],
    ['lossless-json'],
    [],
  ]);
});
