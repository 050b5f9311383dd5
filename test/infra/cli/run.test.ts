import { expect, onTestFinished, test } from 'vitest';
import { folderWith } from '../../functions/sources/file/harness.js';
import { start, stormless } from './shell.js';

/** The arguments that run a topology of a file spout and one bolt. */
function project({
  execute = 'console.log(input.get("line"))',
  wiring = 'shuffleGrouping("lines")',
  spout = 'new FileSpout()',
  text = 'a\nb\n',
  source = (module) => module,
}) {
  const module = `
    import { BasicBolt, PermanentError, TopologyBuilder } from 'stormless';
    import { FileSpout } from 'stormless/connectors';
    class Show extends BasicBolt {
      declareOutputFields(declarer) { declarer.declare(['one']); }
      execute(input, collector) { ${execute} }
    }
    const builder = new TopologyBuilder();
    builder.setSpout('lines', () => ${spout});
    builder.setBolt('show', Show).${wiring};
    export default builder.createTopology();`;
  const folder = folderWith({ 'topology.ts': source(module), 'in.txt': text });
  return ['run', `${folder}/topology.ts`, '-c', `input=${folder}/in.txt`];
}

function started(...args) {
  const running = start(...args);
  onTestFinished(() => void running.child.kill('SIGKILL'));
  return running;
}

test("a drain puts the user's output on stdout, and the summary with each reason on stderr", async () => {
  const execute = `if (input.get('line') === 'bad') throw new PermanentError('no \\x1b[2J good'); console.log(input.get('line'));`;
  const { code, stdout, stderr } = await stormless(...project({ execute, text: 'a\nbad\nb\n' }), '--drain');
  expect([code, stdout]).toEqual([0, 'a\nb\n']);
  expect(stderr).toContain('3 tuples, 2 acked and 1 failed at the spouts');
  expect(stderr).toMatch(/1 dead letter:\n {2}1 from lines: .*no \\x1b\[2J good/);
  expect(stderr).toMatch(/On AWS this would cost about \$0\.0+[1-9]/);
  expect(stderr).not.toContain('\r');
});

test.each([
  ['a missing input', { spout: 'new FileSpout({ path: "nope.txt" })' }, /There is no file "nope.txt"/],
  [
    'a missing column',
    { spout: 'new FileSpout({ format: "csv", fields: ["z"] })' },
    /in.txt, line 1: no column is named "z"/,
  ],
  [
    'no default export',
    { source: (module) => module.replace('export default', '') },
    /has no default export/,
  ],
  ['a syntax error', { execute: 'const = 1' }, /topology.ts:6/],
  ['an unknown component', { wiring: 'shuffleGrouping("linse")' }, /"linse".*Did you mean "lines"/],
  ['an unknown stream', { wiring: 'shuffleGrouping("lines", "other")' }, /"other"/],
  ['an unknown field', { wiring: 'fieldsGrouping("lines", ["lien"])' }, /"lien".*Did you mean "line"/],
])('%s gives one message and code 1', async (_, change, message) => {
  const { code, stdout, stderr } = await stormless(...project(change), '--drain');
  expect(stderr).toMatch(/^stormless: /);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/\n\s+at |\nstormless: /);
  expect([code, stdout]).toEqual([1, '']);
});

test.each([
  ['collector.emit([1, 2])', /"show".*2 values/],
  ['input.get("lien")', /Did you mean "line"/],
])('the misuse %s is told with its line', async (execute, message) => {
  const { code, stderr } = await stormless(...project({ execute }), '--drain');
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^stormless: .*\n {4}at Show\.execute .*topology\.ts:6:\d+\)\n$/);
  expect(code).toBe(1);
});

test("an error from inside a library is told with the user's line that called it", async () => {
  const execute = `new URL(input.get('line'));`;
  const { stderr } = await stormless(
    ...project({ execute }),
    '--drain',
    '-c',
    'stormless.retry.max.age.secs=1',
  );
  expect(stderr).toMatch(
    /error \(execute\): TypeError: Invalid URL\n {4}at Show\.execute .*topology\.ts:6:\d+\)\n/,
  );
});

test('a missing module is named', async () => {
  const { code, stderr } = await stormless('run', 'nope.ts');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^stormless: .*nope\.ts.*\n$/)]);
});

test('feeding a file spout says how to give it a file', async () => {
  const { code, stderr } = await stormless(...project({}), '--drain', '--feed', 'lines=README.md');
  expect([code, stderr]).toEqual([1, expect.stringContaining('-c input=FILE')]);
});

test('Ctrl-C drains a run in real time', async () => {
  const { child, prints, ended } = started(...project({}));
  await prints('stdout', 'a\n');
  child.kill('SIGINT');
  const { code, stdout, stderr } = await ended;
  expect([code, stdout, stderr]).toEqual([0, 'a\nb\n', expect.stringContaining('2 acked')]);
});

test('a second Ctrl-C quits a drain that does not end', async () => {
  const { child, prints, ended } = started(
    ...project({ execute: 'console.log("stuck"); return new Promise(() => {})' }),
  );
  await prints('stdout', 'stuck');
  child.kill('SIGINT');
  await prints('stderr', 'Draining');
  await new Promise((resolve) => setTimeout(resolve, 300));
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 130, stderr: expect.stringContaining('0 acked') });
});

test('a closed pipe ends the run quietly', async () => {
  const { child, ended } = started(...project({ text: 'a line\n'.repeat(50_000) }), '--drain');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
});

test('a drain ends at a full state with exit code 1, and goes on from its folder with a higher limit', async () => {
  const args = project({
    execute: `this.state.put(input.get('line'), 'x'.repeat(1000)); console.log(input.get('line'));`,
    text: Array.from({ length: 30 }, (_, n) => `${n}\n`).join(''),
    source: (module) => module.replace('execute(input', 'initState(state) { this.state = state; } $&'),
  });
  const flags = ['--drain', '--state-dir', folderWith({}), '-c'];
  const full = await stormless(...args, ...flags, 'stormless.state.max.bytes=11000');
  expect([full.code, full.stdout.split('\n').length - 1]).toEqual([1, 10]);
  expect(full.stderr).toMatch(/stormless: Bolt "show" is full.*raise stormless.state.max.bytes/);
  const rest = await stormless(...args, ...flags, 'stormless.state.max.bytes=110000');
  expect([rest.code, full.stdout + rest.stdout]).toEqual([
    0,
    Array.from({ length: 30 }, (_, n) => `${n}\n`).join(''),
  ]);
});
