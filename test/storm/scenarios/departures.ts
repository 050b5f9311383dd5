import type { Departure } from '../scenario.js';
import {
  ACK,
  EMIT,
  FAIL,
  HOLD,
  SHORT_TIMEOUT,
  basic,
  bolt,
  from,
  sink,
  spout,
  stream,
  tracked,
} from './parts.js';

const ONE = spout(tracked('a'));
const DIRECT = { streams: [{ ...stream(), direct: true }] };
const FAILS_ONCE = [
  { op: 'fail', nth: 1 },
  { op: 'ack', nth: 2 },
] as const;
const REFUSED_HERE = { views: [], storm: { refused: false }, stormless: { refused: true } };

export const departures: Departure[] = [
  {
    name: 'an exception fails one tuple instead of killing the worker',
    killsWorker: true,
    components: [spout(tracked('a', 'b')), basic('sink', 'spout', [{ op: 'throw', when: 'a' }])],
    lingerMs: 10_000,
    views: ['acked', 'failed'],
    storm: { workerDied: true, acked: [], failed: [] },
    stormless: { workerDied: false, acked: ['b'], failed: ['a'] },
  },
  {
    name: 'an ack waits for the rest of its batch',
    components: [
      spout(tracked('a', 'b'), { perCall: 2 }),
      bolt('sink', 'spout', [{ op: 'sleep', ms: 2000, when: 'b' }, { op: 'mark' }, ACK]),
    ],
    views: ['timeline'],
    storm: { timeline: ['mark a', 'acked a', 'mark b', 'acked b'] },
    stormless: { timeline: ['mark a', 'mark b', 'acked a', 'acked b'] },
  },
  {
    name: 'a bolt that holds tuples gets an extra tick',
    conf: SHORT_TIMEOUT,
    components: [
      ONE,
      bolt('sink', 'spout', [HOLD], {
        conf: { 'topology.tick.tuple.freq.secs': 600 },
        onTick: [{ op: 'ackHeld' }],
      }),
    ],
    storm: { acked: [], failed: ['a'] },
    stormless: { acked: ['a'], failed: [] },
  },
  {
    name: 'a tuple cannot be held for an input of a later step',
    components: [
      ONE,
      basic('detour', 'spout', [
        { op: 'sleep', ms: 1000 },
        { op: 'emit', values: ['b'] },
      ]),
      bolt(
        'sink',
        'spout',
        [
          { op: 'hold', when: 'a' },
          { op: 'ack', when: 'b' },
          { op: 'ackHeld', when: 'b' },
        ],
        {
          inputs: [from('spout'), from('detour')],
        },
      ),
    ],
    views: ['acked', 'failed'],
    storm: { acked: ['a'], failed: [] },
    stormless: { acked: [], failed: ['a'] },
  },
  {
    name: "order holds within a stream, but not between one sender's streams",
    components: [
      spout(
        ['default', 'other', 'default', 'other'].map((id, n) => ({ stream: id, values: [n] })),
        {
          streams: [stream(), stream('other')],
          perCall: 4,
        },
      ),
      sink('spout', { inputs: [from('spout'), from('spout', 'shuffle', { stream: 'other' })] }),
    ],
    views: ['placement'],
    storm: {
      placement: { 'sink:2': ['spout/default 0', 'spout/other 1', 'spout/default 2', 'spout/other 3'] },
    },
    stormless: {
      placement: { 'sink:2': ['spout/default 0', 'spout/default 2', 'spout/other 1', 'spout/other 3'] },
    },
  },
  {
    name: 'a stateful bolt replays its own output, so a later failure never reaches the spout',
    components: [
      ONE,
      bolt('keeper', 'spout', [EMIT, ACK], { kind: 'stateful' }),
      bolt('sink', 'keeper', [...FAILS_ONCE]),
    ],
    views: ['receivedCount', 'acked', 'failed'],
    storm: { receivedCount: { keeper: 1, sink: 1 }, acked: [], failed: ['a'] },
    stormless: { receivedCount: { keeper: 1, sink: 2 }, acked: ['a'], failed: [] },
  },
  {
    name: 'a spout without fail gets replay',
    components: [{ ...ONE, withoutFail: true }, bolt('sink', 'spout', [...FAILS_ONCE])],
    views: ['receivedCount', 'acked'],
    storm: { receivedCount: { sink: 1 }, acked: [] },
    stormless: { receivedCount: { sink: 2 }, acked: ['a'] },
  },
  {
    name: 'a cycle has a hop cap',
    components: [
      spout(tracked(1100)),
      bolt('loop', 'spout', [{ op: 'emit', countDown: true, unless: 0 }, ACK], {
        inputs: [from('spout'), from('loop')],
      }),
    ],
    conf: { 'topology.message.timeout.secs': 300 },
    views: ['acked', 'failed'],
    blames: 'hops',
    storm: { acked: ['1100'], failed: [] },
    stormless: { acked: [], failed: ['1100'] },
  },
  {
    name: 'a second grouping on one stream is refused instead of replacing the first',
    components: [ONE, sink('spout', { inputs: [from('spout', 'all'), from('spout', 'global')] })],
    blames: '"sink"',
    ...REFUSED_HERE,
  },
  {
    name: "grouping by another stream's field is refused",
    components: [
      spout([], { streams: [stream(), stream('other', 'key')] }),
      sink(from('spout', 'fields', { fields: ['key'] })),
    ],
    blames: '"key"',
    ...REFUSED_HERE,
  },
  {
    name: 'partialKey by an unknown field is refused',
    components: [spout([]), sink(from('spout', 'partialKey', { fields: ['nope'] }))],
    blames: '"nope"',
    ...REFUSED_HERE,
  },
  {
    name: 'a task count of zero is refused',
    components: [spout([]), sink(from('spout', 'all'), { tasks: 0 })],
    blames: '"sink"',
    ...REFUSED_HERE,
  },
  {
    name: 'a plain emit on a stream declared direct throws',
    components: [spout([{ values: ['a'] }], DIRECT), sink('spout')],
    views: ['receivedCount'],
    blames: 'emitDirect',
    storm: { threw: [], receivedCount: { sink: 1 } },
    stormless: { threw: ['spout emit ["a"]'], receivedCount: {} },
  },
  {
    name: 'too many values throw even with no subscriber',
    components: [spout([{ values: ['a', 'b'] }])],
    blames: 'value',
    storm: { threw: [] },
    stormless: { threw: ['spout emit ["a","b"]'] },
  },
  {
    name: 'emitDirect to a task that does not subscribe throws instead of dropping the tuple',
    components: [
      spout([{ values: ['a'], to: ['other', 0] }], DIRECT),
      sink(from('spout', 'direct')),
      bolt('other', 'sink', [ACK]),
    ],
    blames: 'task',
    storm: { threw: [] },
    stormless: { threw: ['spout emit ["a"]'] },
  },
  {
    name: 'a second ack does not spoil the tree',
    conf: SHORT_TIMEOUT,
    components: [
      ONE,
      bolt('middle', 'spout', [EMIT, ACK, ACK]),
      bolt('sink', 'middle', [{ op: 'sleep', ms: 1000 }, ACK]),
    ],
    storm: { acked: [], failed: ['a'] },
    stormless: { acked: ['a'], failed: [] },
  },
  {
    name: 'anchoring to an acked tuple throws instead of losing the failure',
    components: [
      ONE,
      bolt('middle', 'spout', [ACK, EMIT]),
      bolt('sink', 'middle', [{ op: 'sleep', ms: 1000 }, FAIL]),
    ],
    views: ['receivedCount', 'acked', 'failed'],
    blames: 'acked',
    storm: { threw: [], receivedCount: { middle: 1, sink: 1 } },
    stormless: { threw: ['middle emit ["a"]'], receivedCount: { middle: 1 } },
  },
  {
    name: 'a forbidden topology.classpath.beginning is refused instead of ignored',
    conf: { 'topology.classpath.beginning': 'first' },
    components: [ONE, sink('spout')],
    blames: 'storm.topology.classpath.beginning.enabled',
    ...REFUSED_HERE,
  },
];
