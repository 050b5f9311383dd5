// Each fixture is all that one release had stored in the middle of a run: envelopes and wake-ups in
// flight, acker items, logs, a snapshot, retries, an outbox and a dead letter.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readNotes } from '../../functions/acker/failures.js';
import { readChecksum } from '../../functions/acker/items.js';
import { controlQueue } from '../../shared/plan/names.js';
import { encodeControl } from '../../shared/wire/control.js';
import { range, start } from '../functions/engine/parts.js';
import { readStored, restore } from './stored.js';
import { CONF, LONG, ROWS, storingTopology } from './topology.js';

const folder = new URL('fixtures/', import.meta.url);
const fixtures = readdirSync(folder).map((name) => [
  name,
  readStored(readFileSync(new URL(name, folder), 'utf8')),
]);

test.each(fixtures)('a topology goes on from %s, and ends exact', async (_, stored) => {
  const received = [];
  const { run } = start(storingTopology(false, received), {
    conf: CONF,
    startTime: Math.ceil(stored.nowMs),
    seed: 2,
  });
  await restore(run, stored);
  const [letter, ...others] = await run.deadLetters();
  expect([letter, others]).toMatchObject([
    { component: 'in', values: { n: 2 }, reason: expect.stringMatching(/a dead letter/) },
    [],
  ]);
  const wakeQueue = controlQueue(
    run.plan.components.find(({ id }) => id === 'in'),
    0,
  );
  await run.cloud.queues.send(wakeQueue, [
    { body: encodeControl(letter.redrive), groupId: 'task', deduplicationId: 'redrive' },
  ]);
  await run.drain();
  await run.stop();

  const state = new Map([...(await run.state('count'))].map(([key, value]) => [JSON.stringify(key), value]));
  expect([state.get('{"remainder":0}'), state.get('{"remainder":1}')]).toEqual([ROWS / 2, ROWS / 2]);
  expect(state.get('"long"')).toEqual(range(LONG).map((n) => Math.sin(n)));
  expect(received).toEqual(expect.arrayContaining([25, 35]));
  expect([run.errors(), await run.deadLetters()]).toEqual([[], [letter]]);
});

test.each(fixtures)('the acker items of %s say what was done and what failed', (_, stored) => {
  const checksums = stored.acker.filter(([key]) => key.sort === 0).map(([, item]) => readChecksum(item));
  expect(checksums.every(({ balanced, openBranches }) => balanced === (openBranches.length === 0))).toBe(
    true,
  );
  expect(new Set(checksums.map(({ balanced }) => balanced)).size).toBe(2);
  const failures = checksums.flatMap(({ notes }) => [...readNotes(notes)]);
  expect(failures).toContainEqual([
    0,
    { kind: 'permanent', reason: 'Bolt "enrich" threw PermanentError: a dead letter' },
  ]);
});
