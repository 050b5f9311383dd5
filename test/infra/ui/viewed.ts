import { onTestFinished } from 'vitest';
import { project } from '../bundle/project.js';
import { start } from '../cli/shell.js';
import { loadTopology } from '../../../infra/bundle/load-topology.js';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { LocalSource } from '../../../infra/ui/local/local-source.js';
import { askOf } from '../../../infra/ui/questions.js';
import { serveLiveView } from '../../../infra/ui/server.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';

/** Starts `stormless run` on a module, and ends it with the test. */
export function running(file, ...args) {
  const started = start('run', file, ...args);
  onTestFinished(() => void started.child.kill('SIGKILL'));
  let stderr = '';
  started.child.stderr.on('data', (text) => (stderr += text));
  async function url() {
    await started.prints('stderr', 'Live view: ');
    return /Live view: (\S+)/.exec(stderr)[1];
  }
  return { ...started, url };
}

export function moduleWith(source) {
  return project({ 'topology.ts': source })('topology.ts');
}

/** A run in this process, on a virtual clock, with its live view. */
export async function viewing(topology, options = {}) {
  const source = new LocalSource(planTopology(topology, options.conf));
  const run = startLocalRun(topology, { ...options, ...source.options, write: () => {} });
  source.follow(run);
  onTestFinished(() => {
    source.end();
    return run.stop();
  });
  const feed = (spout, records) => run.feeds.feed(spout, records);
  async function serve() {
    const view = await serveLiveView(askOf(source), 0);
    onTestFinished(() => view.close());
    return view.url;
  }
  return { source, run, feed, serve };
}

export async function topologyOf(source) {
  return (await loadTopology(moduleWith(source))).topology;
}
