import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { componentOf } from '../../../shared/plan/lookup.js';
import { controlQueue, logPartition } from '../../../shared/plan/names.js';
import { encodeControl } from '../../../shared/wire/control.js';
import { ascending, start } from '../../functions/engine/parts.js';
import { readStored, restore } from '../stored.js';
import { LEASE_MS, LONG_TEXT, MINUTE_MS, SCENES } from './scenes.js';

const folder = new URL('fixtures/', import.meta.url);
const queueOf = ({ plan }, id) => controlQueue(componentOf(plan, id), 0);

describe.each(readdirSync(folder))('a topology that goes on from %s', (file) => {
  async function resume(name) {
    const stored = readStored(readFileSync(new URL(file, folder), 'utf8'))[name];
    const { topology, conf } = SCENES[name];
    const seen = [];
    const { run } = start(topology(false, seen), { conf, startTime: Math.ceil(stored.nowMs), seed: 2 });
    onTestFinished(() => run.stop());
    await restore(run, stored);
    return { run, seen };
  }

  test('gets its deferred tuples and its dead letter back, from a message or from a blob', async () => {
    const { run, seen } = await resume('deferred');
    await run.drain();
    const letters = await run.deadLetters();
    expect([ascending(seen), letters]).toMatchObject([[1, 2], [{ component: 'in', values: { n: 3 } }]]);
    await run.cloud.queues.send(queueOf(run, 'in'), [
      { body: encodeControl(letters[0].redrive), groupId: 'task' },
    ]);
    await run.drain();
    expect([ascending(seen), run.errors()]).toEqual([[1, 2, 3], []]);
  });

  test('opens an envelope that travels in a blob', async () => {
    const { run, seen } = await resume('inTransit');
    await run.drain();
    expect(seen).toEqual([LONG_TEXT]);
  });

  test('goes on in an envelope where the last step stopped', async () => {
    const { run, seen } = await resume('handedBack');
    await run.drain();
    expect([seen, run.errors()]).toEqual([[3, 4], []]);
  });

  test('does not run an envelope that has killed the process', async () => {
    const { run, seen } = await resume('deadlyEnvelope');
    await run.drain();
    expect([seen, await run.deadLetters()]).toMatchObject([
      [],
      [{ values: { n: 7 }, reason: expect.stringMatching(/crashed.*on an envelope/) }],
    ]);
  });

  test('puts off a timer that has killed the process twice, and loses none', async () => {
    const { run, seen } = await resume('deadlyTimer');
    await run.until(() => run.cloud.queues.depth(queueOf(run, 'killer')) === 0);
    expect(seen).toEqual([]);
    await run.advance(5 * MINUTE_MS);
    expect(seen).toEqual([0, 1]);
  });

  test('fires its timers, each at its time', async () => {
    const { run, seen } = await resume('timers');
    for (const [minutes, fired] of [
      [9, []],
      [2, [0]],
      [10, [0, 1]],
    ]) {
      await run.advance(minutes * MINUTE_MS);
      expect(seen).toEqual(fired);
    }
  });

  test('joins new tuples with those in its open window', async () => {
    const { run, seen } = await resume('join');
    await run.drain();
    expect(seen).toEqual([
      [0, 0],
      [1, 1],
      [2, null],
    ]);
  });

  test('waits out a lease, and deletes the entries that a snapshot replaced', async () => {
    const { run } = await resume('housekeeping');
    const sum = async () => (await run.state('sum')).get('sum');
    await run.advance(LEASE_MS - 100);
    expect(await sum()).toBe(0 + 1 + 2);
    await run.drain();
    const { rows } = await run.cloud.state.query({ partition: logPartition('sum', 0) });
    expect([await sum(), rows[0].sort]).toEqual([0 + 1 + 2 + 3 + 4, rows.at(-1).item.base + 1]);
  });
});
