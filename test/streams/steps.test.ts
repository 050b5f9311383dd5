import { BasicBolt, FailedError, PermanentError, resource } from 'stormless';
import { DynamoDBBolt, PostgresBolt, S3TableBolt } from 'stormless/connectors';
import { completeTopology } from 'stormless/local';
import { StreamBuilder } from 'stormless/streams';
import { describe, expect, test } from 'vitest';
import { planTopology } from '../../shared/plan/plan-topology.js';
import { FAULTS, liveStreams, newest, range, runStreams, SMALL_BATCHES, sorted, spoutOf } from './harness.js';

const numbers = (count) => ({ numbers: range(count, (n) => ({ n })) });
const HERE = /at steps\.test\.ts:\d+/;

test.each([
  ['at once', (value) => value],
  ['async', async (value) => value],
])('map, flatMap, filter and peek pass rows on in order, %s', async (_, give) => {
  const peeked = [];
  const { rows } = await runStreams(numbers(4), (stream) =>
    stream
      .filter(({ n }) => give(n !== 2))
      .flatMap(({ n }) => give(range(n, (copy) => ({ n, copy }))))
      .peek(({ copy }) => give(void peeked.push(copy)))
      .map(({ n, copy }) => give({ text: `${n}.${copy}` })),
  );
  expect([rows, peeked]).toEqual([['1.0', '3.0', '3.1', '3.2'].map((text) => ({ text })), [0, 0, 1, 2]]);
});

test('a step that feeds two branches runs once, and a stream may be merged with itself', async () => {
  let calls = 0;
  const { rows } = await runStreams(numbers(2), (stream) => {
    const shared = stream.peek(() => void calls++);
    return shared
      .merge(
        shared,
        shared.map(({ n }) => ({ n: -n - 1 })),
      )
      .keyBy()
      .aggregate('all', (of) => ({ count: of.count(), sum: of.sum('n') }));
  });
  expect([calls, newest(rows)]).toEqual([2, [{ count: 6, sum: -1 }]]);
});

test('rows need not have the same fields, and one that is undefined is absent', async () => {
  const shapes = [{ a: 1 }, { b: [2], a: undefined }, {}, { __typename: 'x', '@timestamp': null }];
  const { rows } = await runStreams(numbers(4), (stream) =>
    stream.map(({ n }) => shapes[n]).repartition('again'),
  );
  expect(rows).toStrictEqual([{ a: 1 }, { b: [2] }, {}, shapes[3]]);
});

test('five maps cost no more requests than one', async () => {
  const billOf = async (maps) => {
    const run = await runStreams(numbers(500), (stream) => {
      const chain = (from) => range(maps).reduce((rows) => rows.map((row) => ({ ...row })), from);
      return chain(
        chain(stream)
          .keyBy('n')
          .aggregate('count', (of) => ({ count: of.count() }))
          .toStream(),
      );
    });
    return run.usage();
  };
  const [one, five] = [await billOf(1), await billOf(5)];
  expect(five).toEqual(one);
});

describe('a step that throws', () => {
  const failing = (error) => (row) => {
    if (row.n === 1) throw error;
    return row;
  };

  test("fails only its row, whose dead letter is the source's and names the user's line", async () => {
    const run = await runStreams(numbers(3), (stream) =>
      stream.map((row) => ({ ...row, more: 1 })).map(failing(new PermanentError('No.'))),
    );
    expect(run.rows.map(({ n }) => n)).toEqual([0, 2]);
    expect(run.deadLetters()).toEqual([
      {
        component: 'numbers',
        values: { n: 1 },
        reason: expect.stringMatching(/^map\(\) at steps\.test\.ts:\d+ threw PermanentError: No\./),
      },
    ]);
  });

  test('is retried, and the aggregate before it does not count again', async () => {
    let failures = 2;
    const run = await runStreams(numbers(3), (stream) =>
      stream
        .keyBy()
        .aggregate('count', (of) => ({ count: of.count() }))
        .toStream()
        .map(async (row) => {
          if (failures-- > 0) throw new FailedError('Not yet.');
          return row;
        }),
    );
    expect([newest(run.rows), failures]).toEqual([[{ count: 3 }], -1]);
  });

  test('does not keep the row from its other branches', async () => {
    const run = await runStreams(numbers(3), (stream) =>
      stream.map(failing(new PermanentError('No.'))).merge(stream.filter(() => true)),
    );
    expect(run.rows.map(({ n }) => n).sort()).toEqual([0, 0, 1, 2, 2]);
  });

  test('or never ends, costs only its own row', async () => {
    const builder = new StreamBuilder();
    const seen = new Set();
    let context;
    class Clocked extends BasicBolt {
      declareOutputFields(declarer) {
        declarer.declare(['n']);
      }
      prepare(_conf, given) {
        context = given;
      }
      execute(tuple, collector) {
        collector.emit(tuple.record);
      }
    }
    builder
      .newStream('numbers', spoutOf(['n']))
      .through('clocked', Clocked)
      .peek(({ n }) => context.sleep(n === 5 ? 100_000 : 400))
      .forEach('out', ({ n }) => void seen.add(n));
    const run = await completeTopology(builder.build(), { sources: numbers(60) });
    expect(seen.size).toBe(59);
    expect(run.deadLetters()).toMatchObject([
      { values: { n: 5 }, reason: expect.stringContaining('Put repartition() before slow steps') },
    ]);
  });

  test.each([
    [(stream) => stream.map(() => undefined), 'must make records'],
    [(stream) => stream.flatMap(() => 'text'), 'must make a list of records'],
    [(stream) => stream.flatMap(() => ['word']), 'must make records'],
    [(stream) => stream.map(() => new Map()), 'A row must be a record'],
  ])('what is no row ends a test with the cause (%#)', async (program, message) => {
    await expect(runStreams(numbers(1), program)).rejects.toThrow(message);
  });
});

test('repartition runs the steps after it side by side, at a rate', async () => {
  let [open, most] = [0, 0];
  const slowly = async () => {
    most = Math.max(most, ++open);
    await new Promise((resolve) => setTimeout(resolve, 2));
    open--;
  };
  const run = await runStreams(numbers(20), (stream) =>
    stream.repartition('slow', { concurrency: 5 }).peek(slowly),
  );
  expect([run.rows.length, most]).toEqual([20, 5]);
  const builder = new StreamBuilder();
  builder
    .newStream('in', spoutOf(['n']))
    .repartition('paced', { perSecond: 2, tasks: 3, conf: { 'stormless.memory.mb': 256 } });
  expect(planTopology(builder.build()).components[1]).toMatchObject({
    tasks: 3,
    settings: { maxPerSecond: 2, memoryMb: 256 },
  });
});

test('a lookup loads each key once for a batch, and again when its cache has expired', async () => {
  const loads = [];
  const load = async (keys) => (
    loads.push(keys),
    new Map(keys.filter(([n]) => n > 0).map(([n]) => [[n], 10 * n]))
  );
  // Each function that runs it has a cache of its own.
  const live = await liveStreams(
    { in: ['n'] },
    (stream) => stream.lookup('tens', { key: ({ n }) => [n], load, as: 'ten', cacheSecs: 60 }),
    { conf: { 'stormless.inline': false } },
  );
  for (const [ns, seconds] of [
    [[0, 1, 1], 10],
    [[0, 1, 2], 55],
    [[1, 2], 10],
  ]) {
    await live.feed(
      'in',
      ns.map((n) => ({ n })),
    );
    await live.advance({ seconds });
  }
  expect(loads).toEqual([[[0], [1]], [[2]], [[1]]]);
  expect(live.rows().slice(0, 3)).toEqual([{ n: 0 }, { n: 1, ten: 10 }, { n: 1, ten: 10 }]);
});

describe('bolts and sinks that are written by hand', () => {
  class Twice extends BasicBolt {
    declareOutputFields(declarer) {
      declarer.declare(['fields', 'seen']);
    }
    initState(state) {
      this.state = state;
    }
    execute(tuple, collector) {
      const seen = this.state.get(tuple.get('key'), 0) + 1;
      this.state.put(tuple.get('key'), seen);
      collector.emit([`${[...tuple.getFields()]} ${tuple.getValue(0)} ${tuple.get('other')}`, seen]);
    }
  }

  test("a bolt sees only the row's fields, counts exactly once, and its emits keep their event time", async () => {
    const source = range(100, (n) => ({ at: n * 1000 }));
    const { rows } = await runStreams(
      { source },
      (stream) =>
        stream
          .withTime('at')
          .map(() => ({ key: 'a' }))
          .keyBy('key')
          .through('twice', Twice, { tasks: 2 })
          .keyBy('fields')
          .window({ tumbling: { seconds: 60 } })
          .aggregate('minutes', (of) => ({ count: of.count() })),
      { faults: FAULTS, conf: SMALL_BATCHES },
    );
    expect(newest(rows, 'start')).toMatchObject([{ fields: 'key a undefined', count: 60 }, { count: 40 }]);
  });

  test.each([
    ['DynamoDB', () => new DynamoDBBolt({ table: resource('db') })],
    ['PostgreSQL', () => new PostgresBolt({ secret: resource('db'), table: 'sums' })],
  ])('a table gives %s its key and its version', async (_, sink) => {
    const run = await runStreams(
      numbers(300),
      (stream) =>
        stream
          .map(({ n }) => ({ key: n % 3 }))
          .keyBy('key')
          .aggregate('count', (of) => ({ count: of.count() }))
          .to('store', sink, { tasks: 3 }),
      { faults: { ...FAULTS, delay: 0.5 }, conf: SMALL_BATCHES },
    );
    expect(sorted(run.resource('db').rows)).toEqual(range(3, (key) => ({ key, count: 100, revision: 99 })));
  });

  test('a sink with state can be rescaled', async () => {
    const live = await liveStreams({ in: ['n'] }, (stream) =>
      stream.to('store', () => new S3TableBolt({ bucket: resource('lake') }), { tasks: 2 }),
    );
    for (const [at, tasks] of [3, 1].entries()) {
      await live.feed('in', numbers(100).numbers.slice(50 * at, 50 * (at + 1)));
      await live.advance({ seconds: 2 });
      await live.rescale('store', tasks);
    }
    await live.drain();
    expect(sorted(live.resource('lake').rows)).toEqual(sorted(numbers(100).numbers));
  });
});

test('sources take turns in order of time, and each keeps its own order', async () => {
  const sources = { a: [1, 4, 2, 7].map((at) => ({ at })), b: [3, 5, 6].map((when) => ({ when })) };
  const { rows } = await runStreams(sources, (a, b) => a.merge(b), { interleaveBy: { a: 'at', b: 'when' } });
  expect(rows.map(({ at, when }) => at ?? when)).toEqual([1, 3, 4, 2, 5, 6, 7]);
  await expect(runStreams(sources, () => {}, { interleaveBy: 'at' })).rejects.toThrow(
    'Row 0 of the source for "b" has undefined as its time',
  );
});

const count = (of) => ({ count: of.count() });
test.each([
  [(s) => s.map('n'), 'takes a function'],
  [(s) => s.repartition('numbers'), 'has the id "numbers", as the step at'],
  [(s) => s.repartition('a', { task: 2 }), 'Did you mean "tasks"?'],
  [(s) => s.keyBy(['n']), "as in keyBy('customer', 'day')"],
  [(s) => s.withTime('n', { lag: 5 }), 'a duration such as { minutes: 5 } as "lag"'],
  [(s) => s.keyBy('n').aggregate('a', (of) => of.count()), 'a function that names aggregates'],
  [(s) => s.keyBy('n').aggregate('a', (of) => ({ n: of.count() })), 'the field "n" twice'],
  [(s) => s.keyBy().window({ sliding: { hours: 1 } }), '{ sliding, every }'],
  [
    (s) =>
      s
        .keyBy()
        .window({ tumbling: { hours: 1 }, allowedLateness: { hours: 1 } })
        .aggregate('a', count),
    'Call withTime before keyBy',
  ],
  [
    (s) =>
      s
        .withTime('n')
        .merge(s)
        .keyBy()
        .window({ tumbling: { hours: 1 } })
        .aggregate('a', count),
    'rows with an event time and rows with none',
  ],
  [
    (s) =>
      s
        .keyBy('n')
        .aggregate('a', count)
        .keyBy()
        .window({ tumbling: { hours: 1 } })
        .aggregate('b', count),
    'cannot follow a running aggregate',
  ],
  [(s) => s.keyBy('n').join('b', s.keyBy('n').aggregate('a', count).keyBy('n')), 'call toStream() first'],
  [(s) => s.keyBy().aggregate('a', (of) => ({ n: of.count().where(async () => true) })), 'is not async'],
  [(s) => s.keyBy('n').distinct('a', {}), 'as "within"'],
  [(s) => s.keyBy('n').join('a', s.keyBy()), 'Give both as many fields'],
  [(s) => s.keyBy('n').join('a', s.keyBy('n'), { before: { hours: 1 } }), 'needs event time'],
  [(s) => s.keyBy('n').leftJoin('a', s.keyBy('n'), {}), 'when to give up'],
  [(s) => s.keyBy('n').process('a', { init() {}, onRow() {}, ordered: true }), 'needs event time'],
  [(s) => s.keyBy().window({ calendar: 'day', timeZone: 'Berlin' }), 'an IANA time zone'],
  [(s) => s.keyBy().window({ calendar: 'daily', timeZone: 'UTC' }), `'month' as "calendar"`],
  [(s) => s.keyBy().process('a', { init() {}, onRow() {}, orderd: true }), 'Did you mean "ordered"?'],
  [(s) => s.keyBy().process('a', { init() {}, onRow() {}, ontimer() {} }), 'Did you mean "onTimer"?'],
  [
    (s) =>
      s.keyBy().aggregate('a', (of) => ({ n: of.fold({ init() {}, add() {}, merge() {}, reslt() {} }) })),
    'Did you mean "result"?',
  ],
  ...[{ hours: 1 }, new Date(0), '2030-01-01'].map((at) => [
    (s) => s.keyBy().process('a', { init() {}, onRow: (_row, { setTimer }) => setTimer(at), onTimer() {} }),
    'must give setTimer a time in epoch milliseconds',
  ]),
  [(s) => s.merge(new StreamBuilder().newStream('b', spoutOf(['n']))), 'another StreamBuilder'],
])("a wrong use is refused at the user's line (%#)", async (program, message) => {
  const error = await runStreams(numbers(1), program).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.message).toMatch(HERE);
});

test.each([
  [(s) => s.keyBy('n').aggregate('a', count, { tasks: 0 }), 'parallelism hint 0'],
  [(s) => s.to('a', () => new DynamoDBBolt({ table: resource('t') })), 'needs the option "key"'],
])('what the plan refuses also has the line (%#)', async (program, message) => {
  const error = await runStreams(numbers(1), program).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.message).toMatch(/"a" \(steps\.test\.ts:\d+\)/);
});

const PLACES = {
  'a spout': (s) => s,
  'a stateless bolt': (s) => s.lookup('l', { key: () => 1, load: async () => new Map(), as: 'x' }),
  'a stateful bolt': (s) => s.keyBy('n').distinct('d', { within: { days: 1 } }),
  repartition: (s) => s.repartition('r'),
};

test.each(Object.keys(PLACES))("after %s, a row that fails once takes no sibling's id", async (place) => {
  const failed = new Set();
  const failOnce = (row) => {
    if (row.v % 3 === 1 && !failed.has(row.v)) throw (failed.add(row.v), new FailedError('Once.'));
    return row;
  };
  const split = ({ v = 0 }) => range(3, (at) => ({ v: 3 * v + at + 1 }));
  const { rows } = await runStreams(numbers(1), (s) =>
    PLACES[place](s)
      .flatMap(split)
      .map(failOnce)
      .flatMap(split)
      .map(failOnce)
      .flatMap(split)
      .keyBy()
      .aggregate('all', (of) => ({ count: of.count(), kinds: of.countDistinct('v') })),
  );
  expect(newest(rows)).toEqual([{ count: 27, kinds: 27 }]);
});

test.each(Object.keys(PLACES))("after %s, a dead letter names the step's line", async (place) => {
  const refuse = () => Promise.reject(new PermanentError('No.'));
  const { reasons } = await runStreams(numbers(1), (s) => PLACES[place](s).map(refuse));
  expect(reasons).toEqual([expect.stringMatching(HERE)]);
});

test('a sink whose key is not that of its table must name a version', async () => {
  const store = (options) =>
    runStreams(numbers(3), (s) =>
      s
        .keyBy('n')
        .aggregate('a', count)
        .map(({ n, count }) => ({ id: `n${n}`, count, note: undefined }))
        .to('store', () => new PostgresBolt({ secret: resource('db'), table: 't', key: 'id', ...options })),
    );
  await expect(store()).rejects.toThrow("give it version: 'revision'");
  const run = await store({ version: 'revision' });
  expect(run.resource('db').rows[0]).toEqual({ id: 'n0', count: 1, note: null, revision: 0 });
});

test.each([
  ['DynamoDBBolt', () => new DynamoDBBolt({ table: resource('t') })],
  ['PostgresBolt', () => new PostgresBolt({ secret: resource('db'), table: 't' })],
])('%s says where its key comes from when a map has dropped a part of it', async (_name, sink) => {
  const { reasons } = await runStreams(numbers(1), (s) =>
    s
      .keyBy('n')
      .window({ tumbling: { hours: 1 } })
      .aggregate('a', count)
      .map(({ n, start }) => ({ n, hour: start }))
      .to('store', sink),
  );
  expect(reasons).toEqual([expect.stringMatching(/"start".*its stream's table: n, start\. Keep/)]);
});

test('a processor may have members of its own', async () => {
  const processor = {
    offset: 5,
    init() {},
    onRow({ n }, scope) {
      scope.emit({ n: n + this.offset });
    },
  };
  const { rows } = await runStreams(numbers(1), (s) => s.keyBy().process('a', processor));
  expect(rows).toEqual([{ n: 5 }]);
});
