import type { Scenario } from '../scenario.js';
import { ACK, basic, bolt, EMIT, from, sink, spout, stream, tracked, upTo } from './parts.js';

/** By default Storm's shuffle draws at random, weighted by load. */
const ROUND_ROBIN = { 'topology.disable.loadaware.messaging': true };
const keyed = (keys: unknown[], repeats: number) =>
  upTo(repeats).flatMap((n) => keys.map((key) => ({ values: [key, n] })));
const KEYED = { streams: [stream('default', 'key', 'n')] };
const BY_KEY = from('spout', 'fields', { fields: ['key'] });
const DIRECT = { streams: [{ ...stream(), direct: true }] };

export const groupings: Scenario[] = [
  ...(['shuffle', 'localOrShuffle'] as const).map((grouping): Scenario => ({
    name: `${grouping} deals tuples evenly`,
    conf: ROUND_ROBIN,
    components: [spout(tracked(...upTo(12))), sink(from('spout', grouping), { hint: 3 })],
    views: ['received', 'acked', 'tuplesPerTask', 'emitNamesReceivers'],
  })),
  {
    name: 'none gives each tuple to one task, and uses them all',
    components: [spout(tracked(...upTo(40))), sink(from('spout', 'none'), { hint: 2 })],
    views: ['receivedCount', 'tasksPerKey', 'tasksUsed', 'emitNamesReceivers'],
  },
  {
    name: 'fields keeps a key on one task, whichever task sent it',
    components: [spout(keyed(upTo(24), 2), { ...KEYED, hint: 2 }), sink(BY_KEY, { hint: 3 })],
    views: ['receivedCount', 'tasksPerKey', 'tasksUsed', 'emitNamesReceivers'],
  },
  {
    name: 'fields takes null, lists and records as keys',
    components: [spout(keyed([null, [1, 2], { a: 1 }, '', true, 1.5], 4), KEYED), sink(BY_KEY, { hint: 4 })],
    views: ['received', 'tasksPerKey'],
  },
  {
    name: 'fields on two fields spreads tuples that share only one',
    components: [
      spout(keyed(['a'], 24), KEYED),
      sink(from('spout', 'fields', { fields: ['key', 'n'] }), { hint: 2 }),
    ],
    views: ['receivedCount', 'tasksPerKey'],
  },
  {
    name: 'fields on no fields is global',
    components: [spout(tracked('a', 'b', 'c')), sink(from('spout', 'fields', { fields: [] }), { hint: 3 })],
    views: ['placement', 'returned'],
  },
  {
    name: 'global sends everything to the lowest task, in order',
    components: [spout(tracked(...upTo(8))), sink(from('spout', 'global'), { hint: 3 })],
    views: ['placement', 'returned', 'acked'],
  },
  {
    name: 'all copies a tuple to every task and acks it once',
    components: [spout(tracked('a', 'b')), sink(from('spout', 'all'), { hint: 3 })],
    views: ['placement', 'returned', 'acked'],
  },
  {
    name: 'partialKey halves a hot key between two tasks',
    components: [
      spout(keyed(['hot'], 20), KEYED),
      sink(from('spout', 'partialKey', { fields: ['key'] }), { hint: 5 }),
    ],
    views: ['tuplesPerTask', 'emitNamesReceivers'],
  },
  {
    name: 'custom reaches none, one or many tasks',
    components: [spout(tracked(0, 1, 2, 3)), sink(from('spout', 'custom'), { hint: 3 })],
    views: ['placement', 'returned', 'acked'],
  },
  {
    name: 'direct from a spout reaches the chosen task',
    components: [
      spout(
        [2, 0, 2].map((index, n) => ({ values: [n], id: `${n}`, to: ['sink', index] })),
        DIRECT,
      ),
      sink(from('spout', 'direct'), { hint: 3 }),
    ],
    views: ['placement', 'acked'],
  },
  ...(['rich', 'basic'] as const).map((kind): Scenario => ({
    name: `direct from a ${kind} bolt is anchored`,
    components: [
      spout(tracked('a')),
      bolt('middle', 'spout', [{ op: 'emit', to: ['sink', 1] }, ...(kind === 'rich' ? [ACK] : [])], {
        ...DIRECT,
        kind,
      }),
      bolt('sink', from('middle', 'direct'), [{ op: 'fail' }], { hint: 2 }),
    ],
    views: ['placement', 'acked', 'failed'],
  })),
  {
    name: "a stream's direct flag does not stop a plain emit",
    components: [spout(tracked('a'), DIRECT), sink('spout')],
  },
  {
    name: 'emit returns the tasks of every subscriber',
    components: [
      spout(tracked('a')),
      bolt('every', from('spout', 'all'), [ACK], { hint: 2 }),
      bolt('first', from('spout', 'global'), [EMIT, ACK], { hint: 2 }),
    ],
    views: ['returned', 'placement', 'acked'],
  },
  {
    name: 'each stream reaches its own subscribers',
    components: [
      spout(
        [
          { values: ['a'], id: 'a' },
          { stream: 'pairs', values: ['b', 2], id: 'b' },
        ],
        { streams: [stream(), stream('pairs', 'left', 'right')] },
      ),
      bolt('plain', 'spout', [ACK]),
      bolt('pairs', from('spout', 'shuffle', { stream: 'pairs' }), [ACK]),
      sink('spout', { inputs: [from('spout'), from('spout', 'all', { stream: 'pairs' })] }),
    ],
  },
  {
    name: 'a diamond delivers both copies and acks once',
    components: [
      spout(tracked('a', 'b')),
      basic('left', 'spout', [EMIT]),
      basic('right', 'spout', [EMIT]),
      sink('left', { inputs: [from('left'), from('right')] }),
    ],
  },
  {
    name: 'a cycle of two bolts is acked when it ends',
    components: [
      spout(tracked(3, 1)),
      bolt('ping', 'spout', [{ op: 'emit', countDown: true, unless: 0 }, ACK], {
        inputs: [from('spout'), from('pong')],
      }),
      basic('pong', 'ping', [EMIT]),
    ],
  },
  {
    name: 'a bolt that feeds itself fails the root from its last lap',
    components: [
      spout(tracked(3)),
      bolt(
        'loop',
        'spout',
        [
          { op: 'emit', countDown: true, unless: 0 },
          { op: 'ack', unless: 0 },
          { op: 'fail', when: 0 },
        ],
        {
          inputs: [from('spout'), from('loop')],
        },
      ),
    ],
  },
];
