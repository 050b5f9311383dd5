import { FailedError, Spout, TopologyBuilder, WindowedBolt } from 'stormless';
import { expect, test } from 'vitest';
import { controlQueue } from '../../../shared/plan/names.js';
import { encodeControl } from '../../../shared/wire/control.js';
import { Emission } from '../../../shared/wire/emission.js';
import { freshLabel, Parcel } from '../../../shared/wire/parcel.js';
import { ascending, basic, chain, counter, drained, forward, range, start, stateful } from './parts.js';

const throwsOn = (poison, hooks) =>
  basic((input) => {
    if (poison(input.get('n'))) throw new FailedError('poison');
  }, hooks);

function sendTo(run, componentId, body) {
  const queue = controlQueue(
    run.plan.components.find(({ id }) => id === componentId),
    0,
  );
  return run.cloud.queues.send(queue, [{ body, groupId: 'task', deduplicationId: `test-${run.now()}` }]);
}

/** Once `process.dying` is set, the next write is never answered, as if its process were gone. */
function makeMortal({ cloud }, process) {
  for (const table of [cloud.acker, cloud.state]) {
    for (const method of ['create', 'update']) {
      const request = table[method].bind(table);
      table[method] = (...args) => {
        if (!process.dying) return request(...args);
        process.dying = false;
        return new Promise(() => {});
      };
    }
  }
}

test('one poison tuple among 100,000 leaves one dead letter, though its retries span many runs', async () => {
  let runs = 0;
  const spout = counter(100_000, { close: () => void runs++ });
  const { acked, letters } = await drained(
    chain(spout, { pass: forward, check: throwsOn((n) => n === 41_000) }),
  );
  expect(letters).toMatchObject([
    { component: 'in', values: { n: 41_000 }, reason: 'Bolt "check" threw FailedError: poison' },
  ]);
  expect([acked.length, new Set(acked).size]).toEqual([99_999, 99_999]);
  expect(runs).toBeGreaterThan(10);
});

test("poison below a stateful bolt is that bolt's dead letter, and counts once", async () => {
  const count = basic(function (input, collector) {
    this.state.put('total', this.state.get('total', 0) + 1);
    collector.emit(input.record);
  }, stateful);
  const { run, failed, letters } = await drained(
    chain(counter(100), { count, check: throwsOn((n) => n === 7) }),
  );
  expect(letters).toMatchObject([{ component: 'count', values: { n: 7 } }]);
  expect([failed, await run.state('count')]).toEqual([[], new Map([['total', 100]])]);
});

test.each([
  ['stateless', {}],
  ['stateful', stateful],
])('a tuple that kills a %s bolt is found by halving, and its neighbours finish', async (_, hooks) => {
  const process = { dying: false };
  const killer = basic((input) => void (process.dying ||= input.get('n') === 13), hooks);
  const { run, acked } = start(chain(counter(40), { pass: forward, killer }));
  makeMortal(run, process);
  await run.drain();
  await run.stop();
  expect(await run.deadLetters()).toMatchObject([
    {
      values: { n: 13 },
      reason: expect.stringMatching(/Bolt "killer" crashed, ran out of memory or never returned/),
    },
  ]);
  expect(ascending(new Set(acked))).toEqual(range(40).filter((n) => n !== 13));
});

test('after a single crash of a bolt, no tuple fails', async () => {
  for (const request of range(12)) {
    const { run, acked, failed } = start(chain(counter(100), { a: forward, b: forward }));
    const update = run.cloud.acker.update.bind(run.cloud.acker);
    let requests = 0;
    run.cloud.acker.update = (...args) => (requests++ === request ? new Promise(() => {}) : update(...args));
    await run.drain();
    await run.stop();
    expect([failed, ascending(acked)]).toEqual([[], range(100)]);
  }
});

test.each(['in', 'pass'])(
  'a message for "%s" that is not ours is dead-lettered and blocks nothing',
  async (id) => {
    const { run, acked } = start(chain(counter(3), { pass: forward }));
    await sendTo(run, id, '{"hello": "world"}');
    await run.drain();
    await run.stop();
    expect(acked).toEqual(range(3));
    expect(await run.deadLetters()).toMatchObject([
      {
        component: id,
        values: { body: '{"hello": "world"}' },
        reason: expect.stringMatching(/could not be read/),
      },
    ]);
  },
);

test('an endless cycle stops at the hop limit', async () => {
  const builder = new TopologyBuilder();
  builder.setSpout('in', counter(1));
  builder.setBolt('loop', forward).shuffleGrouping('in').shuffleGrouping('loop');
  const { letters } = await drained(builder.createTopology(), { conf: { 'stormless.max.hops': 40 } });
  expect(letters).toMatchObject([
    { reason: expect.stringMatching(/"loop" after more than 40 hops.*stormless.max.hops/) },
  ]);
});

test('a stateful spout whose fail drops a tuple leaves a dead letter, and its offset moves on', async () => {
  const { run, letters } = await drained(
    chain(counter(5, { fail() {} }), { check: throwsOn((n) => n === 2) }),
  );
  expect(letters).toMatchObject([
    { values: { n: 2 }, reason: expect.stringMatching(/did not emit it again/) },
  ]);
  expect(await run.state('in')).toEqual(new Map([['next', 5]]));
});

test.each([
  ['spout', 'in', {}],
  [
    'stateful bolt',
    'keep',
    { keep: basic((input, collector) => void collector.emit(input.record), stateful) },
  ],
])("a %s's dead letter can be sent back, fail again, and be sent back again", async (_, emitter, bolts) => {
  let broken = true;
  const got = [];
  const check = throwsOn((n) => broken || !got.push(n));
  const { run } = start(chain(counter(1), { ...bolts, check }), {
    conf: { 'stormless.retry.max.age.secs': 1 },
  });
  for (const round of [1, 2]) {
    await run.drain();
    const letters = await run.deadLetters();
    expect(letters).toHaveLength(round);
    broken = round === 1;
    await sendTo(run, emitter, encodeControl(letters.at(-1).redrive));
  }
  await run.drain();
  await run.stop();
  expect(got).toEqual([0]);
});

test('a spout that emits from fail for ever still ends each run, and its tuple ends as a dead letter', async () => {
  const stubborn = counter(1, {
    fail(n) {
      this.collector.emit({ n }, n);
    },
  });
  const conf = { 'topology.message.timeout.secs': 3, 'stormless.retry.max.age.secs': 5 };
  const { letters, logs } = await drained(chain(stubborn, { check: throwsOn(() => true) }), { conf });
  expect([letters.map(({ values }) => values), logs]).toEqual([[{ n: 0 }], []]);
});

test('a spout with no state is asked again after a failure that comes late in its run', async () => {
  const queue = [0];
  class Queued extends Spout {
    declareOutputFields(declarer) {
      declarer.declare(['n']);
    }
    open(_conf, _context, collector) {
      this.collector = collector;
    }
    nextTuple() {
      if (queue.length > 0) this.collector.emit([queue[0]], queue.shift());
    }
    fail(n) {
      queue.push(n);
    }
  }
  let tries = 0;
  const slowToFail = basic(async function () {
    await this.context.sleep(7000);
    if (++tries < 8) throw new FailedError('not yet');
  });
  expect((await drained(chain(Queued, { slowToFail }))).acked).toEqual([0]);
});

const BRIEF_RETRIES = { conf: { 'stormless.retry.max.age.secs': 60 } };

test('a timer that kills the process is dead-lettered, and no tuple is blamed for it', async () => {
  const process = { dying: false };
  const fired = [];
  const watch = basic(
    function (input) {
      this.context.timers.set(input.get('n'), this.context.now() + 5000);
    },
    { ...stateful, onTimer: (key) => void (key === 1 ? (process.dying = true) : fired.push(key)) },
  );
  const { run, failed } = start(chain(counter(3), { watch }), BRIEF_RETRIES);
  makeMortal(run, process);
  await run.advance(10 * 60_000);
  await run.stop();
  expect(await run.deadLetters()).toMatchObject([
    { values: { timer: 1 }, reason: expect.stringMatching(/crashed.*on this timer/) },
  ]);
  expect([failed, ascending(new Set(fired))]).toEqual([[], [0, 2]]);
});

test('a window that kills the process is dead-lettered, and its tuples are acked', async () => {
  const process = { dying: false };
  class Killer extends WindowedBolt {
    execute(window) {
      process.dying ||= window.get()[0].get('n') === 2;
    }
  }
  const topology = chain(counter(6), { killer: () => new Killer().withTumblingWindow({ count: 2 }) });
  const { run, acked } = start(topology, BRIEF_RETRIES);
  makeMortal(run, process);
  await run.advance(10 * 60_000);
  await run.stop();
  expect(await run.deadLetters()).toMatchObject([
    { reason: expect.stringMatching(/crashed.*on this window/) },
  ]);
  expect(acked).toEqual(range(6));
});

test.each([
  ['fuse', /fused into "in" and crashed/],
  ['inline', /Bolt "killer" crashed.*on an envelope/],
])('a tuple that kills a bolt in its spout, by %s(), is found by halving', async (how, reason) => {
  const process = { dying: false };
  const builder = new TopologyBuilder();
  const killer = basic((input) => void (process.dying ||= input.get('n') === 13));
  // A dead process hears of nothing.
  const acked = [];
  const spout = counter(100, { ack: (n) => void (process.dying || acked.push(n)) });
  const declarer = builder.setBolt('killer', killer).noneGrouping(builder.setSpout('in', spout));
  declarer[how]();
  const { run } = start(builder.createTopology(), BRIEF_RETRIES);
  makeMortal(run, process);
  await run.drain();
  await run.stop();
  expect(await run.deadLetters()).toMatchObject([
    { values: { n: 13 }, reason: expect.stringMatching(reason) },
  ]);
  expect(ascending(new Set(acked))).toEqual(range(100).filter((n) => n !== 13));
});

const onOldStream = new Emission({ id: 'old', fields: ['n'] }, [7], true, 7, undefined);
const parcel = Buffer.from(Parcel.of('', freshLabel('', 0n, 0n, 0), [onOldStream]).encode()).toString(
  'base64',
);

test.each([
  [
    'whose contents are gone',
    { blob: 'transit/gone' },
    { reason: expect.stringMatching(/gone from the bucket/) },
  ],
  [
    'on a stream that is gone',
    { parcel },
    { values: { n: 7 }, reason: expect.stringMatching(/earlier deployment.*"old"/) },
  ],
])('a stored tuple %s is dead-lettered, and blocks nothing', async (_, replay, letter) => {
  const { run, acked } = start(chain(counter(3), { pass: forward }));
  await sendTo(run, 'in', encodeControl({ kind: 'replay', ...replay }));
  await run.drain();
  await run.stop();
  expect([acked, await run.deadLetters()]).toMatchObject([expect.arrayContaining(range(3)), [letter]]);
});
