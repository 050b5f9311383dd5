import { FailedError } from 'stormless';
import { expect, test } from 'vitest';
import { ascending, basic, chain, counter, drained, forward, range, start, stateful } from './parts.js';

const MINUTE = 60_000;
const keep = basic((input, collector) => void collector.emit(input.record), stateful);

function slowBolt(ms, done) {
  return basic(async function (input) {
    await this.context.sleep(ms);
    done.push(input.get('n'));
  });
}

test('a slow bolt is kept busy, with no replays and a backlog that levels off', async () => {
  const done = [];
  let emitted = 0;
  const tally = basic((input, collector) => void (emitted++, collector.emit(input.record)));
  const { run, failed } = start(chain(counter(Infinity), { tally, slow: slowBolt(20, done) }));
  const backlogs = [];
  for (let tenths = 0; tenths < 30; tenths++) {
    await run.advance(MINUTE / 6);
    backlogs.push(emitted - done.length);
  }
  await run.stop();
  const capacity = (5 * MINUTE) / 20;
  expect(new Set(done).size).toBeGreaterThan(0.8 * capacity);
  expect(failed.length).toBeLessThan(0.01 * done.length);
  expect(Math.max(...backlogs)).toBeLessThan(30_000 / 20);
});

test("a slow bolt is not flooded by a stateful bolt's outbox", async () => {
  const done = [];
  const { run, letters } = await drained(chain(counter(6000), { keep, slow: slowBolt(20, done) }));
  expect([done, letters]).toEqual([range(6000), []]);
  expect(run.now() - Date.UTC(2030, 0, 1)).toBeLessThan((6000 * 20) / 0.8);
});

test('max spout pending is never passed', async () => {
  let emitted = 0;
  let settled = 0;
  let most = 0;
  const tally = basic(() => void (most = Math.max(most, ++emitted - settled)));
  await drained(chain(counter(300, { ack: () => void settled++ }), { tally }), {
    conf: { 'topology.max.spout.pending': 7 },
  });
  expect([most, settled]).toEqual([7, 300]);
});

test.each([
  ['a spout', {}],
  ['a stateful bolt', { keep }],
])('a ten-minute outage below %s slows it, and nothing is dead-lettered', async (_, bolts) => {
  const stored = new Set();
  let attemptsWhileDown = 0;
  let downUntilMs;
  const store = basic(function (input) {
    if (stored.size === 300) downUntilMs ??= this.context.now() + 10 * MINUTE;
    if (!(this.context.now() < downUntilMs)) return void stored.add(input.get('n'));
    attemptsWhileDown++;
    throw new FailedError('database is down');
  });
  const topology = chain(counter(20_000), { ...bolts, store });
  const { letters } = await drained(topology, { conf: { 'topology.max.spout.pending': 200 } });
  expect([letters, stored.size]).toEqual([[], 20_000]);
  // Had it gone on reading, each of the 20,000 would have been tried some twenty times.
  expect(attemptsWhileDown).toBeLessThan(15_000);
});

test('one tuple that fans out to more lookups than fit in a step is finished, each lookup once', async () => {
  const done = [];
  const explode = basic((_, collector) => range(250).forEach((n) => collector.emit({ n })));
  const { acked, failed } = await drained(chain(counter(1), { explode, slow: slowBolt(100, done) }));
  expect([done, acked, failed]).toEqual([range(250), [0], []]);
});

test("a tree that needs longer than its spout's run says to raise the timeout", async () => {
  const explode = basic((_, collector) => range(100).forEach((n) => collector.emit({ n })));
  const { reasons } = await drained(chain(counter(1, { fail() {} }), { explode, slow: slowBolt(1000, []) }), {
    conf: { 'stormless.retry.max.age.secs': 1 },
  });
  expect(reasons[0]).toMatch(/making progress: raise topology.message.timeout.secs/);
});

test('a spout wakes itself 50 times and emits each tuple once', async () => {
  let runs = 0;
  const spout = counter(1000, { close: () => void runs++ });
  const conf = { 'topology.message.timeout.secs': 3, 'topology.max.spout.pending': 1 };
  const { acked } = await drained(chain(spout, { slow: slowBolt(400, []) }), { conf });
  expect(acked).toEqual(range(1000));
  expect(runs).toBeGreaterThan(50);
});

test('a million emits from one input all arrive', async () => {
  let sum = 0;
  const explode = basic(async (_, collector) => {
    for (let n = 1; n <= 1_000_000; n++) {
      collector.emit({ n });
      if (n % 250_000 === 0) await collector.flush();
    }
  });
  const { acked } = await drained(
    chain(counter(1), { explode, add: basic((input) => void (sum += input.get('n'))) }),
  );
  expect([sum, acked]).toEqual([500_000_500_000, [0]]);
});

test('a tuple of 20 MB travels through a stateful bolt, and one of 40 MB is refused by name', async () => {
  const { randomBytes } = await import('node:crypto');
  const big = randomBytes(20 * 2 ** 20);
  const got = [];
  const grow = basic(
    (input, collector) => void collector.emit({ n: input.get('n') ? new Uint8Array(40 * 2 ** 20) : big }),
  );
  const { letters } = await drained(
    chain(counter(2), { grow, keep, sink: basic((input) => void got.push(input.get('n'))) }),
  );
  expect(got.map((bytes) => big.equals(bytes))).toEqual([true]);
  expect(letters).toMatchObject([
    { values: { n: 1 }, reason: expect.stringMatching(/"grow", and the limit is 32 MB/) },
  ]);
});

test('a value that cannot travel is refused with its component, stream and field', async () => {
  const { letters } = await drained(
    chain(counter(1), { odd: basic((_, collector) => void collector.emit({ n: () => 1 })) }),
  );
  expect(letters[0].reason).toMatch(/field "n" on stream "default" of "odd".*function/);
});

test('a value changed after emit is sent as it was, and __proto__ is an ordinary field', async () => {
  const fields = ['__proto__', 'constructor'];
  const mutate = basic(
    (_, collector) => {
      const list = [1];
      collector.emit({ ['__proto__']: list });
      list.push(2);
    },
    { fields },
  );
  const got = [];
  await drained(
    chain(counter(1), { mutate, sink: basic((input) => void got.push(Object.entries(input.record))) }),
  );
  expect(got).toEqual([
    [
      ['__proto__', [1]],
      ['constructor', undefined],
    ],
  ]);
});

test('order holds within a stream, across envelopes and steps', async () => {
  const got = [];
  const conf = { 'stormless.message.max.bytes': 16_384 };
  await drained(
    chain(counter(30_000), { forward, keep, sink: basic((input) => void got.push(input.get('n'))) }),
    { conf },
  );
  expect(got).toEqual(ascending(got));
  expect(got).toHaveLength(30_000);
});

test('an outage behind a filter is still an outage, and the data waits in its source', async () => {
  const filter = basic((input, collector) => void (input.get('n') % 10 > 0 && collector.emit(input.record)));
  const down = basic(() => {
    throw new FailedError('database is down');
  });
  const { run } = start(chain(counter(20_000), { filter, down }));
  await run.advance(5 * MINUTE);
  await run.stop();
  expect((await run.state('in')).get('next')).toBeLessThan(300);
});

test('a source that trickles is sent on in about one batch a second', async () => {
  const trickle = counter(0, {
    nextTuple() {
      const n = this.state.get('next', 0);
      if (n * 10 > this.context.now() - Date.UTC(2030, 0, 1)) return;
      this.state.put('next', n + 1);
      this.collector.emit({ n }, n);
    },
  });
  const { run, acked } = start(chain(trickle, { forward }));
  await run.advance(2 * MINUTE);
  await run.stop();
  expect(acked.length).toBeGreaterThan(11_500);
  expect(run.usage().components.forward.lambda.requests).toBeLessThan(180);
});

test('a spout with a schedule of its own leaves a steady trickle alone until its next time', async () => {
  const readAtMs = new Set();
  const trickle = counter(0, {
    nextTuple() {
      const n = this.state.get('next', 0);
      if (n >= (this.context.now() - startMs + 1000) / 10) return;
      readAtMs.add(this.context.now() - startMs);
      this.state.put('next', n + 1);
      this.collector.emit({ n }, n);
    },
  });
  const conf = { 'stormless.spout.schedule': 'rate(1 minute)' };
  const { run, acked } = start(chain(trickle, { pass: forward }), { conf });
  const startMs = run.now();

  await run.advance(150_000);
  await run.stop();

  expect([...readAtMs].filter((ms) => ms % 60_000 > 5000)).toEqual([]);
  expect(acked.length).toBeGreaterThanOrEqual(12_000);
});
