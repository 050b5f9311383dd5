import { expect, test, vi } from 'vitest';
import { loadTopology } from '../../../infra/bundle/load-topology.js';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { withSources } from '../../../infra/local/sources.js';
import { LocalSource } from '../../../infra/ui/local/local-source.js';
import { Rates } from '../../../infra/ui/local/rates.js';
import {
  MAX_DESCENDANTS,
  SAMPLE_PERIOD_MS,
  TREES_PER_SPOUT,
  TupleTrees,
} from '../../../infra/ui/local/tuple-trees.js';
import { ERRORS_PER_COMPONENT, RecentErrors } from '../../../infra/ui/recent-errors.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { HOSTILE, HOSTILE_THROW_LINE, HTML_ERROR, HTML_TUPLE } from './topologies.js';
import { moduleWith, running } from './viewed.js';

const { topology, plan } = await loadTopology(moduleWith(HOSTILE));

async function drained(what, options, follow = (_run) => {}) {
  const run = startLocalRun(what, { ...options, write: () => {} });
  follow(run);
  await run.drain().finally(() => run.stop());
}

async function viewOf(what) {
  const source = new LocalSource(planTopology(what));
  await drained(what, source.options, (run) => source.follow(run));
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
  expect(snapshot.deadLetters).toEqual({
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
  expect(snapshot.roots.map(({ outcome }) => outcome)).toEqual(['acked', 'failed', 'acked']);
  const { root, descendants } = source.tree(snapshot.roots[0].id);
  const valuesOf = (id) => [root, ...descendants].find((each) => each.id === id).values;
  expect(descendants.map(({ parent, values }) => `${valuesOf(parent)} ${values}`).sort()).toEqual([
    "{ line: 'a c' } { word: 'a' }",
    "{ line: 'a c' } { word: 'c' }",
    "{ word: 'a' } { word: 'a', count: 4 }",
    "{ word: 'c' } { word: 'c', count: 1 }",
  ]);
  expect(source.tree(snapshot.roots[1].id)).toMatchObject({
    failures: 1,
    lastReason: expect.stringContaining(HTML_ERROR),
  });
});

test('trees are sampled, cut short and forgotten', async () => {
  let nowMs = 0;
  const tap = new TupleTrees(plan, () => nowMs);
  const lines = Array.from({ length: 100 }, (_, at) => [at === 0 ? 'a '.repeat(500) : `line${at}`]);
  await drained(withSources(topology, { lines }).topology, { tap });
  const oldest = tap.roots().at(-1);
  expect(tap.roots()).toHaveLength(TREES_PER_SPOUT);
  expect([tap.tree(oldest.id).cut, tap.tree(oldest.id).descendants.length]).toEqual([true, MAX_DESCENDANTS]);
  expect(oldest.values.length).toBeLessThan(310);

  nowMs += SAMPLE_PERIOD_MS;
  await drained(withSources(topology, { lines }).topology, { tap });
  expect(tap.roots()).toHaveLength(TREES_PER_SPOUT);
  expect(tap.roots()[0].values).toBe(`{ line: 'line${TREES_PER_SPOUT}' }`);
  expect(tap.tree(oldest.id)).toBeUndefined();
});

test('a bolt makes no ids for the tuples outside the sample', async () => {
  const tap = new TupleTrees(plan, () => 0);
  const emitted = vi.spyOn(tap, 'emitted');
  const lines = Array.from({ length: 1000 }, (_, at) => [`line${at}`]);
  await drained(withSources(topology, { lines }).topology, { tap });
  const ofBolts = emitted.mock.calls.filter(([{ component }]) => component !== 'lines');
  expect(ofBolts.length).toBeGreaterThanOrEqual(2 * TREES_PER_SPOUT);
  expect(ofBolts.length).toBeLessThan(3 * TREES_PER_SPOUT);
});

test("repeats of an error are counted, and a noisy component does not push out another's", () => {
  const errors = new RecentErrors();
  const add = (component, message, atMs) =>
    errors.add({ component, phase: 'execute', message, atMs, stack: () => '' });
  add('quiet', 'rare', 0);
  add('quiet', 'rare', 1);
  for (let at = 2; at < 1000; at++) add('noisy', `error ${at}`, at);
  expect(errors.views()).toHaveLength(ERRORS_PER_COMPONENT + 1);
  expect([errors.views()[0].message, errors.views().at(-1)]).toMatchObject([
    'error 999',
    { message: 'rare', times: 2 },
  ]);
});

test('a rate covers the last five seconds', () => {
  const rates = new Rates(0);
  const seen = Array.from(
    { length: 8 },
    (_, at) => rates.perSecond([100 * Math.min(at + 1, 2)], 1000 * (at + 1))[0],
  );
  expect(seen.map(Math.round)).toEqual([100, 100, 67, 50, 40, 20, 0, 0]);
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
