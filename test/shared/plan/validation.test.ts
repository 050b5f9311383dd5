import { expect, test } from 'vitest';
import { BasicBolt, TopologyBuilder, TopologyError } from '../../../shared/api/index.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { having, Keeper, planOf, Relay, topologyOf, windowed, withTraits, Words } from './components.js';

const bolt = (builder, make = Relay) => builder.setBolt('b', make);
const declaring = (declareOutputFields) => (builder) => bolt(builder, having(Relay, { declareOutputFields }));
const queue = (Base) => withTraits(Base, { trigger: { type: 'sqs' } });
const shared = new Relay();
const boom = () => {
  throw new Error('boom');
};

class Secretive {
  #tasks = [];
  chooseTasks() {
    return this.#tasks;
  }
}

function messageOf(wire, conf?) {
  try {
    topologyOf(wire, conf);
  } catch (error) {
    expect(error).toBeInstanceOf(TopologyError);
    return error.message;
  }
}

test.each([
  ['Bolt "words" has an id that a spout already has', (b) => b.setBolt('words', Relay)],
  ['Bolt "__b" has an id that begins with "__"', (b) => b.setBolt('__b', Relay)],
  ['needs text as its id', (b) => b.setBolt(7, Relay)],
  ['would get the same queue names', (b) => [b.setBolt('\ud800', Relay), b.setBolt('\ud801', Relay)]],
  ['parallelism hint 0, but it must be a whole number, 1 or more', (b) => b.setBolt('b', Relay, 0)],
  ['parallelism hint 1.5', (b) => b.setBolt('b', Relay, 1.5)],
  [
    'has 1000000001 tasks, but the limit is 1000. Lower the parallelism of "b"',
    (b) => b.setBolt('b', Relay, 1e9),
  ],
  ['has 1001 components', (b) => Array.from({ length: 1000 }, (_, id) => b.setBolt(`${id}`, boom))],

  [
    'is given as an instance, but each task needs its own. Give the class, or a factory: () => new Relay(...)',
    (b) => bolt(b, shared),
  ],
  ['is given as null', (b) => bolt(b, null)],
  ['returns the same object each time', (b) => bolt(b, () => shared)],
  ['could not be constructed: boom.', (b) => bolt(b, boom)],
  ['has an async factory', (b) => bolt(b, async () => boom())],
  ['returns a class or function', (b) => bolt(b, () => Relay)],
  ['must extend BasicBolt', (b) => bolt(b, class {})],
  ['factory made undefined', (b) => bolt(b, () => {})],
  ['is a spout. Add it with setSpout', (b) => bolt(b, Words)],
  ['is a bolt. Add it with setBolt', (b) => b.setSpout('s', Relay)],
  [
    'has no execute method. Rename "exectue"',
    (b) => bolt(b, having(class extends BasicBolt {}, { exectue() {} })),
  ],

  ['declares stream "default" twice', declaring((d) => [d.declare(['a']), d.declare(['b'])])],
  ['with the field "a" twice', declaring((d) => d.declare(['a', 'a']))],
  ['stream null, but a stream id must be text', declaring((d) => d.declareStream(null, ['a']))],
  [
    'stream "__s", but ids that begin with "__" are reserved',
    declaring((d) => d.declareStream('__s', ['a'])),
  ],
  ['with the fields "a", "b". Give one list', declaring((d) => d.declare('a', 'b'))],
  ['async declareOutputFields', declaring(async () => {})],
  ['threw in declareOutputFields: boom.', declaring(boom)],

  [
    'subscribes to "word", but the topology has only: b, words. Did you mean "words"?',
    (b) => bolt(b).shuffleGrouping('word'),
  ],
  ['subscribes to undefined', (b) => bolt(b).shuffleGrouping()],
  ['declares only: default, errors. Did you mean "errors"?', (b) => bolt(b).allGrouping('words', 'erors')],
  ['To group by fields, use fieldsGrouping', (b) => bolt(b).shuffleGrouping('words', ['word'])],
  [
    'Bolt "b" groups by "wrod", but stream "default" of "words" has only: word. Did you mean "word"?',
    (b) => bolt(b).fieldsGrouping('words', ['wrod']),
  ],
  ['groups by "reason", but stream "default"', (b) => bolt(b).fieldsGrouping('words', ['reason'])],
  ['groups by "constructor"', (b) => bolt(b).partialKeyGrouping('words', ['constructor'])],
  ['by "word". Give fieldsGrouping a list', (b) => bolt(b).fieldsGrouping('words', 'word')],
  ['Give partialKeyGrouping a list', (b) => bolt(b).partialKeyGrouping('words', [])],
  ['groups by the field "word" twice', (b) => bolt(b).fieldsGrouping('words', ['word', 'word'])],
  [
    'subscribes to stream "default" of "words" twice',
    (b) => bolt(b).shuffleGrouping('words').allGrouping('words'),
  ],
  ['has no chooseTasks', (b) => bolt(b).customGrouping('words', {})],
  ['Give a factory: () => new Secretive(...)', (b) => bolt(b).customGrouping('words', new Secretive())],

  ['has onTimer but no initState', (b) => bolt(b, having(Relay, { onTimer() {} }))],
  ['is exactlyOnce() but has no initState', (b) => bolt(b).exactlyOnce()],
  [
    '"topology.acker.executors" is 0',
    (b) => bolt(b, Keeper).exactlyOnce(),
    { 'topology.acker.executors': 0 },
  ],
  [
    'remembers a tuple for 60 s, but tuples are retried for 60 s',
    (b) => bolt(b, Keeper).exactlyOnce({ horizonSecs: 60 }),
    { 'stormless.retry.max.age.secs': 60 },
  ],
  [
    'As it is windowed, the replay could then count twice',
    (b) => bolt(b, windowed).customGrouping('words', Secretive),
  ],
  [
    'As "once", downstream, is exactlyOnce()',
    (b) =>
      b
        .setBolt('once', Keeper)
        .exactlyOnce()
        .allGrouping(bolt(b).partialKeyGrouping('words', ['word'])),
  ],
  ['cannot have a concurrency of 2', (b) => bolt(b, Keeper).setConcurrency(2)],
  [
    'is windowed, so it takes no ticks',
    (b) => bolt(b, windowed).addConfiguration('topology.tick.tuple.freq.secs', 1),
  ],
  [
    'more than a third of the 9 s message timeout',
    (b) => bolt(b).setTimeoutSecs(4),
    { 'topology.message.timeout.secs': 9 },
  ],
  [
    'is run by its sqs source, so it takes no schedule',
    (b) => b.setSpout('q', queue(Words)).schedule('rate(1 day)'),
  ],
  ['so it cannot have initState', (b) => b.setSpout('q', queue(having(Words, { initState() {} })))],
  [
    'has the schedule "daily"',
    (b) => b.setSpout('s', withTraits(Words, { trigger: { type: 'schedule', expression: 'daily' } })),
  ],
  ['an event source allows 1000', (b) => b.setSpout('q', queue(Words), 1001)],
])('createTopology refuses, with one message: %s', (expected, wire, conf = {}) => {
  const message = messageOf(wire, conf);
  expect(message).toContain(expected);
  expect(message).not.toContain('\n');
});

test('a topology needs a spout', () => {
  expect(() => new TopologyBuilder().createTopology()).toThrow('has no spout');
});

test('a builder is not taken for a topology', () => {
  expect(() => planTopology(new TopologyBuilder())).toThrow('Pass what builder.createTopology() returns');
});

test('every problem is listed at once, and a broken source does not get its subscribers blamed', () => {
  const wire = (b) => {
    b.setBolt('broken', boom);
    b.setBolt('next', Relay, -1).fieldsGrouping('broken', ['word']).shuffleGrouping('wrods');
  };
  expect(messageOf(wire, { 'stormless.max.hop': 3 })).toMatchInlineSnapshot(`
    "The topology has 4 problems:
      - The topology sets "stormless.max.hop", which is not a Stormless key. Did you mean "stormless.max.hops"?
      - Bolt "broken" could not be constructed: boom.
      - Bolt "next" subscribes to "wrods", but the topology has only: broken, next, words. Did you mean "words"?
      - Bolt "next" has the parallelism hint -1, but it must be a whole number, 1 or more."
  `);
});

test.each([
  ['initstate', 'initState'],
  ['init_state', 'initState'],
  ['cleanUp', 'cleanup'],
  ['onTimers', 'onTimer'],
])('a method named %s earns a warning', (name, hook) => {
  const { warnings } = planOf((b) => bolt(b, having(Relay, { [name]() {} })).shuffleGrouping('words'));
  expect(warnings).toEqual([
    `Bolt "b" has a method "${name}", which Stormless never calls. Did you mean "${hook}"?`,
  ]);
});

test('helpers that merely resemble a hook earn none', () => {
  expect(
    planOf((b) => b.setSpout('s', having(Words, { clone() {}, pack() {}, nextTuples() {} }))).warnings,
  ).toEqual([]);
});

test('wiring that Storm allows but that can do nothing earns a warning', () => {
  const { warnings } = planOf((b) => {
    b.setBolt('alone', Relay);
    b.setBolt('direct', Relay).directGrouping('words');
    b.setBolt('starved', Relay).shuffleGrouping('words');
  });
  expect(warnings).toEqual([
    expect.stringContaining('"alone" has no input'),
    expect.stringContaining('other subscribers can get nothing'),
  ]);
});
