import { FailedError, PermanentError, TopologyBuilder } from 'stormless';
import { expect, test } from 'vitest';
import { ascending, basic, chain, counter, drained, forward, range, rich, start } from './parts.js';

/** A spout that hears of its failures and does nothing about them. */
function listening(count) {
  const failures = new Map();
  return { failures, spout: counter(count, { fail: (id, reason) => failures.set(id, reason) }) };
}

test("a failed tuple reaches its spout's fail, and its envelope-mates are acked", async () => {
  const { spout, failures } = listening(10);
  const check = basic((input) => {
    if (input.get('n') === 3) throw new Error('three');
  });
  const { acked } = await drained(chain(spout, { pass: forward, check }));
  expect(failures).toEqual(new Map([[3, 'Bolt "check" threw Error: three']]));
  expect(acked).toEqual([0, 1, 2, 4, 5, 6, 7, 8, 9]);
});

test('half of a large batch can fail, each for its own reason, and the other half is acked', async () => {
  const { spout, failures } = listening(30_000);
  const odd = rich(function (input) {
    if (input.get('n') % 2) this.collector.fail(input, `odd ${input.get('n')}`);
    else this.collector.ack(input);
  });
  const { acked } = await drained(chain(spout, { odd }));
  expect(ascending(acked)).toEqual(range(15_000).map((n) => 2 * n));
  expect(failures.size).toBe(15_000);
  expect(failures.get(1)).toBe('Bolt "odd" failed the tuple: odd 1');
});

test('a tuple is not acked while a descendant is pending', async () => {
  const slow = basic(function () {
    return this.context.sleep(4000);
  });
  const { run, acked } = start(chain(counter(1), { a: forward, b: forward, slow }));
  await run.advance(3900);
  expect(acked).toEqual([]);
  await run.advance(2000);
  expect(acked).toEqual([0]);
  await run.stop();
});

test.each([0.1, 1])('duplicates at a rate of %d stall nothing', async (duplicate) => {
  const { acked, failed } = await drained(chain(counter(500), { a: forward, b: forward, c: forward }), {
    faults: { duplicate },
  });
  expect(failed).toEqual([]);
  expect(ascending(acked)).toEqual(range(500));
});

test('a fan-out too wide for one item is acked, and no item passes one write unit', async () => {
  let executed = 0;
  const builder = new TopologyBuilder();
  builder.setSpout('in', counter(1));
  builder.setBolt('pass', forward).shuffleGrouping('in');
  builder
    .setBolt(
      'wide',
      basic(() => void executed++),
      600,
    )
    .allGrouping('pass');
  const { run, acked } = start(builder.createTopology());
  const sizes = [];
  const update = run.cloud.acker.update.bind(run.cloud.acker);
  run.cloud.acker.update = async (...args) => {
    const item = await update(...args);
    sizes.push(
      JSON.stringify(item, (_, value) => (value instanceof Set ? [...value].join('') : value)).length,
    );
    return item;
  };
  await run.drain();
  await run.stop();
  expect([executed, acked]).toEqual([600, [0]]);
  expect(Math.max(...sizes)).toBeLessThan(1024);
});

test('with ackers off every tuple is acked at once and the acker table is never written', async () => {
  const conf = { 'topology.acker.executors': 0 };
  const fails = basic(() => {
    throw new FailedError('no');
  });
  const { run, acked, failed } = start(chain(counter(5), { pass: forward, fails }), { conf });
  run.cloud.acker.create = run.cloud.acker.update = () => expect.unreachable();
  await run.drain();
  await run.stop();
  expect([acked, failed, run.errors()]).toEqual([range(5), [], []]);
});

test('a PermanentError skips the retries', async () => {
  const refuse = basic(() => {
    throw new PermanentError('bad row');
  });
  const { failed, letters } = await drained(chain(counter(1), { refuse }));
  expect(failed).toEqual([0]);
  expect(letters).toMatchObject([
    { component: 'in', values: { n: 0 }, reason: expect.stringMatching(/"refuse".*bad row/) },
  ]);
});

test('a tuple that is never acked fails with the name of its bolt', async () => {
  const { spout, failures } = listening(2);
  const forgetful = rich(function (input) {
    if (input.get('n') === 0) this.collector.ack(input);
  });
  const { acked } = await drained(chain(spout, { forgetful }));
  expect(acked).toEqual([0]);
  expect(failures.get(1)).toMatch(/^Bolt "forgetful" never acked or failed a tuple/);
});

test('a second ack, and an anchor to an acked tuple, are reported and spoil no tree', async () => {
  const { spout, failures } = listening(1);
  const sloppy = rich(function (input) {
    this.collector.ack(input);
    this.collector.ack(input);
    this.collector.emit(input, input.record);
  });
  const last = rich(function (input) {
    this.collector.fail(input);
  });
  const { errors } = await drained(chain(spout, { sloppy, last }));
  expect(errors).toEqual([
    expect.stringMatching(/"sloppy" acked a tuple twice/),
    expect.stringMatching(/"sloppy" anchored to a tuple that it had acked/),
  ]);
  expect(failures.get(0)).toBe('Bolt "last" failed the tuple.');
});

test('a stuck tree says where it is stuck', async () => {
  const { spout, failures } = listening(1);
  const { run } = start(chain(spout, { a: forward, b: forward, deaf: forward }));
  for (const queue of run.cloud.queueListeners.keys())
    if (queue.startsWith('deaf')) run.cloud.queueListeners.delete(queue);
  await run.advance(32_000);
  await run.stop();
  expect(failures.get(0)).toBe(
    'Timed out after 30 s. Its batch is stuck at or below bolt "deaf" (task index 0).',
  );
});

test('resetTimeout gives a tree more time', async () => {
  const conf = { 'topology.message.timeout.secs': 12 };
  const slow = (resets) =>
    basic(async function (input, collector) {
      await this.context.sleep(3000);
      if (resets) collector.resetTimeout(input);
      collector.emit(input.record);
    });
  const outcome = (resets) => {
    const bolts = Object.fromEntries(range(5).map((n) => [`slow${n}`, slow(resets)]));
    return drained(chain(listening(1).spout, bolts), { conf });
  };
  expect((await outcome(false)).reasons).toEqual([expect.stringMatching(/^Timed out/)]);
  expect(await outcome(true)).toMatchObject({ acked: [0], failed: [] });
});

test('a replay repeats the id of every tuple below it, and no two tuples share one', async () => {
  const ids = [];
  const twice = basic((input, collector) => range(2).forEach(() => collector.emit(input.record)));
  const last = basic((input) => {
    if (ids.push(input.id) <= 6) throw new FailedError('again');
  });
  await drained(chain(counter(3), { twice, last }));
  expect(new Set(ids).size).toBe(6);
  expect(ids.slice(6)).toEqual(ids.slice(0, 6));
});
