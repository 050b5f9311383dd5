import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { BuildOptions } from 'esbuild';
import { DEPLOYMENT_FILE, DEPLOYMENT_VERSION, VARIABLES } from '../../../functions/aws/deployment.js';
import { bundleFunction } from '../../../infra/bundle/bundle-function.js';
import { compile, type Compiled } from '../../../infra/bundle/compile.js';
import { loadTopology } from '../../../infra/bundle/load-topology.js';
import { ownModule } from '../../../infra/bundle/own-modules.js';
import { bundleBanner } from '../../../infra/bundle/source-location.js';
import { figure, type Row } from '../report.js';
import { medianSpent, type Spent } from '../timing.js';
import type { Bench } from './section.js';

const ENTRY = ownModule('examples/word-count/topology');
const NO_CLASSPATH = { beginning: [], end: [] };

const BOLT = `
  import { startComponent } from '../../functions/aws/entry-points.js';
  import { createBoltHandler } from '../../functions/bolt/handler.js';
  import topology from './topology.js';
  export const handler = startComponent(import.meta.url, topology, createBoltHandler);`;

const BARE = `
  import { DynamoDBClient, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
  import { SendMessageBatchCommand, SQSClient } from '@aws-sdk/client-sqs';
  const [table, queues] = [new DynamoDBClient(), new SQSClient()];
  export async function handler({ update, send }) {
    await table.send(new UpdateItemCommand(update));
    await queues.send(new SendMessageBatchCommand(send));
  }`;

/** The clients are made and never used. Were one used, it would find a closed loopback port. */
const ENVIRONMENT = {
  ...Object.fromEntries(Object.values(VARIABLES).map((name) => [name, '{}'])),
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: 'test',
  AWS_SECRET_ACCESS_KEY: 'test',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
};

function minified(contents: string, options: BuildOptions): Promise<Compiled> {
  const stdin = { contents, resolveDir: dirname(ENTRY) };
  const common = { outdir: '.', splitting: true, minify: true, outExtension: { '.js': '.mjs' } };
  return compile(ENTRY, NO_CLASSPATH, { stdin, ...common, entryNames: 'index', ...options });
}

/** Of every chunk, those that are loaded late or never included. */
async function ownBytes(): Promise<number> {
  const { metafile } = await minified(BOLT, { define: { STORMLESS_FUNCTION: 'true' } });
  return Object.values(metafile.outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .reduce(
      (sum, [path, { bytesInOutput }]) =>
        sum + (/^\.\.\/\.\.\/(shared|functions)\//.test(path) ? bytesInOutput : 0),
      0,
    );
}

function writeAll(folder: string, files: Iterable<readonly [string, Uint8Array | string]>): string {
  mkdirSync(folder);
  for (const [name, contents] of files) writeFileSync(join(folder, name), contents);
  return folder;
}

/** Returns what times `statements` in a fresh process. */
function loader(folder: string, statements: string): () => Spent {
  const script = `
    const [startMs, before] = [performance.now(), process.cpuUsage()];
    ${statements}
    const { user, system } = process.cpuUsage(before);
    console.log(JSON.stringify({ wallMs: performance.now() - startMs, cpuMs: (user + system) / 1000 }));`;
  writeFileSync(join(folder, 'load.mjs'), script);
  return () =>
    JSON.parse(
      execFileSync(process.execPath, ['load.mjs'], { cwd: folder, env: ENVIRONMENT, encoding: 'utf8' }),
    );
}

/** A bolt loads its clients in its first step, so that is counted too. */
async function boltLoader(scratch: string): Promise<() => Spent> {
  const { plan } = await loadTopology(ENTRY, { input: 'book.txt' });
  const deployment = JSON.stringify({ version: DEPLOYMENT_VERSION, plan, component: 'split', files: {} });
  const files = [
    ...(await bundleFunction('bolt', ENTRY, NO_CLASSPATH)),
    [DEPLOYMENT_FILE, deployment] as const,
  ];
  const folder = writeAll(join(scratch, 'bolt'), files);
  const chunk = (stem: string): string =>
    readdirSync(folder).find((name) => name.startsWith(stem) && name.endsWith('.mjs'))!;
  return loader(
    folder,
    `await import('./index.mjs');
    new (await import('./${chunk('dynamodb-table')}')).DynamoDBTable('acker');
    new (await import('./${chunk('sqs-queues')}')).SqsQueues('');`,
  );
}

async function bareLoader(scratch: string): Promise<() => Spent> {
  const { outputFiles } = await minified(BARE, {
    mainFields: ['module', 'main'],
    banner: { js: bundleBanner() },
  });
  const files = outputFiles.map(
    ({ path, contents }) => [path.slice(dirname(path).length + 1), contents] as const,
  );
  return loader(writeAll(join(scratch, 'bare'), files), `await import('./index.mjs');`);
}

export async function* bundle({ quick }: Bench): AsyncIterable<Row> {
  yield {
    measure: "Bolt bundle: Stormless's code",
    unit: 'KB',
    measured: (await ownBytes()) / 1000,
    target: { of: 'measured', is: 'under', bound: 100 },
    note: "the word count's, with its FileSpout",
  };
  const scratch = mkdtempSync(join(tmpdir(), 'stormless-bench-'));
  try {
    const loaders = [await boltLoader(scratch), await bareLoader(scratch)];
    // In turns, so that both meet the same noise.
    const rounds = Array.from({ length: quick ? 5 : 21 }, () => loaders.map((load) => load()));
    const [ours, bare] = loaders.map((_, at) => medianSpent(rounds.map((round) => round[at]!))) as [
      Spent,
      Spent,
    ];
    yield {
      measure: 'Bolt bundle: load time',
      unit: 'ms',
      measured: ours.wallMs,
      peer: { name: 'bare handler', value: bare.wallMs },
      target: { of: 'ratio', is: 'at most', bound: 1.3 },
      note: `CPU ${figure(ours.cpuMs / bare.cpuMs)}x`,
    };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
