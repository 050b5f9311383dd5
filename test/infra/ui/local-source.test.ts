import { inspect } from 'node:util';
import { expect, test, vi } from 'vitest';
import { loadTopology } from '../../../infra/bundle/load-topology.js';
import { describeTrace } from '../../../infra/cli/describe-trace.js';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { withSources } from '../../../infra/local/sources.js';
import { LocalSource } from '../../../infra/ui/local/local-source.js';
import { Samples } from '../../../infra/ui/local/samples.js';
import {
  FOLLOWED_PER_SECOND,
  ROOTS_LISTED,
  TREES_KEPT,
  TupleTrees,
} from '../../../infra/ui/local/tuple-trees.js';
import { ERRORS_PER_COMPONENT, RecentErrors } from '../../../infra/ui/recent-errors.js';
import { wholeText } from '../../../infra/ui/text.js';
import { viewOfPrinted, viewOfThrown } from '../../../infra/ui/thrown.js';
import { MAX_DESCENDANTS } from '../../../infra/ui/tree.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { HOSTILE, HOSTILE_THROW_LINE, HTML_ERROR, HTML_TUPLE, UNANCHORED } from './topologies.js';
import { moduleWith, running, topologyOf } from './viewed.js';

const { topology, plan } = await loadTopology(moduleWith(HOSTILE));

async function drained(what, options, follow = (_run) => {}) {
  const run = startLocalRun(what, { ...options, write: () => {} });
  follow(run);
  await run.drain().finally(() => run.stop());
}

async function viewOf(what) {
  const source = new LocalSource(planTopology(what));
  await drained(what, source.options, (run) => source.follow(run));
  source.end();
  return { source, snapshot: await source.snapshot() };
}

test('a snapshot has the figures of each component, task and edge', async () => {
  const { snapshot } = await viewOf(topology);
  expect(snapshot.components).toMatchObject([
    { id: 'lines', emitted: 3, acked: 2, failed: 1 },
    { id: 'split', emitted: 6, acked: 2, failed: 1, backlog: 0, skew: undefined },
    { id: '<u>count</u>', emitted: 6, acked: 6, failed: 0, skew: expect.closeTo(5 / 3) },
  ]);
  expect(snapshot.components[2].tasks.map(({ acked }) => acked).sort()).toEqual([1, 5]);
  expect(snapshot.edges).toMatchObject([
    { from: 'lines', to: 'split', grouping: 'shuffle', tuples: 3 },
    { from: 'split', grouping: 'fields by word', tuples: 6 },
  ]);
  expect(snapshot.deadLetters).toMatchObject({
    count: 1,
    shown: [
      {
        component: 'lines',
        values: `{ line: '${HTML_TUPLE}' }`,
        reason: expect.stringContaining(HTML_ERROR),
      },
    ],
  });
});

test.each([
  ['of its own', topology],
  ['that all tasks share', withSources(topology, { lines: [['a a a b'], [HTML_TUPLE], ['a c']] }).topology],
])('a spout tuple with ids %s shows its outcome and its tree, through a stateful bolt', async (_, what) => {
  const { source, snapshot } = await viewOf(what);
  expect(snapshot.roots.map(({ outcome }) => outcome)).toEqual(['failed', 'acked', 'acked']);
  const { root, descendants } = await source.tree({ root: snapshot.roots[1].id });
  const valuesOf = (id) => [root, ...descendants].find((each) => each.id === id).values;
  expect(descendants.map(({ parent, values }) => `${valuesOf(parent)} ${values}`).sort()).toEqual([
    "{ line: 'a c' } { word: 'a' }",
    "{ line: 'a c' } { word: 'c' }",
    "{ word: 'a' } { word: 'a', count: 4 }",
    "{ word: 'c' } { word: 'c', count: 1 }",
  ]);
  expect(await source.tree({ root: snapshot.roots[0].id })).toMatchObject({
    failures: 1,
    lastReason: expect.stringContaining(HTML_ERROR),
  });
});

function tapOf(trees) {
  return { follows: (tuple) => trees.follows(tuple), traced: vi.fn((task, event) => trees.add(task, event)) };
}

const numbered = (from, to) => Array.from({ length: to - from }, (_, at) => [`line${from + at}`]);

test('trees are sampled, cut short and forgotten, but an acked one never pushes out a failed one', async () => {
  let nowMs = 0;
  const trees = new TupleTrees(plan, () => nowMs);
  const run = (lines) => drained(withSources(topology, { lines }).topology, { tap: tapOf(trees) });
  await run([['a '.repeat(500)], [HTML_TUPLE], ...numbered(2, 3000)]);
  const [long] = trees.search('a a a');
  expect([long.view().cut, long.view().descendants.length]).toEqual([true, MAX_DESCENDANTS]);
  expect(long.root.values.length).toBeLessThan(310);
  expect(trees.search('line')).toHaveLength(TREES_KEPT);

  nowMs += 1000;
  await run([...numbered(0, TREES_KEPT).fill(['again']), ...numbered(TREES_KEPT, 3000)]);
  expect(trees.search('a a a')).toEqual([]);
  const roots = trees.roots();
  expect(roots).toHaveLength(1 + ROOTS_LISTED);
  expect(roots[0]).toMatchObject({ values: expect.stringContaining(HTML_TUPLE), isDeadLettered: true });
  expect(roots[1].values).toBe(`{ line: 'line${TREES_KEPT + FOLLOWED_PER_SECOND - 1}' }`);
});

test('a bolt makes hardly any ids for the tuples outside the sample', async () => {
  const tap = tapOf(new TupleTrees(plan, () => 0));
  await drained(withSources(topology, { lines: numbered(0, 10 * TREES_KEPT) }).topology, { tap });
  const ofBolts = tap.traced.mock.calls.filter(
    ([{ component }, { kind }]) => component !== 'lines' && kind === 'emitted',
  );
  expect(ofBolts.length).toBeGreaterThanOrEqual(2 * TREES_KEPT);
  expect(ofBolts.length).toBeLessThan(3 * TREES_KEPT);
});

test("repeats of an error are counted, and a noisy component does not push out another's", () => {
  const errors = new RecentErrors();
  const add = (component, message, line, atMs) =>
    errors.add(
      component,
      'execute',
      { message, frames: [{ text: `at bolt.ts:${line}:1`, inUserCode: true }] },
      atMs,
    );
  add('quiet', 'rare 1', 1, 0);
  add('quiet', 'rare 2', 1, 1);
  for (let at = 2; at < 1000; at++) add('noisy', `error ${at}`, at, at);
  expect(errors.views()).toHaveLength(ERRORS_PER_COMPONENT + 1);
  expect([errors.views()[0].message, errors.views().at(-1)]).toMatchObject([
    'error 999',
    { message: 'rare 2', times: 2 },
  ]);
});

test('what is thrown with no stack is grouped by its message, less its ids', () => {
  const errors = new RecentErrors();
  for (const thrown of ['no order 12', 'no order ab-3f', 'no customer 12'])
    errors.add('bolt', 'execute', viewOfThrown(thrown), 0);
  expect(errors.views().map(({ times }) => times)).toEqual([1, 2]);
});

test('an error from the logs has the same causes and lines as it had when it was thrown', () => {
  const at = (error, line) =>
    Object.assign(error, { stack: `${error}\n    at f (/var/task/bolt.ts:${line}:1)` });
  const inner = at(new RangeError('two\nlines', { cause: 'text' }), 2);
  const error = at(new Error('outer', { cause: inner }), 1);
  const printed = viewOfPrinted(inspect(error));
  expect(printed).toMatchObject({ ...viewOfThrown(error), cause: { frames: viewOfThrown(inner).frames } });
  expect([printed.cause.message, printed.cause.cause.message]).toEqual([
    expect.stringMatching(/^RangeError: two\s+lines$/),
    "'text'",
  ]);
});

test.each([
  ['a stack that is no text', `Object.assign(new PermanentError('x'), { stack: ['a'] })`],
  [
    'a cause with no text',
    `new PermanentError('x', { cause: Object.assign(new Error(), { message: Object.create(null) }) })`,
  ],
  [
    'a cause that throws as it is printed',
    `new PermanentError('x', { cause: { [Symbol.for('nodejs.util.inspect.custom')]() { throw 1; } } })`,
  ],
])('an error with %s fails only its tuple while it is watched', async (_, error) => {
  const { snapshot } = await viewOf(
    await topologyOf(HOSTILE.replace(/new PermanentError\(.*\);/, `${error};`)),
  );
  expect(snapshot.components[0]).toMatchObject({ acked: 2, failed: 1 });
  expect(snapshot.deadLetters.shown[0].reason).toContain('PermanentError: x');
});

test('a tuple that nobody tracks gets a tree where it fails', async () => {
  const { source, snapshot } = await viewOf(await topologyOf(UNANCHORED));
  const [failed, acked] = await Promise.all(snapshot.roots.map(({ id }) => source.tree({ root: id })));
  expect(describeTrace({ trees: [failed] })).toMatch(/\npass\n {2}\{ n: 1 \}\n {4}bad task 0: failed\n/);
  expect(describeTrace({ trees: [acked] })).toContain('pass task 0: acked, emitted nothing anchored to it');
});

test('a value is shown whole, with all the bytes of a Buffer', () => {
  expect(wholeText({ bytes: Buffer.alloc(1000, 1) }).match(/\b01\b/g)).toHaveLength(1000);
  expect(inspect(Buffer.alloc(1000))).toContain('more bytes');
});

test('a rate covers the last five seconds, however seldom it is looked at', () => {
  const samples = new Samples();
  for (let at = 0; at <= 8; at++) samples.add(1000 * at, new Map([['tuples', 100 * Math.min(at, 2)]]));
  expect(samples.rates('tuples').map(Math.round)).toEqual([100, 100, 67, 50, 40, 20, 0, 0]);
});

test('--trace prints what became of a message, though threads were asked for', async () => {
  const run = running(
    moduleWith(HOSTILE),
    '--drain',
    '--trace',
    '1',
    '--trace',
    '7',
    '--conf',
    'topology.workers=2',
  );
  const { stderr, code } = await run.ended;
  expect(stderr).toContain('1 tuple, dead-lettered. Message id: 1');
  expect(stderr).toMatch(
    new RegExp(`\\n    split task 0: failed\\n.*slanted.*\\n.*topology.ts:${HOSTILE_THROW_LINE}:`),
  );
  expect(stderr).toContain('No tuple that is kept has the message id 7.');
  expect(code).toBe(0);
});

test("after a drain the view stays until Ctrl-C, with errors placed in the user's source", async () => {
  const run = running(moduleWith(HOSTILE), '--drain', '--ui');
  await run.prints('stderr', 'until Ctrl-C');
  const { phase, errors } = await (await fetch(`${await run.url()}snapshot`)).json();
  expect([phase, errors]).toMatchObject([
    'ended',
    [{ component: 'split', message: `PermanentError: ${HTML_ERROR}` }],
  ]);
  expect(errors[0].frames.filter(({ inUserCode }) => inUserCode).map(({ text }) => text)).toEqual([
    expect.stringContaining(`topology.ts:${HOSTILE_THROW_LINE}:`),
  ]);
  run.child.kill('SIGINT');
  expect((await run.ended).code).toBe(0);
});

test('the view of a failed run says why, and the exit code is 1', async () => {
  const run = running(
    moduleWith(HOSTILE.replace('this.collector = collector', 'throw new Error("shut")')),
    '--ui',
  );
  await run.prints('stderr', 'until Ctrl-C');
  const snapshot = await (await fetch(`${await run.url()}snapshot`)).json();
  expect(snapshot).toMatchObject({
    phase: 'failed',
    notices: [expect.stringContaining('"lines" failed in open: Error: shut')],
  });
  run.child.kill('SIGINT');
  expect((await run.ended).code).toBe(1);
});
