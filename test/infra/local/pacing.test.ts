import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { loadTopology } from '../../../infra/bundle/load-topology.js';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { project } from '../bundle/project.js';

const server = createServer((_, response) => response.end());
await once(server.listen(0, '127.0.0.1'), 'listening');
afterAll(() => server.close().closeAllConnections());

const API = JSON.stringify(`http://127.0.0.1:${server.address().port}/`);
const FETCH = `await (await fetch(${API})).text();`;
const GET = `await new Promise((done) => get(${API}, (response) => response.resume().on('end', done)));`;
const SLEEP = 'await this.context.sleep(3000);';

/** Three tuples go from "numbers" to "call". Resolves to the warnings about sleeps. */
async function warningsOf({ nextTuple = '', prepare = '', execute = '', workers = 1, virtualTime = true }) {
  const entry = project({
    'topology.ts': `
import { get } from 'node:http';
import { BasicBolt, Spout, TopologyBuilder } from 'stormless';
class Numbers extends Spout {
  declareOutputFields(declarer) { declarer.declare(['n']); }
  open(conf, context, collector) { Object.assign(this, { context, collector }); }
  initState(state) { this.state = state; }
  async nextTuple() {
    const n = this.state.get('next', 0);
    if (n === 3) return;
    ${nextTuple}
    this.collector.emit([n], n);
    this.state.put('next', n + 1);
  }
}
class Call extends BasicBolt {
  async prepare(conf, context) { this.context = context; ${prepare} }
  async execute() { ${execute} }
}
const builder = new TopologyBuilder();
builder.setSpout('numbers', Numbers);
builder.setBolt('call', Call).shuffleGrouping('numbers');
export default builder.createTopology({ 'topology.workers': ${workers} });`,
  })('topology.ts');
  const lines = [];
  const { topology } = await loadTopology(entry, {});
  const run = startLocalRun(topology, { entry, virtualTime, write: (line) => lines.push(line) });
  onTestFinished(() => run.stop());
  await run.drain();
  await run.stop();
  expect(run.errors()).toEqual([]);
  return lines.filter((line) => line.includes('skips context.sleep'));
}

test.each([
  ['fetch', 'call', { execute: FETCH + SLEEP }],
  ['node:http', 'call', { execute: SLEEP + GET }],
  ['the bolt after it', 'numbers', { nextTuple: SLEEP, execute: FETCH }],
  ['node:http on a worker', 'call', { execute: GET + SLEEP, workers: 2 }],
  ['a bolt on another worker', 'numbers', { nextTuple: SLEEP, execute: FETCH, workers: 2 }],
])('a skipped sleep that paces %s is warned of once', { timeout: 60_000 }, async (_, id, code) => {
  expect(await warningsOf(code)).toEqual([expect.stringMatching(`sleep in "${id}", .*run without --drain`)]);
});

test.each([
  ['sleeps and no requests', { execute: SLEEP }],
  ['requests and no sleeps', { execute: `${FETCH} await this.context.sleep(0);` }],
  ['one request before all its sleeps', { prepare: FETCH, execute: SLEEP }],
  ['a real clock', { execute: `${FETCH} await this.context.sleep(5);`, virtualTime: false }],
])('a run with %s gets no warning', async (_, code) => {
  expect(await warningsOf(code)).toEqual([]);
});
