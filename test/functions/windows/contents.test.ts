import { readFileSync } from 'node:fs';
import { JoinBolt, PermanentError, TopologyBuilder, WindowedBolt } from 'stormless';
import { completeTopology } from 'stormless/local';
import { expect, test } from 'vitest';
import { captureOutput, contents, HOUR, Lister, records, Source, start, Sum, windowing } from './harness.js';

const TEN = { ms: 10 };
const FIELDS = ['at', 'k', 'n'];
const stamped = (...times) => times.map((at) => ({ at, k: 'a', n: 1 }));
const complete = (bolt, rows, conf = {}) =>
  completeTopology(windowing(new Source(FIELDS), bolt).createTopology(), { sources: { source: rows }, conf });
const tumbling = (before?) => new Lister(before).withTumblingWindow(TEN).withTimestampField('at');

test('delays by airport and day over 20,000 real flights equal a plain computation', async () => {
  // The US Bureau of Transportation Statistics' on-time data, from the package vega-datasets.
  const flights = JSON.parse(readFileSync('node_modules/vega-datasets/data/flights-20k.json', 'utf8'));
  const rows = flights.map(({ date, origin, delay }) => ({
    at: date.replaceAll('/', '-'),
    k: origin,
    n: delay,
  }));
  const expected = new Map();
  for (const { at, k, n } of rows) {
    const name = `${k} ${at.slice(0, 10)}`;
    expected.set(name, (expected.get(name) ?? 0) + n);
  }
  const builder = new TopologyBuilder();
  builder.setSpout('flights', new Source(FIELDS).spout, 3);
  const daily = () =>
    new Sum().withTumblingWindow({ hours: 24 }).withClosedStart().withTimestampField('at').keyBy(['k']);
  builder.setBolt('window', daily, 4).fieldsGrouping('flights', ['k']);
  const run = await completeTopology(builder.createTopology(), { sources: { flights: rows } });
  const sums = records(run).map(({ at, k, n }) => [
    `${k} ${new Date(at - 24 * HOUR).toISOString().slice(0, 10)}`,
    n,
  ]);
  expect(expected.size).toBeGreaterThan(5000);
  expect(sums.sort()).toEqual([...expected].sort());
  expect(run.deadLetters()).toEqual([]);
});

test('a drain fires the remainder of a count window, and no tuple twice', async () => {
  const run = await complete(() => new Lister().withTumblingWindow({ count: 3 }), stamped(1, 2, 3, 4));
  expect(contents(run)).toEqual([[1, 2, 3], [4]]);
});

test('numbers, dates and ISO text are timestamps, and a tuple with anything else is dead-lettered alone', async () => {
  const good = [1, new Date(2), '1970-01-01T00:00:00.003Z', '4'];
  const run = await complete(tumbling, stamped(...good, undefined, 'soon', NaN));
  expect(contents(run)).toEqual([good]);
  expect(run.deadLetters().map(({ values }) => values.at)).toEqual([undefined, 'soon', NaN]);
  expect(run.deadLetters()[1].reason).toContain('got "soon" as a timestamp from the field "at"');
  expect(run.failed('source')).toEqual([]);
});

test('a window that throws is retried, and its emits and puts count once', async () => {
  captureOutput();
  let failures = 3;
  class Counting extends Lister {
    state;
    initState(state) {
      this.state = state;
    }
  }
  const count = (_window, { state }) => {
    state.put('windows', state.get('windows', 0) + 1);
    if (failures-- > 0) throw new Error('not yet');
    seen.push([...state]);
  };
  const seen: unknown[] = [];
  const run = await complete(
    () => new Counting(count as never).withTumblingWindow(TEN).withTimestampField('at'),
    stamped(1, 2, 11),
  );
  expect(contents(run)).toEqual([[1, 2], [11]]);
  expect(seen, "the bolt's state shows none of the window's keys").toEqual([
    [['windows', 1]],
    [['windows', 2]],
  ]);
});

test.each([
  ['at once for a PermanentError', PermanentError, (calls) => calls === 1],
  ['after retries that back off', Error, (calls) => calls > 5 && calls < 60],
])('a window that always throws is dead-lettered with its tuples %s', async (_how, Thrown, isExpected) => {
  captureOutput();
  let calls = 0;
  const poisoned = (window) => {
    if (window.key.k === 'b' && window.getEndTimestamp() === 10 && ++calls) throw new Thrown('poison');
  };
  const rows = [{ at: 1, k: 'b' }, ...stamped(2, 12), { at: 13, k: 'b' }];
  const run = await complete(() => tumbling(poisoned).keyBy(['k']), rows);
  expect(contents(run).sort()).toEqual([[12], [13], [2]]);
  expect(run.deadLetters()).toMatchObject([
    {
      values: { key: { k: 'b' }, endMs: 10, tuples: [{ at: 1 }] },
      reason: expect.stringContaining('poison'),
    },
  ]);
  expect(calls).toSatisfy(isExpected);
});

test('a tuple whose add throws leaves no mark, even on a value changed in place', async () => {
  captureOutput();
  class Collect extends WindowedBolt {
    declareOutputFields(declarer) {
      declarer.declare(['get']);
    }
    execute(window, collector) {
      collector.emit([window.value]);
    }
  }
  const add = (list, tuple) => {
    list.push(tuple.get('at'));
    if (tuple.get('at') === 2) throw new PermanentError('no twos');
    return list;
  };
  const bolt = () =>
    new Collect()
      .withTumblingWindow(TEN)
      .withTimestampField('at')
      .aggregate({ init: () => [], add });
  const run = await complete(bolt, stamped(1, 2, 3));
  expect(contents(run)).toEqual([[1, 3]]);
  expect(run.deadLetters()).toMatchObject([{ values: { at: 2 } }]);
});

test('a flush of more windows than one step can fire loses none, and neither does a firing that is cut off', async () => {
  captureOutput();
  let hangs = 1;
  const slow = (window, { context }) =>
    context.sleep(window.getEndTimestamp() === 50 && hangs-- > 0 ? HOUR : 2000);
  const times = Array.from({ length: 30 }, (_, index) => index * 10 + 1);
  const run = await complete(() => tumbling(slow).withLag({ hours: 1 }), stamped(...times));
  expect(contents(run)).toEqual(times.map((at) => [at]));
  expect(hangs).toBe(-1);
});

test('with execute slower than its input, every tuple is in exactly one tumbling window', async () => {
  captureOutput();
  const source = new Source(FIELDS);
  const run = await start(
    windowing(source, () =>
      new Lister((_window, { context }) => context.sleep(3000)).withTumblingWindow({ seconds: 1 }),
    ),
  );
  for (let at = 0; at < 120; at++) {
    source.rows.push({ at });
    await run.advance(1000);
  }
  await run.drain();
  expect(
    contents(run)
      .flat()
      .sort((left, right) => left - right),
  ).toEqual(source.rows.map(({ at }) => at));
  expect(contents(run).length).toBeGreaterThan(10);
});

test("a step's writes do not grow with the window", async () => {
  const source = new Source(FIELDS);
  const run = await start(windowing(source, () => new Lister().withTumblingWindow({ hours: 1 })));
  const costOfOne = async () => {
    const before = run.usage().dollars;
    source.rows.push({ at: 0 });
    await run.advance(180_000);
    return run.usage().dollars - before;
  };
  await costOfOne();
  const small = await costOfOne();
  for (let at = 0; at < 1500; at++) source.rows.push({ at });
  await costOfOne();
  expect((await costOfOne()) / small).toBeLessThan(1.2);
});

test.each([
  [() => new Lister(), 'it has no window'],
  [() => new Lister().withWindow({ weeks: 1 } as never), 'withWindow takes one of { count }'],
  [() => new Lister().withTumblingWindow({ count: 0 }), 'but was given { count: 0 }'],
  [() => new Lister().withSessionWindow({ count: 2 } as never), 'withSessionWindow takes one of { ms }'],
  [() => new Lister().withWindow(TEN).withLateTupleStream('late'), 'withLateTupleStream is for event time'],
  [() => tumbling().keyBy('k' as never), 'keyBy takes a list of fields'],
  [() => new Lister().withSessionWindow(TEN).aggregate({ init: () => 0, add: () => 0 }), 'a merge function'],
  [() => Object.assign(tumbling(), { onTimer() {} }), 'has no timers'],
  [() => new JoinBolt('source', 'k').withWindow(TEN), 'selects no fields'],
  [
    () => new JoinBolt('source', 'k').join('b', 'k', 'c').select('k').withWindow(TEN),
    'not among the sources before it',
  ],
  [
    () => new JoinBolt('source', 'k').join('source', 'k', 'source').select('k').withWindow(TEN),
    'joined twice',
  ],
  [() => new JoinBolt('source', 'source:k').select('k').withWindow(TEN), 'Give the field alone'],
  [
    () => new JoinBolt('other', 'k').select('k').withWindow(TEN),
    'subscribes to "source" but does not join it',
  ],
  [() => new JoinBolt('source', 'k').select('att').withWindow(TEN), 'Did you mean "at"?'],
])('a mistake is refused with its remedy: %#', async (bolt, message) => {
  captureOutput();
  await expect(async () => complete(bolt, stamped(1))).rejects.toThrow(message);
});
