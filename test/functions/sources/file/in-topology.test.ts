import { gzipSync } from 'node:zlib';
import { BasicBolt, TopologyBuilder } from 'stormless';
import { FileSpout } from 'stormless/connectors';
import { expect, onTestFinished, test } from 'vitest';
import { startLocalRun } from '../../../../infra/local/local-run.js';
import { folderWith, numbered } from './harness.js';

class Tally extends BasicBolt {
  initState(state) {
    this.state = state;
  }
  execute(input) {
    this.state.put(input.get('id'), this.state.get(input.get('id'), 0) + 1);
  }
}

function runOn(path, options = {}) {
  let rows = 0;
  class Reader extends FileSpout {
    open(conf, context, collector) {
      return super.open(conf, context, { emit: (...args) => (rows++, collector.emit(...args)) });
    }
  }
  const builder = new TopologyBuilder();
  builder.setSpout('rows', () => new Reader({ path, format: 'csv', fields: ['id'] }), 2);
  builder.setBolt('tally', Tally, 2).fieldsGrouping('rows', ['id']).exactlyOnce();
  const run = startLocalRun(builder.createTopology({ 'topology.max.spout.pending': 100 }), {
    write() {},
    ...options,
  });
  onTestFinished(() => run.stop());
  return { run, rowsRead: () => rows };
}

const csv = (ids) => `id,note\n${ids.map((id) => `${id},"two\nlines"\n`).join('')}`;

test('killing the spout at random points loses no row and counts none twice', async () => {
  const ids = numbered(600);
  const folder = folderWith({ a: `${csv(ids.slice(0, 300))}broken\n`, b: gzipSync(csv(ids.slice(300))) });
  let rowsReadAgain = 0;
  for (let seed = 1; seed <= 10; seed++) {
    const { run, rowsRead } = runOn(`${folder}/*`, { seed, faults: { crash: 0.3 } });
    await run.drain();
    expect(await run.state('tally')).toEqual(new Map(ids.map((id) => [id, 1])));
    const reasons = new Set((await run.deadLetters()).map((letter) => letter.reason));
    expect(reasons).toEqual(new Set([`${folder}/a, line 602: it has 1 cell instead of 2.`]));
    rowsReadAgain += rowsRead() - ids.length;
  }
  expect(rowsReadAgain).toBeGreaterThan(0);
});

test('a finished file is marked so in the committed state, and later wakes emit nothing', async () => {
  const path = `${folderWith({ f: gzipSync(csv(['a', 'b'])) })}/f`;
  const { run, rowsRead } = runOn(path);
  await run.advance(5 * 60_000);
  expect((await run.state('rows')).get(path)).toMatchObject({ finished: true });
  expect(rowsRead()).toBe(2);
});
