import { resource } from 'stormless';
import { S3Bolt } from 'stormless/connectors';
import { expect, test } from 'vitest';
import { drive, range, runSink, tuplesOf } from './harness.js';

const bucket = (options) => () => new S3Bolt({ bucket: resource('out'), ...options });
const foldersOf = (run) =>
  [...run.resource('out').objects.keys()].map((key) => key.replace(/\w{32}\./, '*.'));

test('each partition of a batch is one object of JSON Lines', async () => {
  const rows = range(6, (n) => ({ n, day: `2030-01-0${1 + (n % 2)}`, ok: true }));
  const run = await runSink(bucket({ prefix: 'logs/web', partitionBy: ['day', 'ok'], gzip: true }), rows);
  expect(foldersOf(run)).toEqual([
    'logs/web/day=2030-01-01/ok=true/*.jsonl.gz',
    'logs/web/day=2030-01-02/ok=true/*.jsonl.gz',
  ]);
  expect([...run.resource('out').objects.values()][0]).toBe(
    [0, 2, 4].map((n) => `${JSON.stringify(rows[n])}\n`).join(''),
  );
  expect(run.usage().components.sink.s3.requests).toBe(2);
});

test.each([
  ['../../etc', '..%2F..%2Fetc'],
  ['..', '..'],
  ['a\\b=c %2F\n', 'a%5Cb%3Dc%20%252F%0A'],
  ['é😀', '%C3%A9%F0%9F%98%80'],
  ['\ud800', '%EF%BF%BD'],
  [new Date(0), '1970-01-01T00%3A00%3A00.000Z'],
  [0, '0'],
  ['', '__HIVE_DEFAULT_PARTITION__'],
  [undefined, '__HIVE_DEFAULT_PARTITION__'],
])('the value %j stays one folder below the prefix', async (user, folder) => {
  const run = await runSink(bucket({ prefix: 'p/', partitionBy: 'user' }), [{ user }]);
  expect(foldersOf(run)).toEqual([`p/user=${folder}/*.jsonl`]);
});

test('a row that has no possible key is dead-lettered alone', async () => {
  const rows = [{ user: 'é'.repeat(200) }, { user: { id: 1 } }, { user: 'ann' }];
  const run = await runSink(bucket({ partitionBy: 'user' }), rows);
  expect(run.resource('out').rows).toEqual([{ user: 'ann' }]);
  expect(run.deadLetters()).toMatchObject([
    { reason: expect.stringContaining('S3 allows 1024') },
    { reason: expect.stringContaining('The partition "user" is { id: 1 }') },
  ]);
});

test('a lost reply or a second delivery overwrites its object', async () => {
  const rows = range(50, (n) => ({ n, part: n % 10 }));
  const run = await runSink(bucket({ partitionBy: 'part' }), rows, {
    faults: { lostReply: 0.3, duplicate: 1 },
  });
  expect(run.usage().components.sink.s3.requests).toBeGreaterThan(10);
  expect(run.resource('out').rows.sort((a, b) => a.n - b.n)).toEqual(rows);
});

test("an object's name follows its tuples and their text, and not their order", async () => {
  const keys = [];
  const sink = await drive(bucket()(), { target: { put: async (key) => void keys.push(key) } });
  const [a, b, twin] = await tuplesOf([{ n: 1 }, { n: 2 }, { n: 1 }]);
  const [sameId] = await tuplesOf([{ n: 9 }]);
  for (const batch of [
    [a, b],
    [b, a],
    [twin, b],
    [sameId, b],
  ])
    await sink.step(batch);
  expect(sameId.id).toBe(a.id);
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 3]);
});

test('thousands of partitions are written without a timeout', async () => {
  const run = await runSink(
    bucket({ partitionBy: 'n' }),
    range(3000, (n) => ({ n })),
  );
  expect([run.resource('out').objects.size, run.failed('rows')]).toEqual([3000, []]);
});
