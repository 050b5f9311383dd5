import { renameSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { command } from '../../../infra/cli/commands/run.js';
import { project } from '../bundle/project.js';
import { HOSTILE } from '../ui/topologies.js';
import { moduleWith, running } from '../ui/viewed.js';

/** A spout that counts for ever, `pauseMs` apart, into a bolt that prints what `shown` says of `n`. */
function endless({ head = '', shown = 'n', pauseMs = 20 } = {}) {
  return `${head}
  import { BasicBolt, Spout, TopologyBuilder } from 'stormless';
  class Numbers extends Spout {
    declareOutputFields(declarer) { declarer.declare(['n']); }
    open(conf, context, collector) { Object.assign(this, { context, collector }); }
    initState(state) { this.state = state; }
    async nextTuple() {
      const n = this.state.get('n', 0);
      this.state.put('n', n + 1);
      this.collector.emit({ n }, n);
      await this.context.sleep(${pauseMs});
    }
  }
  class Show extends BasicBolt {
    execute(input) { const n = input.get('n'); console.log(${shown}); }
    cleanup() { console.error('cleaned up'); }
  }
  const builder = new TopologyBuilder();
  builder.setSpout('numbers', Numbers);
  builder.setBolt('show', Show).shuffleGrouping('numbers');
  export default builder.createTopology();`;
}

async function interrupted(file, ...args) {
  const run = running(file, ...args);
  await run.prints('stdout', '\n');
  run.child.kill('SIGINT');
  const { code, stdout, stderr } = await run.ended;
  return { code, stderr, numbers: stdout.trim().split('\n').map(Number) };
}

test('Ctrl-C stops a spout that never runs dry, and with --state-dir the next run goes on from there', async () => {
  const path = project({ 'topology.ts': endless() });
  const first = await interrupted(path('topology.ts'), '--state-dir', path('state'));
  const second = await interrupted(path('topology.ts'), '--state-dir', path('state'), '--drain');
  expect([first.code, second.code]).toEqual([0, 130]);
  for (const { stderr, numbers } of [first, second]) {
    expect(stderr).toMatch(
      new RegExp(`cleaned up[^]*${numbers.length.toLocaleString('en-US')} acked and 0 failed`),
    );
  }
  const all = [...first.numbers, ...second.numbers];
  expect(all).toEqual([...all.keys()]);
});

test('a drain that cannot end says so in one line', async () => {
  const { code, stderr } = await running(moduleWith(endless({ pauseMs: 20_000 })), '--drain').ended;
  expect(stderr).toMatch(
    /^stormless: The topology has not drained .* leave out --drain and end with Ctrl-C\.\n$/,
  );
  expect(code).toBe(1);
});

test('--watch outlives a syntax error in an import, and restarts on each change with the view on one port', async () => {
  const head = "import { word } from './lib/word.js';";
  const path = project({
    'topology.ts': endless({ head, shown: 'word' }),
    'lib/word.ts': 'export const = 1',
  });
  const run = running(path('topology.ts'), '--watch', '--ui');
  await run.prints('stderr', 'Waiting for a change');
  writeFileSync(path('lib/word.ts'), 'export const word = "one"');
  await run.prints('stdout', 'one');
  // As editors save.
  writeFileSync(path('lib/word.ts~'), 'export const word = "two"');
  renameSync(path('lib/word.ts~'), path('lib/word.ts'));
  await run.prints('stdout', 'two');
  const phase = async () => (await (await fetch(`${await run.url()}snapshot`)).json()).phase;
  await expect.poll(phase, { timeout: 60_000 }).toBe('running');
  run.child.kill('SIGINT');
  const { code, stdout, stderr } = await run.ended;
  expect(stderr).toMatch(/^stormless: .*word\.ts:1: /);
  expect(stdout).toMatch(/^(one\n)+(two\n)+$/);
  expect(code).toBe(0);
});

test.each([
  [{ port: ['80'] }, /Add --ui/],
  [{ 'state-dir': [''] }, /needs a value/],
])('the flags %j are refused before anything runs', async (flags, message) => {
  await expect(command.run(['topology.ts'], new Map(Object.entries(flags)))).rejects.toThrow(message);
});

test('the summary counts dead letters whose reasons differ only by an id as one kind', async () => {
  const lines = Array.from({ length: 40 }, (_, at) => `<${at}`);
  const source = HOSTILE.replace(/rest = .*/, `rest = ${JSON.stringify(lines)};`).replace(
    /new PermanentError\(.*\);/,
    "new PermanentError('No order ' + input.get('line').slice(1) + '.');",
  );
  const { stderr } = await running(moduleWith(source), '--drain').ended;
  expect(stderr).toMatch(/40 dead letters:\n {2}40 like this, from lines: .*No order \d+\.\nOn AWS/);
});
