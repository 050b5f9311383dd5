import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { FROM_SOURCE, ownModule } from '../../bundle/own-modules.js';
import type { WorkerSetup } from './protocol.js';

function importOf(file: string): string {
  return `import(${JSON.stringify(pathToFileURL(file).href)})`;
}

export function startWorker(workerData: WorkerSetup): Worker {
  const main = ownModule('infra/local/threads/worker-main');
  const options = { workerData, argv: process.argv.slice(2) };
  if (!FROM_SOURCE) return new Worker(main, options);
  // A thread does not inherit the loader that reads TypeScript, and only its ES module build can register it.
  const loader = createRequire(import.meta.url)
    .resolve('tsx/esm/api')
    .replace(/\.cjs$/, '.mjs');
  const script = `${importOf(loader)}.then((tsx) => (tsx.register(), ${importOf(main)}));`;
  return new Worker(script, { ...options, eval: true, execArgv: [] });
}
