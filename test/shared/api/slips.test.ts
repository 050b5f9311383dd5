import { BasicBolt, JoinBolt, resource, RichBolt } from 'stormless';
import { FileSpout, S3Spout, SqsSpout } from 'stormless/connectors';
import { testBolt } from 'stormless/local';
import { describe, expect, test } from 'vitest';
import { captureOutput, Sum } from '../../functions/windows/harness.js';
import { having, Keeper, planOf, Relay, topologyOf, Words } from '../plan/components.js';

class Basic extends BasicBolt {
  state;
  constructor(readonly act) {
    super();
  }
  declareOutputFields(declarer) {
    declarer.declare(['id']);
  }
  initState(state) {
    this.state = state;
  }
  execute(input, collector) {
    this.act(collector, input, this.state);
  }
}

class Rich extends RichBolt {
  declareOutputFields(declarer) {
    declarer.declare(['id']);
  }
  execute() {}
}

async function feed(make) {
  captureOutput();
  const bolt = testBolt(make);
  await bolt.feed([{ id: 'order-1' }]);
  return bolt;
}

describe('a slip in execute is refused with its remedy', () => {
  test.each([
    ['with no anchor', (c, input) => c.emit(input, ['a'])],
    ['with no anchor', (c, input) => c.emit('default', [input], ['a'])],
    ['too many arguments', (c) => c.emit(['a'], 'other')],
    ['emit tuple.record', (c, input) => c.emit(input)],
    ['Await it first', (c) => c.emit(Promise.reject(new Error('unheard')))],
    ['Object.fromEntries', (c) => c.emit(new Map([['id', 1]]))],
    ['not a record or an array', (c) => c.emit(new Set([1]))],
    ['not a record or an array', (c) => c.emit(new Date(0))],
    ['state.put has no option "ttl", only: ttlSecs', (_c, _input, state) => state.put(1, 1, { ttl: 60 })],
    ['record of options, { ttlSecs }, but got 60', (_c, _input, state) => state.put(1, 1, 60)],
  ])('%#: %s', async (message, act) => {
    await expect(feed(() => new Basic(act))).rejects.toThrow(message);
  });

  test('a rich bolt that lists its values one by one', async () => {
    let collector;
    const prepare = (_conf, _context, given) => (collector = given);
    const execute = (input) => collector.emit(input, ['a'], ['b']);
    await expect(feed(having(Rich, { prepare, execute }))).rejects.toThrow('too many arguments');
  });
});

test('a record or an instance may still lack a field', async () => {
  const bolt = await feed(() => new Basic((c) => [c.emit({}), c.emit(new (class {})())]));
  expect(bolt.emitted()).toEqual([{ id: undefined }, { id: undefined }]);
});

test('a tuple in a template shows its values', async () => {
  const bolt = await feed(() => new Basic((c, input) => c.emit([`${input}`])));
  expect(bolt.emitted()).toEqual([{ id: "Tuple { id: 'order-1' }" }]);
});

test('reading a field of a tick points to onTick and isTick', async () => {
  const bolt = await feed(() => new Basic((_c, input) => input.get('id')));
  await expect(bolt.tick()).rejects.toThrow(/A tick has no field "id".*onTick.*isTick/);
});

const bolt = (make) => (builder) => builder.setBolt('b', make).shuffleGrouping('words');
const spout = (make) => (builder) => builder.setSpout('s', make);
const queue = resource('queue');

test.each([
  [
    'exactlyOnce has no option "horizon", only: horizonSecs',
    (b) => bolt(Keeper)(b).exactlyOnce({ horizon: 5 }),
  ],
  ['exactlyOnce takes a record of options', (b) => bolt(Keeper)(b).exactlyOnce(7200)],
  ['a RichBolt is given only the tuple', bolt(having(Rich, { execute(_input, _collector) {} }))],
  ['has a generator as execute', bolt(having(Relay, { *execute() {} }))],
  ['is given as a function with parameters', bolt((input, collector) => collector.emit(input.record))],
  ['is given as a function with parameters', bolt(async (_input) => {})],
  ['select takes names', bolt(() => new JoinBolt('words', 'word').select(7))],
  ["A join's key is one field's name", bolt(() => new JoinBolt('words', ['word']))],
  ['Write new FileSpout({ path: "README.md" })', spout(() => new FileSpout('README.md'))],
  ['Did you mean "path"?', spout(() => new FileSpout({ pth: 'README.md' }))],
  [
    '"messageId" is "a". Give a function',
    spout(() => new SqsSpout({ queue, fields: ['a'], messageId: 'a' })),
  ],
  ['"messageId" is "a". Give a function', spout(() => new S3Spout({ bucket: queue, messageId: 'a' }))],
  [
    '"decode" is "json". Give a function',
    spout(() => new SqsSpout({ queue, fields: ['a'], decode: 'json' })),
  ],
])('createTopology refuses a slip: %#, %s', (message, wire) => {
  expect(() => topologyOf(wire)).toThrow(message);
});

const prepare = (_conf, _context, _collector) => {};

test.each([
  ['a BasicBolt is given no collector', bolt(having(Relay, { prepare }))],
  [
    'a WindowedBolt is given no collector',
    bolt(having(() => new Sum().withWindow({ count: 1 }), { prepare })),
  ],
  ['a RichBolt is given only the tuple', bolt(having(Rich, { prepare, execute(_input, _collector) {} }))],
  ['a parameter in nextTuple', spout(having(Words, { nextTuple(_collector) {} }))],
])('a collector in the wrong place earns a warning: %s', (message, wire) => {
  expect(planOf(wire).warnings).toEqual([expect.stringContaining(message)]);
});

test('a collector in the right place earns none', () => {
  expect(planOf(bolt(having(Rich, { prepare, execute(_input) {} }))).warnings).toEqual([]);
});
