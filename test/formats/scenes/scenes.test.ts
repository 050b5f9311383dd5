import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { notesIn } from '../../../infra/common/watermarks.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import { controlQueue, logPartition } from '../../../shared/plan/names.js';
import { encodeControl } from '../../../shared/wire/control.js';
import { queryBucket } from '../../duckdb.js';
import { ascending, range, start } from '../../functions/engine/parts.js';
import { newest } from '../../streams/harness.js';
import { readStored, restore } from '../stored.js';
import { LEASE_MS, LONG_TEXT, MINUTE_MS, SCENES } from './scenes.js';

const folder = new URL('fixtures/', import.meta.url);
const queueOf = ({ plan }, id) => controlQueue(componentOf(plan, id), 0);

describe.each(readdirSync(folder))('a topology that goes on from %s', (file) => {
  const scenes = readStored(readFileSync(new URL(file, folder), 'utf8'));
  /** A fixture has the scenes that its release could record. */
  const scene = (name, title, check) => name in scenes && test(title, async () => check(await resume(name)));

  async function resume(name) {
    const stored = scenes[name];
    const { topology, conf } = SCENES[name];
    const seen = [];
    const { run } = start(topology(false, seen), { conf, startTime: Math.ceil(stored.nowMs), seed: 2 });
    onTestFinished(() => run.stop());
    await restore(run, stored);
    return { run, seen };
  }

  scene(
    'deferred',
    'gets its deferred tuples and its dead letter back, from a message or from a blob',
    async ({ run, seen }) => {
      await run.drain();
      const letters = await run.deadLetters();
      expect([ascending(seen), letters]).toMatchObject([[1, 2], [{ component: 'in', values: { n: 3 } }]]);
      await run.cloud.queues.send(queueOf(run, 'in'), [
        { body: encodeControl(letters[0].redrive), groupId: 'task' },
      ]);
      await run.drain();
      expect([ascending(seen), run.errors()]).toEqual([[1, 2, 3], []]);
    },
  );

  scene('inTransit', 'opens an envelope that travels in a blob', async ({ run, seen }) => {
    await run.drain();
    expect(seen).toEqual([LONG_TEXT]);
  });

  scene('handedBack', 'goes on in an envelope where the last step stopped', async ({ run, seen }) => {
    await run.drain();
    expect([seen, run.errors()]).toEqual([[3, 4], []]);
  });

  scene('deadlyEnvelope', 'does not run an envelope that has killed the process', async ({ run, seen }) => {
    await run.drain();
    expect([seen, await run.deadLetters()]).toMatchObject([
      [],
      [{ values: { n: 7 }, reason: expect.stringMatching(/crashed.*on an envelope/) }],
    ]);
  });

  scene(
    'deadlyTimer',
    'puts off a timer that has killed the process twice, and loses none',
    async ({ run, seen }) => {
      await run.until(() => run.cloud.queues.depth(queueOf(run, 'killer')) === 0);
      expect(seen).toEqual([]);
      await run.advance(5 * MINUTE_MS);
      expect(seen).toEqual([0, 1]);
    },
  );

  scene('timers', 'fires its timers, each at its time', async ({ run, seen }) => {
    for (const [minutes, fired] of [
      [9, []],
      [2, [0]],
      [10, [0, 1]],
    ]) {
      await run.advance(minutes * MINUTE_MS);
      expect(seen).toEqual(fired);
    }
  });

  scene('join', 'joins new tuples with those in its open window', async ({ run, seen }) => {
    await run.drain();
    expect(seen).toEqual([
      [0, 0],
      [1, 1],
      [2, null],
    ]);
  });

  scene('join', 'rescales that join, with its window open', async ({ run, seen }) => {
    await run.during(run.rescale('join', 3));
    await run.drain();
    expect(seen.sort()).toEqual([
      [0, 0],
      [1, 1],
      [2, null],
    ]);
  });

  scene(
    'eventTime',
    'lets a retry behind a stateful bolt into its window, and fires the event timers',
    async ({ run, seen }) => {
      await run.advance(40_000);
      expect(seen).toEqual([
        [0, 1],
        [2, 3],
      ]);
      await run.drain();
      expect([seen.slice(2).flat(), await run.deadLetters()]).toEqual([
        [4, 5, 100, 101, 102, 103, 104, 105],
        [],
      ]);
    },
  );

  scene('moving', 'ends a rescale that had exported its state', async ({ run }) => {
    await run.adoptState();
    await run.drain();
    const wanted = range(5).flatMap((key) => {
      const all = [key, key + 5, key + 10];
      const values = {
        sum: 3 * key + 15,
        list: all,
        map: new Map(all.map((n) => [n, 'seen'])),
        set: new Set(all),
      };
      return Object.entries(values).map(([kind, value]) => [[key, kind], value]);
    });
    expect([await run.state('sum'), run.errors()]).toEqual([new Map(wanted), []]);
  });

  scene(
    'files',
    'writes out its files as they were begun, and new rows as it is now told',
    async ({ run }) => {
      await run.drain();
      const { bytes } = run.resources.read('out');
      const files = (pattern) =>
        queryBucket(
          bytes,
          `SELECT list(n::VARCHAR ORDER BY n) FROM 'BUCKET/${pattern}' GROUP BY filename ORDER BY 1`,
        );
      expect(await files('old/*.parquet')).toEqual([[['0.0', '1.0', '2.0']], [['3.0']]]);
      expect(await files('*.jsonl')).toEqual([[['4']]]);
    },
  );

  scene('paced', 'keeps to its rate, and to the wait that a tuple has asked for', async ({ run, seen }) => {
    await run.drain();
    expect(seen).toEqual([
      [1, 2],
      [0, 6],
    ]);
  });

  scene('streams', 'goes on with the state of each keyed step', async ({ run, seen }) => {
    await run.drain();
    const of = (id) => seen.filter(([step]) => step === id).map(([, row]) => row);
    expect(of('totals').slice(-2)).toMatchObject([
      { mean: 4, thirds: 3, top: [{ n: 8 }] },
      { mean: 5, thirds: 3, top: [{ n: 9 }] },
    ]);
    expect([...newest(of('table')), ...of('window')]).toMatchObject([{ sum: 9 }, { mean: 4.5, thirds: 3 }]);
    expect(of('distinct').filter(({ n }) => n > 5)).toEqual([]);
    const pairs = of('join').filter(({ right }) => right);
    expect([pairs.map(({ left }) => left.n), of('join').length]).toEqual([[3, 5, 7], 10]);
    expect(
      of('process')
        .map(({ all }) => all.join(''))
        .sort(),
    ).toEqual(['02468', '13579']);
    expect([run.errors(), await run.deadLetters()]).toEqual([[], []]);
  });

  scene(
    'inline',
    'delivers the output that a dead host had committed, and counts nothing twice',
    async ({ run, seen }) => {
      await run.drain();
      expect([ascending(seen), await run.state('sum')]).toEqual([[0, 1, 3], new Map([['sum', 3]])]);
    },
  );

  scene(
    'held',
    'fires a held timer once the output that it waits for has been delivered',
    async ({ run, seen }) => {
      const notesOf = (id) => notesIn(run.stored.blobs, run.cloud.state.newest(logPartition(id, 0)));
      const notes = async () => [
        (await notesOf('keep')).retryingSinceMs,
        (await notesOf('alarms')).timersHeld?.sinceMs,
      ];
      expect(await notes()).toEqual([expect.any(Number), expect.any(Number)]);
      await run.advance(5 * MINUTE_MS);
      expect([seen, await notes(), run.errors()]).toEqual([[0, 1], [undefined, undefined], []]);
    },
  );

  scene(
    'housekeeping',
    'waits out a lease, and deletes the entries that a snapshot replaced',
    async ({ run }) => {
      const sum = async () => (await run.state('sum')).get('sum');
      await run.advance(LEASE_MS - 100);
      expect(await sum()).toBe(0 + 1 + 2);
      await run.drain();
      const { rows } = await run.cloud.state.query({ partition: logPartition('sum', 0) });
      expect([await sum(), rows[0].sort]).toEqual([0 + 1 + 2 + 3 + 4, rows.at(-1).item.base + 1]);
    },
  );
});
