import type { Component, Scenario } from '../scenario.js';
import { ACK, bolt, from, sink, spout, stream, tracked } from './parts.js';

const ONE = spout(tracked('a'));
const VALID = [ONE, sink('spout')];
const wrong = (name: string, blames: string, ...components: Component[]): Scenario => ({
  name,
  blames,
  components,
});

export const errors: Scenario[] = [
  wrong('two bolts with one id are refused', '"sink"', ...VALID, sink('spout')),
  wrong('a bolt and a spout with one id are refused', '"spout"', ONE, bolt('spout', 'spout', [ACK])),
  wrong('a hint of zero is refused', '"sink"', ONE, sink('spout', { hint: 0 })),
  wrong(
    'a repeated field is refused',
    '"twice"',
    spout([], { streams: [stream('default', 'twice', 'twice')] }),
  ),
  wrong(
    'a stream declared twice is refused',
    '"again"',
    spout([], { streams: [stream('again'), stream('again')] }),
  ),
  wrong('a null stream id is refused', 'null', spout([], { streams: [stream(null)] })),
  wrong('a component id starting with __ is refused', '"__mine"', ONE, bolt('__mine', 'spout', [ACK])),
  wrong('a stream id starting with __ is refused', '"__mine"', spout([], { streams: [stream('__mine')] })),
  wrong('an input from an unknown component is refused', '"spuot"', ONE, sink('spuot')),
  wrong(
    'an input from an unknown stream is refused',
    '"nope"',
    ONE,
    sink(from('spout', 'shuffle', { stream: 'nope' })),
  ),
  wrong(
    'grouping by an unknown field is refused',
    '"vaule"',
    ONE,
    sink(from('spout', 'fields', { fields: ['vaule'] })),
  ),
  wrong('a topology with no spout is refused', 'spout', sink('spout', { inputs: [] })),
  {
    name: 'a configuration that is not JSON is refused',
    opaqueConfKey: 'opaque',
    blames: 'opaque',
    components: VALID,
  },
  {
    name: 'a timeout that is not a number is refused',
    conf: { 'topology.message.timeout.secs': 'soon' },
    blames: 'topology.message.timeout.secs',
    components: VALID,
  },
  ...['', 'a/b', 'a.b', 'a:b', 'a\\b'].map((topologyName) => ({
    name: `the topology name '${topologyName}' is refused`,
    topologyName,
    blames: 'name',
    components: VALID,
  })),
  wrong(
    'an emit to an undeclared stream throws',
    '"nope"',
    spout([{ stream: 'nope', values: ['a'] }]),
    sink('spout'),
  ),
  wrong(
    'an emit of too many values throws',
    'was given 2 values',
    spout([{ values: ['a', 'b'] }]),
    sink('spout'),
  ),
  wrong(
    'a plain emit to a direct subscriber throws',
    'emitDirect',
    spout([{ values: ['a'] }], { streams: [{ ...stream(), direct: true }] }),
    sink(from('spout', 'direct')),
  ),
  wrong(
    'emitDirect to a task with another grouping throws',
    'direct',
    spout([{ values: ['a'], to: ['sink', 0] }]),
    sink('spout'),
  ),
  wrong(
    'emitDirect on a stream with no subscriber throws',
    'no subscriber',
    spout([{ values: ['a'], to: ['spout', 0] }]),
  ),
];
