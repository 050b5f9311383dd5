import { resource } from 'stormless';
import { SqsBolt } from 'stormless/connectors';
import { expect, test } from 'vitest';
import { range, runSink } from './harness.js';

const queue = (options) => () => new SqsBolt({ queue: resource('out'), ...options });
const byN = (a, b) => a.n - b.n;

test('rows go as JSON, each with its tuple id', async () => {
  const rows = range(100, (n) => ({ n }));
  const run = await runSink(queue(), rows);
  const { messages } = run.resource('out');
  expect(new Map(messages.map(({ tupleId, body }) => [tupleId, body]))).toEqual(
    new Map(run.tuples('rows').map(({ id, record }) => [id, JSON.stringify(record)])),
  );
});

test('a FIFO queue gets each group in order', async () => {
  const rows = range(1500, (n) => ({ n, user: `u${n % 7}` }));
  const run = await runSink(queue({ groupId: 'user' }), rows, {
    faults: { throttle: 0.05 },
    wire: (sink) => sink.setConcurrency(8),
  });
  const ofUser = (all) => range(7, (n) => all.filter(({ user }) => user === `u${n}`));
  expect(ofUser(run.resource('out').rows)).toEqual(ofUser(rows));
});

test('replays and lost replies repeat rows in a standard queue, and none in a FIFO queue', async () => {
  const rows = range(300, (n) => ({ n, user: n % 3 }));
  const options = { seed: 2, faults: { lostReply: 0.2, duplicate: 0.3, partialSend: 0.1, crash: 0.05 } };
  const fifo = await runSink(queue({ groupId: 'user' }), rows, options);
  expect(fifo.resource('out').rows.sort(byN)).toEqual(rows);
  const { messages } = (await runSink(queue(), rows, options)).resource('out');
  expect(messages.length).toBeGreaterThan(300);
  expect(new Set(messages.map(({ tupleId }) => tupleId)).size).toBe(300);
});

test('characters that SQS refuses arrive unchanged', async () => {
  const rows = [{ text: '\0\b\x1f\ud800 \ufffe\uffff 😀' }];
  expect((await runSink(queue(), rows)).resource('out').rows).toEqual(rows);
});

test('what JSON lacks is written as text', async () => {
  const row = {
    big: 2n ** 70n,
    nan: NaN,
    far: [-Infinity, undefined],
    at: new Date(0),
    bytes: Buffer.from('hi'),
    set: new Set([1]),
    map: new Map([['__proto__', new Map([[1, 2]])]]),
    gone: undefined,
  };
  expect((await runSink(queue(), [row])).resource('out').messages[0].body).toBe(
    '{"big":"1180591620717411303424","nan":"NaN","far":["-Infinity",null],"at":"1970-01-01T00:00:00.000Z",' +
      '"bytes":"aGk=","set":[1],"map":{"__proto__":[[1,2]]}}',
  );
});

test('any text names a group, and equal text the same one', async () => {
  const users = ['ann', 7, 'Zoë B', '', 'x'.repeat(200), 'Zoë B'];
  const run = await runSink(
    queue({ groupId: 'user' }),
    users.map((user) => ({ user })),
  );
  const groups = run.resource('out').messages.map(({ groupId }) => groupId);
  expect([groups.length, new Set(groups).size, ...groups.slice(0, 2)]).toEqual([6, 5, 'ann', '7']);
});

test('large rows are split over requests; one too large, or with no group, is dead-lettered alone', async () => {
  const sizes = [600_000, 600_000, 1_048_576, 600_000];
  const rows = [...sizes.map((size, n) => ({ n, user: 'a', text: 'x'.repeat(size) })), { n: 4 }];
  const run = await runSink(queue({ groupId: 'user' }), rows);
  expect(run.resource('out').rows.map(({ n }) => n)).toEqual([0, 1, 3]);
  expect(
    run
      .deadLetters()
      .map(({ reason }) => reason)
      .sort(),
  ).toEqual([
    expect.stringContaining('The group id "user" is undefined'),
    expect.stringContaining('may take 1 MiB'),
  ]);
});
