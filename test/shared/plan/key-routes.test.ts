import { JoinBolt, TopologyBuilder } from 'stormless';
import { completeTopology } from 'stormless/local';
import { describe, expect, test } from 'vitest';
import { records, Source, Sum } from '../../functions/windows/harness.js';

const FIELDS = ['k', 'j', 'n', 'at'];
const ROWS = Array.from({ length: 12 }, (_, n) => ({ k: n % 4, j: n % 2, n, at: 1 + n }));

/** Each route is a grouping's name, or the fields to group by. */
function wire(bolt, [left, right], tasks = 3) {
  const builder = new TopologyBuilder();
  const window = builder.setBolt('window', () => bolt().withTumblingWindow({ days: 1 }), tasks);
  for (const [id, route] of Object.entries({ left, right })) {
    builder.setSpout(id, new Source(FIELDS).spout);
    if (Array.isArray(route)) window.fieldsGrouping(id, route);
    else window[`${route}Grouping`](id);
  }
  return builder.createTopology();
}

async function rowsOf(topology) {
  const run = await completeTopology(topology, { sources: { left: ROWS, right: ROWS.filter(({ k }) => k) } });
  return records(run)
    .map((row) => JSON.stringify(row))
    .sort();
}

async function expectSameAsOneTask(bolt, routes) {
  const expected = await rowsOf(wire(bolt, ['shuffle', 'shuffle'], 1));
  expect(expected.length).toBeGreaterThan(3);
  expect(await rowsOf(wire(bolt, routes))).toEqual(expected);
}

describe('a keyed window with several tasks', () => {
  const keyed = () => new Sum().withTimestampField('at').keyBy(['k', 'j']);

  test.each([
    [
      ['j', 'k'],
      ['j', 'k'],
    ],
    [['k'], ['k']],
    ['global', 'global'],
  ])('gives the totals of one task by %j and %j', (...routes) => expectSameAsOneTask(keyed, routes));

  test.each([
    ['shuffle', ['k']],
    ['none', 'none'],
    ['all', 'all'],
    ['direct', 'direct'],
    [['n'], ['n']],
    [
      ['k', 'n'],
      ['k', 'n'],
    ],
    [['k'], ['j']],
    [
      ['k', 'j'],
      ['j', 'k'],
    ],
    ['global', ['k']],
  ])('is refused by %j and %j', (...routes) => {
    expect(() => wire(keyed, routes)).toThrow(/has 3 tasks and takes .*Group every input by the key/);
  });

  test('may be shuffled if it has no key', () => {
    expect(() => wire(() => new Sum(), ['shuffle', 'shuffle'])).not.toThrow();
  });
});

describe('a join with several tasks', () => {
  const joining =
    (method, key = 'n') =>
    () => {
      const bolt = new JoinBolt('left', 'k')[method]('right', key, 'left');
      return bolt.select(['left:n', 'right:n']).withTimestampField('at');
    };

  test.each([
    ['leftJoin', ['k'], ['n']],
    ['leftJoin', 'shuffle', 'all'],
    ['join', 'all', 'shuffle'],
    ['join', 'global', 'global'],
  ])('gives the rows of one task for %s by %j and %j', (method, ...routes) =>
    expectSameAsOneTask(joining(method), routes),
  );

  test.each([
    ['join', 'shuffle', 'shuffle', 'may not meet'],
    ['join', ['k'], ['k'], "Group it by its key, [ 'n' ]"],
    ['join', ['k', 'j'], ['n', 'j'], 'may not meet'],
    ['join', 'global', ['n'], 'may not meet'],
    ['join', 'all', 'all', 'each of them would emit its rows'],
    ['leftJoin', 'all', ['n'], 'each of them would emit its rows'],
  ])('is refused for %s by %j and %j', (method, left, right, message) => {
    expect(() => wire(joining(method), [left, right])).toThrow(message);
  });

  test('cannot be grouped by the record that holds its key', () => {
    expect(() => wire(joining('join', 'n.id'), [['k'], ['n']])).toThrow('"n.id", as a field of its own');
  });

  test('tells sources by stream with Selector.STREAM, and emits on its output stream', async () => {
    const build = (ordersKey) => {
      const builder = new TopologyBuilder();
      const source = new Source(['id', 'text'], ['users', 'orders']);
      source.rows.push(
        { stream: 'users', id: 1, text: 'ann' },
        { stream: 'orders', id: 1, text: 'tea' },
        { stream: 'orders', id: 2, text: 'jam' },
      );
      builder.setSpout('shop', source.spout);
      const join = () =>
        new JoinBolt(JoinBolt.Selector.STREAM, 'users', 'id')
          .join('orders', 'id', 'users')
          .select('users:text, orders:text')
          .withOutputStream('sales')
          .withTumblingWindow({ days: 2 });
      builder
        .setBolt('join', join, 2)
        .fieldsGrouping('shop', 'users', ['id'])
        .fieldsGrouping('shop', 'orders', [ordersKey]);
      return builder.createTopology();
    };
    const run = await completeTopology(build('id'), { startTime: 1000 });
    expect(run.tuples('join', 'sales').map(({ record }) => record)).toEqual([
      { 'users:text': 'ann', 'orders:text': 'tea' },
    ]);
    expect(() => run.tuples('join', 'default')).toThrow('default');
    expect(() => build('text')).toThrow('takes stream "orders" of "shop"');
  });
});

test.each([
  [
    () => new Sum().withTimestampField('ta'),
    '"ta" in withTimestampField, but stream "default" of "left" has only: k,',
  ],
  [() => new Sum().keyBy(['key']), '"key" in keyBy, but stream "default" of "right"'],
  [
    () => new JoinBolt('left', 'k').join('right', 'kk', 'left').select('n'),
    'reads the field "kk", but "right" has',
  ],
  [() => new JoinBolt('left', 'k').join('right', 'k', 'left').select('n').keyBy(['key']), '"key" in keyBy'],
])('a field that an input lacks is refused when the topology is created: %#', (bolt, message) => {
  expect(() => wire(bolt, ['global', 'global'])).toThrow(message);
});
