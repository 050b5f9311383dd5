import { describe, expect, test } from 'vitest';
import { RefusedError } from '../../../functions/runtime/ports.js';
import { Meter } from '../../../infra/local/services/meter.js';
import { MockBlobs } from '../../../infra/local/services/mock-blobs.js';
import { MockQueues } from '../../../infra/local/services/mock-queues.js';
import { MockTable, TTL_LAG_MS } from '../../../infra/local/services/mock-table.js';

function setUp() {
  const time = { ms: 1_000_000 };
  const meter = new Meter();
  const options = { now: () => time.ms, meter };
  const queues = new MockQueues(options);
  queues.createQueue({ name: 'dead.fifo', visibilityMs: 1000 });
  queues.createQueue({
    name: 'q.fifo',
    visibilityMs: 1000,
    redrive: { queue: 'dead.fifo', maxReceiveCount: 2 },
  });
  queues.createQueue({ name: 'plain', visibilityMs: 1000 });
  const bodies = (queue, max = 10) => queues.receive(queue, max).map(({ body }) => body);
  return { time, meter, queues, bodies, table: new MockTable(options), blobs: new MockBlobs(options) };
}

const fifo = (body, groupId = 'g') => ({ body, groupId, deduplicationId: body.slice(0, 20) });
const key = (sort = 0) => ({ partition: 'p', sort });

describe('queues', () => {
  test('a group is shut while one of its messages is in flight, and other groups are not', async () => {
    const { queues, bodies, time } = setUp();
    await queues.send('q.fifo', [fifo('a'), fifo('b'), fifo('x', 'other')]);
    expect(bodies('q.fifo', 1)).toEqual(['a']);
    expect(bodies('q.fifo')).toEqual(['x']);
    time.ms += 1000;
    expect(bodies('q.fifo')).toEqual(['a', 'b', 'x']);
  });

  test('a repeat is dropped for five minutes, even after a delete', async () => {
    const { queues, time } = setUp();
    await queues.send('q.fifo', [fifo('a')]);
    queues.delete('q.fifo', [queues.receive('q.fifo', 1)[0].receipt]);
    time.ms += 299_999;
    await queues.send('q.fifo', [fifo('a')]);
    expect(queues.depth('q.fifo')).toBe(0);
    time.ms += 1;
    await queues.send('q.fifo', [fifo('a')]);
    expect(queues.depth('q.fifo')).toBe(1);
  });

  test('a message received too often moves to the dead-letter queue, and its group moves on', async () => {
    const { queues, bodies } = setUp();
    await queues.send('q.fifo', [fifo('a'), fifo('b')]);
    for (const receiveCount of [1, 2]) {
      const [message] = queues.receive('q.fifo', 1);
      expect(message).toMatchObject({ body: 'a', receiveCount });
      await queues.release('q.fifo', [message.receipt]);
    }
    expect([bodies('q.fifo'), bodies('dead.fifo')]).toEqual([['b'], ['a']]);
  });

  test('an old receipt deletes nothing', async () => {
    const { queues, time } = setUp();
    await queues.send('plain', [{ body: 'a' }]);
    const [first] = queues.receive('plain', 1);
    time.ms += 1000;
    queues.receive('plain', 1);
    queues.delete('plain', [first.receipt]);
    expect(queues.depth('plain')).toBe(1);
  });

  test('a delayed message waits and holds up no other', async () => {
    const { queues, bodies, time } = setUp();
    await queues.send('plain', [{ body: 'late', delaySecs: 5 }, { body: 'now' }]);
    expect(bodies('plain')).toEqual(['now']);
    time.ms += 5000;
    expect(bodies('plain')).toContain('late');
  });

  test.each([
    ['a control character', 'plain', [{ body: 'a\u0000' }]],
    ['a lone surrogate', 'plain', [{ body: '\ud800' }]],
    ['an empty body', 'plain', [{ body: '' }]],
    ['eleven messages', 'plain', Array(11).fill({ body: 'a' })],
    ['over 1 MiB in all', 'plain', Array(2).fill({ body: 'é'.repeat(2 ** 18 + 1) })],
    ['a delay past 15 minutes', 'plain', [{ body: 'a', delaySecs: 901 }]],
    ['a delay on a FIFO queue', 'q.fifo', [{ ...fifo('a'), delaySecs: 1 }]],
    ['no deduplication id', 'q.fifo', [{ body: 'a', groupId: 'g' }]],
    ['an unknown queue', 'nowhere', [{ body: 'a' }]],
  ])('a send with %s is refused', async (_, queue, messages) => {
    await expect(setUp().queues.send(queue, messages)).rejects.toThrow(RefusedError);
  });

  test('each started 64 KB of a send and of a receive is billed', async () => {
    const { queues, meter } = setUp();
    await queues.send('q.fifo', [fifo('a'.repeat(65_536)), fifo('b')]);
    queues.delete(
      'q.fifo',
      queues.receive('q.fifo', 10).map(({ receipt }) => receipt),
    );
    expect(meter.usage().sqs.requests).toBe(2 + 2 + 1);
    expect(meter.usage().dollars).toBeCloseTo(5 * 0.5e-6, 12);
  });
});

describe('table', () => {
  test('what goes in and what comes out are copies', async () => {
    const { table } = setUp();
    const item = { bytes: Buffer.from([1]), set: new Set(['a']) };
    await table.create(key(), item);
    const [read] = await table.get([key()]);
    for (const each of [item, read]) {
      each.bytes[0] = 9;
      each.set.add('b');
    }
    expect(await table.get([key()])).toEqual([{ bytes: new Uint8Array([1]), set: new Set(['a']) }]);
  });

  test('writes are billed by the larger of before and after, failed conditions too', async () => {
    const { table, meter } = setUp();
    await table.create(key(), { text: 'x'.repeat(5000) });
    expect(await table.create(key(), {})).toBe('taken');
    await table.get([key(), key(1)]);
    await table.update(key(), { set: { text: '' } });
    expect(await table.update(key(1), { increment: { n: 1 }, mustExist: true })).toBeUndefined();
    expect(meter.usage().dynamodb).toMatchObject({ writeUnits: 5 + 5 + 5 + 1, readUnits: 2 + 1 });
  });

  test('an empty set and an item past 400 KB are refused, and change nothing', async () => {
    const { table } = setUp();
    await table.create(key(), { n: 1 });
    await expect(table.create(key(1), { set: new Set() })).rejects.toThrow(RefusedError);
    await expect(table.update(key(), { set: { n: 2, big: 'x'.repeat(409_600) } })).rejects.toThrow(
      RefusedError,
    );
    expect(await table.get([key(), key(1)])).toEqual([{ n: 1 }, undefined]);
  });

  test('a query keeps order through deletes, and ends its page at 1 MB', async () => {
    const { table } = setUp();
    for (const sort of [5, 1, 9, 3, 7, 2, 8]) await table.create(key(sort), { text: 'x'.repeat(400_000) });
    for (const sort of [1, 2, 7]) await table.delete(key(sort));
    const page = async (query) => {
      const { rows, more } = await table.query({ partition: 'p', ...query });
      return [rows.map(({ sort }) => sort), more];
    };
    expect(await page({})).toEqual([[3, 5, 8], true]);
    expect(await page({ after: 5, newestFirst: true })).toEqual([[9, 8], false]);
  });

  test('an expired item stays readable for a while, then goes', async () => {
    const { table, time } = setUp();
    await table.create(key(), { ttl: time.ms / 1000 + 1 });
    time.ms += TTL_LAG_MS;
    expect((await table.get([key()]))[0]).toBeDefined();
    time.ms += 1000;
    expect(await table.get([key()])).toEqual([undefined]);
  });
});

test('only objects in transit expire', async () => {
  const { blobs, time } = setUp();
  await blobs.put('transit/a', new Uint8Array([1]));
  await blobs.put('state/a', new Uint8Array([2]));
  time.ms += 14 * 86_400_000;
  expect([await blobs.get('transit/a'), await blobs.get('state/a')]).toEqual([
    undefined,
    new Uint8Array([2]),
  ]);
});

test('the bill is split by component, and looking is free', async () => {
  const { blobs, meter } = setUp();
  await meter.billTo('a', () => blobs.put('k', new Uint8Array(1)));
  await meter.billTo('b', () => blobs.get('k'));
  await meter.unbilled(() => blobs.get('k'));
  const { components, s3 } = meter.usage();
  expect([components.a.dollars, components.b.dollars, s3.requests]).toEqual([5e-6, 0.4e-6, 2]);
});
