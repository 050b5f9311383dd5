import type { Scenario, Step } from '../scenario.js';
import {
  ACK,
  basic,
  bolt,
  EMIT,
  FAIL,
  failing,
  from,
  HOLD,
  SHORT_TIMEOUT,
  sink,
  spout,
  tracked,
  upTo,
} from './parts.js';

const AB = spout(tracked('a', 'b'));
const NO_ACKERS = { 'topology.acker.executors': 0 };
const MERGE: Step[] = [
  HOLD,
  { op: 'emit', anchor: 'held', values: ['both'], when: 'b' },
  { op: 'ackHeld', when: 'b' },
];

export const acking: Scenario[] = [
  {
    name: 'a tree is acked only after its last tuple',
    components: [
      spout(tracked('a')),
      bolt('middle', 'spout', [EMIT, ACK]),
      bolt('sink', 'middle', [{ op: 'sleep', ms: 500 }, { op: 'mark' }, ACK]),
    ],
    views: ['timeline'],
  },
  { name: 'fail fails its own root and no other', components: [AB, failing('a', 'spout')] },
  {
    name: 'a failure three hops down reaches the spout',
    components: [
      AB,
      bolt('first', 'spout', [EMIT, ACK]),
      basic('second', 'first', [EMIT]),
      failing('b', 'second'),
    ],
  },
  {
    name: 'an unanchored child cannot fail a tree',
    components: [AB, bolt('middle', 'spout', [{ op: 'emit', anchor: 'none' }, ACK]), failing('a', 'middle')],
  },
  {
    name: 'a child of two anchors acks both trees',
    components: [{ ...AB, perCall: 2 }, bolt('merge', 'spout', MERGE), sink('merge')],
  },
  {
    name: 'a child of two anchors fails both trees and no other',
    components: [
      spout(tracked('a', 'b', 'c'), { perCall: 3 }),
      bolt('merge', 'spout', [...MERGE, { op: 'ack', when: 'c' }]),
      failing('both', 'merge'),
    ],
  },
  {
    name: 'a repeated anchor is harmless',
    components: [AB, bolt('middle', 'spout', [{ op: 'emit', anchor: 'twice' }, ACK]), failing('a', 'middle')],
  },
  {
    name: 'one failed child among many fails the root, and its siblings still run',
    components: [
      spout(tracked('a')),
      basic(
        'split',
        'spout',
        ['x', 'y', 'z'].map((value) => ({ op: 'emit', values: [value] })),
      ),
      failing('x', 'split'),
    ],
  },
  {
    name: 'a root is failed once however many of its tuples fail',
    components: [AB, bolt('sink', from('spout', 'all'), [FAIL], { hint: 3 })],
  },
  {
    name: 'what was emitted before a fail still runs',
    components: [AB, bolt('middle', 'spout', [EMIT, FAIL]), sink('middle')],
  },
  { name: 'ack after fail changes nothing', components: [AB, bolt('sink', 'spout', [FAIL, ACK])] },
  {
    name: 'fail after ack counts while the tree is open',
    components: [
      spout(tracked('a')),
      bolt('middle', 'spout', [EMIT, ACK, FAIL]),
      bolt('sink', 'middle', [{ op: 'sleep', ms: 1000 }, ACK]),
    ],
  },
  {
    name: 'a repeated message id makes a tree each time',
    components: [
      spout(['a', 'b', 'c'].map((value) => ({ values: [value], id: 'same' }))),
      failing('b', 'spout'),
    ],
  },
  {
    name: 'ack and fail go to the task that emitted',
    components: [{ ...AB, hint: 2 }, failing('b', 'spout')],
    views: ['settledAt'],
  },
  ...(['throwFailed', 'throwReported'] as const).map((op): Scenario => ({
    name: `a basic bolt's ${op} fails the input, and earlier emits stand`,
    components: [AB, basic('middle', 'spout', [EMIT, { op, when: 'a' }]), sink('middle')],
  })),
  {
    name: 'reportError fails nothing',
    components: [AB, bolt('sink', 'spout', [{ op: 'reportError' }, ACK])],
  },
  {
    name: 'a tuple that is never acked times out, alone',
    conf: SHORT_TIMEOUT,
    components: [AB, bolt('sink', 'spout', [{ op: 'ack', when: 'b' }])],
  },
  {
    name: 'a bolt slower than the timeout fails its tuple',
    conf: { 'topology.message.timeout.secs': 3 },
    components: [spout(tracked('a')), bolt('sink', 'spout', [{ op: 'sleep', ms: 10_000 }, ACK])],
    views: ['acked', 'failed'],
  },
  {
    name: 'a tuple with no message id is neither acked nor failed',
    components: [
      spout([{ values: ['a'] }, { values: ['b'] }]),
      basic('middle', 'spout', [EMIT]),
      failing('a', 'middle'),
    ],
  },
  {
    name: 'with no ackers, a failed tuple is acked',
    conf: NO_ACKERS,
    components: [AB, failing('a', 'spout')],
  },
  {
    name: 'a tuple with no subscriber is acked',
    components: [AB],
    views: ['returned', 'acked', 'failed'],
  },
  {
    name: 'max spout pending bounds each task',
    conf: { 'topology.max.spout.pending': 3 },
    components: [
      spout(tracked(...upTo(7)), { hint: 2 }),
      bolt('sink', 'spout', [{ op: 'sleep', ms: 400 }, ACK]),
    ],
    views: ['mostPending', 'acked'],
  },
  {
    name: "a spout's own max pending wins, and one nextTuple may overshoot it",
    conf: { 'topology.max.spout.pending': 100 },
    components: [
      spout(tracked(...upTo(6)), { perCall: 3, conf: { 'topology.max.spout.pending': 1 } }),
      bolt('sink', 'spout', [{ op: 'sleep', ms: 200 }, ACK]),
    ],
    views: ['mostPending', 'acked'],
  },
  {
    name: 'resetTimeout keeps a tree alive past the timeout',
    conf: SHORT_TIMEOUT,
    components: [
      spout(tracked(12)),
      bolt(
        'loop',
        'spout',
        [{ op: 'sleep', ms: 1000 }, { op: 'resetTimeout' }, { op: 'emit', countDown: true, unless: 0 }, ACK],
        {
          inputs: [from('spout'), from('loop')],
        },
      ),
    ],
    views: ['receivedCount', 'acked', 'failed'],
  },
];
