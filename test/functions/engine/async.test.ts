import { isTick, Spout } from 'stormless';
import { expect, test } from 'vitest';
import { ascending, basic, chain, counter, drained, range, rich, start } from './parts.js';

test.each([1, 5])('an async bolt with a concurrency of %i has that many calls open', async (concurrency) => {
  let open = 0;
  let most = 0;
  const lookup = basic(async function (input, collector) {
    most = Math.max(most, ++open);
    await this.context.sleep(10 + (input.get('n') % 3));
    open--;
    collector.emit(input.record);
  });
  const check = basic((input) => {
    if (input.get('n') === 7 && failures++ === 0) throw new Error('once');
  });
  let failures = 0;
  const topology = chain(counter(20), {
    lookup: [lookup, (bolt) => bolt.setConcurrency(concurrency)],
    check,
  });
  const { acked, failed } = await drained(topology);
  expect([most, failed, ascending(acked)]).toEqual([concurrency, [7], range(20)]);
});

test('the collector works from a real timer', async () => {
  const later = rich(function (input) {
    setTimeout(() => {
      this.collector.emit(input, input.record);
      this.collector.ack(input);
    }, 20);
  });
  const got = [];
  const { acked, failed } = await drained(
    chain(counter(3), { later, sink: basic((input) => void got.push(input.get('n'))) }),
  );
  expect([got, acked, failed]).toEqual([range(3), range(3), []]);
});

test('a collector call after its tuple has ended is an error that names the bolt', async () => {
  const hasty = basic(function (input, collector) {
    void this.context.sleep(1).then(() => collector.emit(input.record));
  });
  const { errors } = await drained(chain(counter(1), { hasty }));
  expect(errors).toEqual([
    expect.stringMatching(/Bolt "hasty" called emit after its step or its tuple had ended/),
  ]);
});

test('at the deadline the signal aborts, the slow tuple fails and the rest go on', async () => {
  let aborted = false;
  const slow = basic(async function (input) {
    if (input.get('n') !== 1 || aborted) return;
    this.context.signal.addEventListener('abort', () => (aborted = true));
    await this.context.sleep(60_000);
  });
  const { acked, failed, reasons } = await drained(chain(counter(4), { slow }));
  expect([aborted, failed, ascending(acked)]).toEqual([true, [1], range(4)]);
  expect(reasons[0]).toMatch(/"slow" did not finish with a tuple.*topology.message.timeout.secs/);
});

test("a spout's methods come in order and never overlap, even when async", async () => {
  const calls = [];
  let busy = false;
  class Careful extends Spout {
    declareOutputFields(declarer) {
      declarer.declare(['n']);
    }
    async step(name) {
      calls.push(busy ? 'OVERLAP' : name);
      busy = true;
      await this.context.sleep(30);
      busy = false;
    }
    open(_conf, context, collector) {
      Object.assign(this, { context, collector, left: [0, 1] });
      return this.step('open');
    }
    async nextTuple() {
      await this.step('nextTuple');
      if (this.left.length > 0) this.collector.emit([this.left[0]], this.left.shift());
    }
    activate = () => this.step('activate');
    ack = () => this.step('ack');
    fail = () => this.step('fail');
    deactivate = () => this.step('deactivate');
    close = () => this.step('close');
  }
  const second = basic((input) => {
    if (input.get('n') === 1) throw new Error('no');
  });
  await drained(chain(Careful, { second }));
  expect(calls.filter((name) => name !== 'nextTuple')).toEqual([
    'open',
    'activate',
    'fail',
    'ack',
    'deactivate',
    'close',
  ]);
});

test('a bolt that flushes on ticks gets one for what it still holds', async () => {
  const held = [];
  const batcher = rich(function (input) {
    if (!isTick(input)) return void held.push(input);
    for (const tuple of held.splice(0)) this.collector.ack(tuple);
  });
  const ticking = (bolt) => bolt.addConfiguration('topology.tick.tuple.freq.secs', 3600);
  expect(await drained(chain(counter(5), { batcher: [batcher, ticking] }))).toMatchObject({
    acked: range(5),
    failed: [],
  });
});

test.each([
  ['when idle', 0, {}],
  ['during a backlog', 1e9, {}],
  ['through crashes and duplicates', 0, { crash: 0.02, duplicate: 0.2 }],
])('ticks keep coming each second %s', async (_, count, faults) => {
  const ticks = [];
  const busy = basic(
    function () {
      return this.context.sleep(100);
    },
    {
      onTick() {
        ticks.push(this.context.now());
      },
    },
  );
  const { run } = start(chain(counter(count), { busy }), {
    conf: { 'topology.tick.tuple.freq.secs': 1 },
    faults,
  });
  await run.advance(240_000);
  await run.stop();
  expect(ticks.length).toBeGreaterThan(205);
  expect(ticks.length).toBeLessThan('duplicate' in faults ? 320 : 241);
  expect(ticks.at(-1)).toBeGreaterThan(run.now() - 35_000);
});
