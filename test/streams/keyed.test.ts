import { PermanentError } from 'stormless';
import { describe, expect, test } from 'vitest';
import { FAULTS, liveStreams, newest, range, runStreams, SMALL_BATCHES, sorted } from './harness.js';

const SECOND = 1000;
const MINUTE = 60_000;
const count = (of) => ({ count: of.count() });
const SEEDS = [1, 2, 3];
const rough = (seed) => ({ seed, faults: FAULTS, conf: SMALL_BATCHES });

describe('aggregates', () => {
  const sales = [5, 9, null, 2, 9, undefined].map((price, n) => ({ n, shop: 'a', price, at: n * SECOND }));
  const everything = (of) => ({
    count: of.count(),
    dear: of.count().where(({ price }) => price > 4),
    prices: of.countDistinct('price'),
    sum: of.sum('price'),
    avg: of.avg('price'),
    min: of.min('price'),
    max: of.max('price'),
    cheapest: of.minBy('price'),
    dearest: of.maxBy('price'),
    top: of.top(3, 'price'),
    list: of.fold({
      init: () => [],
      add: (all, { n }) => (all.push(n), all),
      merge: (a, b) => [...a, ...b],
      result: (all) => all.join(''),
    }),
  });
  const expected = {
    shop: 'a',
    count: 6,
    dear: 3,
    prices: 3,
    sum: 25,
    avg: 6.25,
    min: 2,
    max: 9,
    cheapest: sales[3],
    dearest: sales[1],
    top: [sales[1], sales[4], sales[0]],
    list: '012345',
  };

  test.each([{}, { 'topology.max.spout.pending': 1 }])(
    'each gives what SQL would, in any batches (%j)',
    async (conf) => {
      const { rows } = await runStreams(
        { sales },
        (stream) => stream.keyBy('shop').aggregate('all', everything),
        { conf },
      );
      expect(newest(rows, 'shop')).toEqual([expected]);
    },
  );

  test('each gives the same in a window that is merged from parts', async () => {
    const window = { sliding: { seconds: 6 }, every: { seconds: 2 } };
    const { rows } = await runStreams({ sales }, (stream) =>
      stream.withTime('at').keyBy('shop').window(window).aggregate('all', everything),
    );
    expect(rows.find(({ start }) => start === 0)).toEqual({ ...expected, start: 0, end: 6000, revision: 0 });
  });

  test('a batch emits each key that it has changed once, and its state can be read by key', async () => {
    const words = [...'abaab', '\x01a'].map((word) => ({ word }));
    const run = await runStreams({ words }, (stream) => stream.keyBy('word').aggregate('count', count));
    expect(run.rows).toEqual([
      { word: 'a', count: 3, revision: 2 },
      { word: 'b', count: 2, revision: 1 },
      { word: '\x01a', count: 1, revision: 0 },
    ]);
    expect(run.state('count').get('a')).toEqual({ count: 3, revision: 2 });
  });

  test('a row that changes nothing emits nothing', async () => {
    const source = [3, 1, 2, 4].map((n) => ({ n }));
    const { rows } = await runStreams(
      { source },
      (s) => s.keyBy().aggregate('max', (of) => ({ max: of.max('n') })),
      { conf: { 'topology.max.spout.pending': 1 } },
    );
    expect(rows.map(({ max }) => max)).toEqual([3, 4]);
  });

  test.each([
    ['running', (keyed) => keyed],
    ['in a window', (keyed) => keyed.window({ tumbling: { hours: 1 } })],
  ])('a row that fails leaves no mark, and is reported once: %s', async (_, shape) => {
    const source = [1, 'two', 3].map((n) => ({ n }));
    const run = await runStreams({ source }, (s) =>
      shape(s.keyBy()).aggregate('sum', (of) => ({
        count: of.count(),
        kinds: of.countDistinct('n'),
        sum: of.sum('n'),
      })),
    );
    expect(newest(run.rows)).toMatchObject([{ count: 2, kinds: 2, sum: 4 }]);
    expect([run.reasons, run.errors().length]).toEqual([
      [expect.stringContaining('"two", which cannot be added')],
      1,
    ]);
  });

  test('a result that cannot be made fails the row that led to it', async () => {
    const result = (sum) => (sum === 3 ? JSON.parse('') : sum);
    const fold = { init: () => 0, add: (sum, { n }) => sum + n, merge: (a, b) => a + b, result };
    const run = await runStreams({ source: [{ n: 1 }, { n: 2 }] }, (s) =>
      s.keyBy().aggregate('sum', (of) => ({ sum: of.fold(fold) })),
    );
    expect([newest(run.rows), run.deadLetters()]).toMatchObject([[{ sum: 1 }], [{ values: { n: 2 } }]]);
  });

  test('rows that do not fit wait, and those that do are counted', async () => {
    const live = await liveStreams({ in: ['key'] }, (s) => s.keyBy('key').aggregate('count', count), {
      conf: { 'stormless.state.max.bytes': 3000 },
    });
    await live.feed(
      'in',
      range(200, (key) => ({ key })),
    );
    await live.advance({ seconds: 20 });
    expect(live.rows().length).toBeGreaterThan(10);
    expect([live.rows().length, live.deadLetters()]).toEqual([live.state('count').size, []]);
    expect(live.rows().length).toBeLessThan(200);
  });
});

describe('an aggregate over a table counts only the newest row of each key', () => {
  const visits = range(300, (n) => ({ user: (n * n) % 23, at: n * SECOND }));
  const perUser = range(23, (user) => visits.filter((visit) => visit.user === user).length).filter(Boolean);

  test.each(SEEDS)('in one group (seed %i)', async (seed) => {
    const pick = (of) => ({
      users: of.count(),
      visits: of.sum('count'),
      least: of.min('count'),
      kinds: of.countDistinct('count'),
    });
    const { rows } = await runStreams(
      { visits },
      (s) => s.keyBy('user').aggregate('users', count, { tasks: 3 }).keyBy().aggregate('all', pick),
      rough(seed),
    );
    expect(newest(rows)).toEqual([
      { users: perUser.length, visits: 300, least: Math.min(...perUser), kinds: new Set(perUser).size },
    ]);
  });

  const tables = {
    running: (keyed) => keyed.aggregate('users', count, { tasks: 3 }),
    'fired early': (keyed) =>
      keyed.window({ tumbling: { hours: 1 }, earlyEvery: { ms: 1 } }).aggregate('users', count, { tasks: 3 }),
  };
  test.each(SEEDS.flatMap((seed) => Object.keys(tables).map((kind) => [kind, seed])))(
    'when rows move from group to group: %s (seed %i)',
    async (kind, seed) => {
      const { rows } = await runStreams(
        { visits },
        (s) =>
          tables[kind](s.withTime('at').keyBy('user'))
            .map(({ count }) => ({ visits: count }))
            .keyBy('visits')
            .aggregate('histogram', count, { tasks: 2 }),
        rough(seed),
      );
      const expected = [...new Set(perUser)].map((n) => ({
        visits: n,
        count: perUser.filter((each) => each === n).length,
      }));
      expect(sorted(newest(rows, 'visits').filter(({ count }) => count > 0))).toEqual(sorted(expected));
    },
  );

  test('in a window, which takes the corrections of the window above', async () => {
    const live = await liveStreams({ in: ['at'] }, (s) =>
      s
        .withTime('at')
        .keyBy()
        .window({ tumbling: { minutes: 1 }, allowedLateness: { hours: 1 } })
        .aggregate('minutes', count)
        .keyBy()
        .window({ tumbling: { minutes: 2 } })
        .aggregate('pairs', (of) => ({ sum: of.sum('count') })),
    );
    for (const minutes of [[0, 1, 2], [4], [5], [0, 0]]) {
      await live.feed(
        'in',
        minutes.map((minute) => ({ at: minute * MINUTE })),
      );
      await live.advance({ seconds: 20 });
    }
    expect([
      live
        .rows()
        .filter(({ start }) => start === 0)
        .map(({ sum }) => sum),
      live.deadLetters(),
    ]).toEqual([[2, 4], []]);
  });
});

describe('event time', () => {
  const hourly = (stream, options) =>
    stream
      .keyBy()
      .window({ tumbling: { hours: 1 } })
      .aggregate('hours', count, options);

  test('stays with a row through every kind of step', async () => {
    const source = [0, 3599, 3600].map((at) => ({ at }));
    const { rows } = await runStreams({ source }, (s) =>
      hourly(
        s
          .withTime('at', { unit: 'seconds', maxLead: { days: 1 } })
          .flatMap(({ at }) => [{ id: at }])
          .repartition('again')
          .map((row) => row)
          .lookup('look', { key: () => 1, load: async () => new Map(), as: 'none' })
          .keyBy('id')
          .distinct('once', { within: { hours: 1 } })
          .keyBy()
          .process('pass', { init() {}, onRow: (_, scope) => scope.emit({}) }),
      ),
    );
    expect(rows.map(({ start, count }) => [start, count])).toEqual([
      [0, 2],
      [60 * MINUTE, 1],
    ]);
  });

  test.each([
    ['soon', 'Give a number since 1970'],
    [undefined, 'field "at"'],
    ['03/02/2030', 'read it in a map()'],
    [1_700_000_000, "give withTime the option { unit: 'seconds' }"],
    [1.7e15, "give withTime the option { unit: 'micros' }"],
    ['2030-01-03', 'further ahead of the clock'],
  ])('a row whose time is %s is dead-lettered', async (at, reason) => {
    const run = await runStreams({ source: [{ at }] }, (s) => hourly(s.withTime('at')));
    expect([run.rows, run.reasons]).toEqual([[], [expect.stringContaining(reason)]]);
  });

  test("a date with no time is that day in a calendar window's zone", async () => {
    const window = { calendar: 'day', timeZone: 'America/New_York' };
    const { rows } = await runStreams({ source: [{ day: '2024-03-10' }] }, (s) =>
      s.withTime('day').keyBy().window(window).aggregate('days', count),
    );
    expect(rows).toMatchObject([
      { start: Date.parse('2024-03-10T00:00-05:00'), end: Date.parse('2024-03-11T00:00-04:00') },
    ]);
  });

  test.each([true, false])(
    'a late row goes to "late" if there is one, or else to the dead letters (%s)',
    async (takesLate) => {
      const late = [];
      const options = takesLate ? { late: (rows) => rows.forEach('late', (row) => late.push(row)) } : {};
      const live = await liveStreams({ in: ['at'] }, (s) => hourly(s.withTime('at'), options));
      for (const at of [0, 61 * MINUTE, 1]) {
        await live.feed('in', [{ at }]);
        await live.advance({ seconds: 20 });
      }
      expect([...late, ...live.deadLetters()]).toMatchObject([
        takesLate ? { at: 1 } : { values: { at: 1 }, reason: expect.stringContaining('the lag of withTime') },
      ]);
    },
  );
});

describe('distinct', () => {
  test.each(SEEDS)('passes each key once from two sources (seed %i)', async (seed) => {
    const sources = { a: range(100, (id) => ({ id })), b: range(100, (n) => ({ id: n + 50 })) };
    const { rows } = await runStreams(
      sources,
      (a, b) =>
        a
          .merge(b)
          .keyBy('id')
          .distinct('once', { within: { days: 1 }, tasks: 2 }),
      rough(seed),
    );
    expect(sorted(rows)).toEqual(sorted(range(150, (id) => ({ id }))));
  });

  test("goes by the rows' times if they have any", async () => {
    const source = [0, 59, 60, 0, 61].map((minute) => ({ at: minute * MINUTE }));
    const { rows } = await runStreams({ source }, (s) =>
      s
        .withTime('at')
        .keyBy()
        .distinct('hourly', { within: { hours: 1 } }),
    );
    expect(rows).toEqual([{ at: 0 }, { at: 60 * MINUTE }]);
  });

  test.each([
    ['by the clock', (s) => s],
    ['in event time', (s) => s.withTime('at')],
  ])('forgets a key only after its time, %s', async (_, timed) => {
    const live = await liveStreams({ in: ['id', 'at'] }, (s) =>
      timed(s)
        .keyBy('id')
        .distinct('once', { within: { hours: 1 } }),
    );
    await live.feed('in', [
      { id: 1, at: 0 },
      { id: 2, at: 600 * MINUTE },
    ]);
    await live.advance({ minutes: 50 });
    await live.feed('in', [{ id: 1, at: 0 }]);
    await live.advance({ minutes: 70 });
    expect([live.rows().length, live.state('once').size]).toEqual([2, 0]);
  });
});

describe('joins', () => {
  const lefts = range(120, (n) => ({ l: n, user: n % 7, at: n * SECOND }));
  const rights = range(40, (n) => ({ r: n, account: n % 5, at: n * 3 * SECOND }));
  const pairsOf = (rows) => rows.map(({ left, right }) => `${left.l}:${right?.r}`).sort();
  const plainly = (matches, isOuter) =>
    lefts.flatMap((left) => {
      const found = rights.filter((right) => right.account === left.user && matches(right.at - left.at));
      return (found.length === 0 && isOuter ? [undefined] : found).map((right) => ({ left, right }));
    });
  const interval = { before: { seconds: 10 }, after: { seconds: 2 }, tasks: 2 };
  const inInterval = (ms) => ms >= -10 * SECOND && ms <= 2 * SECOND;

  test.each(
    SEEDS.flatMap((seed) => [
      ['join', { tasks: 2 }, seed, () => true],
      ['join', interval, seed, inInterval],
      ['leftJoin', interval, seed, inInterval],
      ['leftJoin', { keep: { seconds: 4 } }, seed, (ms) => Math.abs(ms) <= 4 * SECOND],
    ]),
  )('%s with %j equals a plain computation (seed %i)', async (method, options, seed, matches) => {
    const run = await runStreams(
      { lefts, rights },
      (l, r) => l.withTime('at').keyBy('user')[method]('pairs', r.withTime('at').keyBy('account'), options),
      rough(seed),
    );
    expect([pairsOf(run.rows), run.reasons]).toEqual([pairsOf(plainly(matches, method === 'leftJoin')), []]);
  });

  test('without event time, rows are kept by the clock, and then leave nothing behind', async () => {
    const live = await liveStreams({ l: ['l', 'key'], r: ['r', 'key'] }, (l, r) =>
      l.keyBy('key').leftJoin('pairs', r.keyBy('key'), { keep: { minutes: 10 } }),
    );
    await live.feed('l', [
      { l: 1, key: 'a' },
      { l: 2, key: 'b' },
    ]);
    await live.advance({ minutes: 9 });
    await live.feed('r', [{ r: 1, key: 'a' }]);
    await live.advance({ minutes: 3 });
    await live.feed('r', [{ r: 2, key: 'b' }]);
    await live.advance({ minutes: 12 });
    expect([pairsOf(live.rows()), live.state('pairs').size]).toEqual([['1:1', '2:undefined'], 0]);
  });

  test('a row whose partners may be gone is dead-lettered, and not joined wrongly', async () => {
    const live = await liveStreams({ in: ['at'] }, (s) => {
      const keyed = s.withTime('at').keyBy();
      return keyed.leftJoin('pairs', keyed, { before: { seconds: 1 } });
    });
    for (const at of [0, MINUTE, 500]) {
      await live.feed('in', [{ at }]);
      await live.advance({ seconds: 20 });
    }
    expect(live.rows().map(({ left, right }) => [left.at, right.at])).toEqual([
      [0, 0],
      [MINUTE, MINUTE],
    ]);
    expect(live.deadLetters()[0]).toMatchObject({
      values: { at: 500 },
      reason: expect.stringContaining('ms late'),
    });
  });
});

describe('process', () => {
  const shuffled = range(200, (n) => ({ key: n % 3, at: (n + 4 - 2 * (n % 5)) * SECOND }));
  const timed = (stream) => stream.withTime('at', { lag: { seconds: 5 } }).keyBy('key');
  const numbering = {
    ordered: true,
    init: () => 0,
    onRow: async ({ at }, scope) => scope.emit({ ...scope.key, at, place: scope.state++ }),
  };
  const placesOf = (rows) =>
    sorted(
      range(3).flatMap((key) =>
        rows
          .filter((row) => row.key === key)
          .sort((a, b) => a.at - b.at)
          .map(({ at }, place) => ({ key, at, place })),
      ),
    );

  test.each(SEEDS)('gets rows in order of time (seed %i)', async (seed) => {
    const run = await runStreams(
      { shuffled },
      (s) => timed(s).process('number', numbering, { tasks: 2 }),
      rough(seed),
    );
    expect(sorted(run.rows)).toEqual(placesOf(shuffled));
  });

  test.each([Error, PermanentError])(
    'an ordered row that keeps failing is dead-lettered alone, and none overtakes it (%o)',
    async (Kind) => {
      const source = [1, 2, 2, 2, 3].map((at, n) => ({ n, key: 'a', at }));
      const onRow = ({ n }, scope) => {
        scope.state += n;
        if (n === 2) throw new Kind('Bad.');
        scope.emit({ seen: scope.state });
      };
      const run = await runStreams({ source }, (s) =>
        timed(s).process('list', { ordered: true, init: () => '', onRow }),
      );
      expect([run.rows.at(-1), run.deadLetters()]).toMatchObject([{ seen: '0134' }, [{ values: source[2] }]]);
    },
  );

  test('a key may have several timers, which come after the rows of their time, and clear drops them', async () => {
    const source = [
      [0, 'a'],
      [0, 'b'],
      [5, 'b'],
      [10, 'a'],
    ].map(([at, key]) => ({ at, key }));
    const run = await runStreams({ source }, (s) =>
      timed(s).process('remind', {
        ordered: true,
        init: () => 0,
        onRow({ at }, scope) {
          if (at === 5) return scope.clear();
          if (scope.state++ === 0) for (const atMs of [10, 5000]) scope.setTimer(atMs);
        },
        onTimer(atMs, { key, state, emit, clear }) {
          emit({ ...key, atMs, rows: state });
          if (atMs === 5000) clear();
        },
      }),
    );
    expect(run.rows).toEqual([
      { key: 'a', atMs: 10, rows: 2 },
      { key: 'a', atMs: 5000, rows: 2 },
    ]);
    expect(run.state('remind').size).toBe(0);
  });

  test('without event time its timers go by the clock', async () => {
    const live = await liveStreams({ in: ['key'] }, (s) =>
      s.keyBy('key').process('remind', {
        init() {},
        onRow: (_, scope) => scope.setTimer(scope.context.now() + MINUTE),
        onTimer: (_, scope) => scope.emit(scope.key),
      }),
    );
    await live.feed('in', [{ key: 'a' }]);
    await live.advance({ seconds: 55 });
    expect(live.rows()).toEqual([]);
    await live.advance({ seconds: 30 });
    expect([live.rows(), live.state('remind').size]).toEqual([[{ key: 'a' }], 0]);
  });
});

test.each([
  [
    'an aggregate',
    (keyed) => keyed.aggregate('step', (of) => ({ kinds: of.countDistinct('at') })),
    (rows) => newest(rows, 'a', 'b').reduce((sum, { kinds }) => sum + kinds, 0),
    300,
  ],
  [
    'a window',
    (keyed) => keyed.window({ session: { hours: 1 } }).aggregate('step', count),
    (rows) => rows.reduce((sum, { count }) => sum + count, 0),
    300,
  ],
  ['distinct', (keyed) => keyed.distinct('step', { within: { days: 1 } }), ({ length }) => length, 12],
  [
    'a join',
    (keyed) => keyed.leftJoin('step', keyed, { before: { seconds: 12 } }),
    ({ length }) => length,
    300 + 288,
  ],
  [
    'process',
    (keyed) =>
      keyed.process('step', {
        ordered: true,
        init: () => 0,
        onRow: (_, scope) => scope.emit({ n: ++scope.state }),
      }),
    (rows) => rows.filter(({ n }) => n === 25).length,
    12,
  ],
])('%s is rescaled with nothing declared', async (_, step, measure, expected) => {
  const live = await liveStreams({ in: ['a', 'b', 'at'] }, (s) =>
    step(s.withTime('at', { lag: { hours: 1 } }).keyBy('a', 'b')),
  );
  for (const [part, tasks] of [4, 3, 1].entries()) {
    await live.feed(
      'in',
      range(100, (n) => n + 100 * part).map((n) => ({ a: n % 3, b: `b${n % 4}`, at: n * SECOND })),
    );
    await live.advance({ seconds: 1 });
    await live.rescale('step', tasks);
  }
  await live.drain();
  expect([measure(live.rows()), live.deadLetters()]).toEqual([expected, []]);
});

test('an aggregate of no values is null', async () => {
  const pick = (of) => ({ count: of.count(), avg: of.avg('v'), max: of.max('v'), by: of.minBy('v') });
  const { rows } = await runStreams({ in: [{ v: null }] }, (s) => s.keyBy().aggregate('a', pick));
  expect(newest(rows)).toEqual([{ count: 1, avg: null, max: null, by: null }]);
});

test('a key that is null or missing joins nothing', async () => {
  const keys = [{ k: null }, { k: undefined }, { k: 0 }];
  const { rows } = await runStreams({ a: keys, b: keys }, (a, b) =>
    a.keyBy('k').leftJoin('j', b.keyBy('k'), { keep: { hours: 1 } }),
  );
  expect(sorted(rows)).toEqual(
    sorted([{ left: { k: null } }, { left: {} }, { left: { k: 0 }, right: { k: 0 } }]),
  );
});
