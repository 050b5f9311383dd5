import type { Departure, Step } from '../scenario.js';
import {
  ACK,
  basic,
  bolt,
  EMIT,
  FAIL,
  from,
  HOLD,
  SHORT_TIMEOUT,
  sink,
  spout,
  stream,
  tracked,
  upTo,
} from './parts.js';

const ONE = spout(tracked('a'));
const DIRECT = { streams: [{ ...stream(), direct: true }] };
const FAILS_ONCE = [
  { op: 'fail', nth: 1 },
  { op: 'ack', nth: 2 },
] as const;
const KEEP_ALIVE = upTo(13).flatMap((): Step[] => [{ op: 'sleep', ms: 1000 }, { op: 'resetTimeout' }]);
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
    views: ['inOrder'],
    storm: { inOrder: { withinStreams: true, acrossStreams: true } },
    stormless: { inOrder: { withinStreams: true, acrossStreams: false } },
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
    blames: 'after more than 1000 hops',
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
    name: "resetTimeout does not lengthen a step, and a call after the step's end is an error",
    conf: SHORT_TIMEOUT,
    components: [ONE, bolt('sink', 'spout', [...KEEP_ALIVE, ACK])],
    blames: 'called ack after its step',
    storm: { acked: ['a'], failed: [] },
    stormless: { acked: [], failed: ['a'] },
  },
  {
    name: 'with no ackers, ack follows nextTuple instead of running inside emit',
    conf: { 'topology.acker.executors': 0 },
    components: [ONE, sink('spout')],
    views: ['spoutTimeline'],
    storm: { spoutTimeline: ['acked a', 'emitted a'] },
    stormless: { spoutTimeline: ['emitted a', 'acked a'] },
  },
  {
    name: 'a spout is opened for every run',
    components: [ONE],
    lingerMs: 5000,
    views: ['reopened'],
    storm: { reopened: { spout: false } },
    stormless: { reopened: { spout: true } },
  },
  {
    name: 'too many values throw even with no subscriber',
    components: [spout([{ values: ['a', 'b'] }])],
    blames: 'was given 2 values',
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
    blames: 'no subscriber with the task id',
    storm: { threw: [] },
    stormless: { threw: ['spout emit ["a"]'] },
  },
  {
    name: 'a second ack is reported, and does not spoil the tree',
    blames: 'acked a tuple twice',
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
    name: "anchoring to an acked tuple is reported, and the child's failure is not lost",
    components: [
      ONE,
      bolt('middle', 'spout', [ACK, EMIT]),
      bolt('sink', 'middle', [{ op: 'sleep', ms: 1000 }, FAIL]),
    ],
    blames: 'anchored to a tuple that it had acked',
    storm: { acked: ['a'], failed: [] },
    stormless: { acked: [], failed: ['a'] },
  },
  {
    name: 'a max spout pending of zero sets no limit instead of being refused',
    conf: { 'topology.max.spout.pending': 0 },
    components: [ONE, sink('spout')],
    views: ['acked'],
    storm: { refused: true },
    stormless: { refused: false, workerDied: false, threw: [], acked: ['a'] },
  },
  {
    name: 'a forbidden topology.classpath.beginning is refused instead of ignored',
    conf: { 'topology.classpath.beginning': 'first' },
    components: [ONE, sink('spout')],
    blames: 'storm.topology.classpath.beginning.enabled',
    ...REFUSED_HERE,
  },
];
