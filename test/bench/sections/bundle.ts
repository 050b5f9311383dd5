import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DEPLOYMENT_FILE, DEPLOYMENT_VERSION, VARIABLES } from '../../../functions/aws/deployment.js';
import { bundleFunction, compileFunction, loadableChunks } from '../../../infra/bundle/bundle-function.js';
import type { Recipe } from '../../../infra/bundle/bundle-function.js';
import { compile } from '../../../infra/bundle/compile.js';
import { unusedParts } from '../../../infra/bundle/engine-parts.js';
import { loadTopology } from '../../../infra/bundle/load-topology.js';
import { ownModule } from '../../../infra/bundle/own-modules.js';
import { bundleBanner } from '../../../infra/bundle/source-location.js';
import { NODE_FLAGS } from '../../../infra/bundle/source-maps.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import type { Plan } from '../../../shared/plan/plan.js';
import { figure, type Row } from '../report.js';
import { medianSpent, type Spent } from '../timing.js';
import type { Bench } from './section.js';

const ENTRY = ownModule('examples/word-count/topology');
const NO_CLASSPATH = { beginning: [], end: [] };
const BOLTS = [
  ['stateless', 'split'],
  ['stateful', 'count'],
] as const;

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

function recipeOf(plan: Plan, boltId: string): Recipe {
  return { kind: 'bolt', unusedParts: unusedParts(plan, componentOf(plan, boltId)) };
}

/** Of every chunk that the function could load, late or never. */
async function ownBytes(recipe: Recipe): Promise<number> {
  const { metafile } = await compileFunction(ENTRY, NO_CLASSPATH, recipe);
  return [...loadableChunks(metafile)]
    .flatMap((chunk) => Object.entries(metafile.outputs[chunk]!.inputs))
    .filter(([path]) => /^\.\.\/\.\.\/(shared|functions)\//.test(path))
    .reduce((sum, [, { bytesInOutput }]) => sum + bytesInOutput, 0);
}

function writeAll(folder: string, files: Iterable<readonly [string, Uint8Array | string]>): string {
  mkdirSync(folder);
  for (const [name, contents] of files) writeFileSync(join(folder, name), contents);
  return folder;
}

/** Returns what times `statements` in a fresh process. */
function loader(folder: string, flags: string, statements: string): () => Spent {
  const script = `
    const [startMs, before] = [performance.now(), process.cpuUsage()];
    ${statements}
    const { user, system } = process.cpuUsage(before);
    console.log(JSON.stringify({ wallMs: performance.now() - startMs, cpuMs: (user + system) / 1000 }));`;
  writeFileSync(join(folder, 'load.mjs'), script);
  return () =>
    JSON.parse(
      execFileSync(process.execPath, ['load.mjs'], {
        cwd: folder,
        env: { ...ENVIRONMENT, NODE_OPTIONS: flags },
        encoding: 'utf8',
      }),
    );
}

/** A bolt loads its clients in its first step, so that is counted too. */
async function boltLoader(scratch: string, plan: Plan, boltId: string): Promise<() => Spent> {
  const deployment = JSON.stringify({ version: DEPLOYMENT_VERSION, plan, component: boltId, files: {} });
  const files = [
    ...(await bundleFunction(ENTRY, NO_CLASSPATH, recipeOf(plan, boltId))),
    [DEPLOYMENT_FILE, deployment] as const,
  ];
  const folder = writeAll(join(scratch, boltId), files);
  const chunk = (stem: string): string =>
    readdirSync(folder).find((name) => name.startsWith(stem) && name.endsWith('.mjs'))!;
  return loader(
    folder,
    NODE_FLAGS,
    `await import('./index.mjs');
    new (await import('./${chunk('dynamodb-table')}')).DynamoDBTable('acker');
    new (await import('./${chunk('sqs-queues')}')).SqsQueues('');`,
  );
}

async function bareLoader(scratch: string): Promise<() => Spent> {
  const { outputFiles } = await compile(ENTRY, NO_CLASSPATH, {
    stdin: { contents: BARE, resolveDir: dirname(ENTRY) },
    outdir: '.',
    entryNames: 'index',
    outExtension: { '.js': '.mjs' },
    splitting: true,
    minify: true,
    mainFields: ['module', 'main'],
    banner: { js: bundleBanner() },
  });
  const files = outputFiles.map(
    ({ path, contents }) => [path.slice(dirname(path).length + 1), contents] as const,
  );
  return loader(writeAll(join(scratch, 'bare'), files), '', `await import('./index.mjs');`);
}

export async function* bundle({ quick }: Bench): AsyncIterable<Row> {
  const { plan } = await loadTopology(ENTRY, { input: 'book.txt' });
  for (const [kind, boltId] of BOLTS) {
    yield {
      measure: `Bundle of a ${kind} bolt: Stormless's code`,
      unit: 'KB',
      measured: (await ownBytes(recipeOf(plan, boltId))) / 1000,
    };
  }
  const scratch = mkdtempSync(join(tmpdir(), 'stormless-bench-'));
  try {
    const loaders = [await bareLoader(scratch)];
    for (const [, boltId] of BOLTS) loaders.push(await boltLoader(scratch, plan, boltId));
    // In turns, so that all meet the same noise.
    const rounds = Array.from({ length: quick ? 5 : 41 }, () => loaders.map((load) => load()));
    const [bare, ...bolts] = loaders.map((_, at) => medianSpent(rounds.map((round) => round[at]!)));
    for (const [at, ours] of bolts.entries()) {
      yield {
        measure: `Bundle of a ${BOLTS[at]![0]} bolt: load time`,
        unit: 'ms',
        measured: ours.wallMs,
        peer: { name: 'bare handler', value: bare!.wallMs },
        note: `CPU ${figure(ours.cpuMs / bare!.cpuMs)}x`,
      };
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
