import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { BasicBolt, TopologyBuilder } from 'stormless';
import { FileSpout } from 'stormless/connectors';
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

function runOn(path, options = {}, Reader = FileSpout) {
  const builder = new TopologyBuilder();
  builder.setSpout('rows', () => new Reader({ path, format: 'csv', fields: ['id'] }), 2);
  builder.setBolt('tally', Tally, 2).fieldsGrouping('rows', ['id']).exactlyOnce();
  const run = startLocalRun(builder.createTopology({ 'topology.max.spout.pending': 100 }), {
    write() {},
    ...options,
  });
  onTestFinished(() => run.stop());
  return run;
}

const csv = (ids) => `id,note\n${ids.map((id) => `${id},"two\nlines"\n`).join('')}`;

test.each([1, 2, 3, 4])(
  'killing the spout at random points loses no row and counts none twice: seed %i',
  async (seed) => {
    const ids = numbered(1500);
    const folder = folderWith({ a: `${csv(ids.slice(0, 800))}broken\n`, b: gzipSync(csv(ids.slice(800))) });
    let [opened, closed] = [0, 0];
    class Watched extends FileSpout {
      open(...args) {
        opened++;
        return super.open(...args);
      }
      close() {
        closed++;
        return super.close();
      }
    }
    const run = runOn(`${folder}/*`, { seed, faults: { crash: 0.3 } }, Watched);
    await run.drain();
    expect(await run.state('tally')).toEqual(new Map(ids.map((id) => [id, 1])));
    const reasons = new Set((await run.deadLetters()).map((letter) => letter.reason));
    expect(reasons).toEqual(new Set([`${folder}/a, line 1602: it has 1 cell instead of 2.`]));
    expect(opened).toBeGreaterThan(closed);
  },
);

test('a finished file is marked so in the committed state, and later wakes emit nothing', async () => {
  const path = `${folderWith({ f: gzipSync(csv(['a', 'b'])) })}/f`;
  const run = runOn(path, { record: true });
  await run.advance(5 * 60_000);
  expect((await run.state('rows')).get(path)).toMatchObject({ finished: true });
  expect(run.totals().reduce((sum, task) => sum + (task.emitted.get('default') ?? 0), 0)).toBe(2);
});
