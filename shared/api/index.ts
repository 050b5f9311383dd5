export { JoinBolt } from '../windows/join-bolt.js';
export type { Duration } from '../windows/sizes.js';
export type { TupleWindow } from '../windows/tuple-window.js';
export { WindowedBolt, type LateTuple } from '../windows/windowed-bolt.js';
export { registerClass } from '../wire/classes.js';
export { TopologyBuilder } from './builder.js';
export type {
  BasicOutputCollector,
  OutputCollector,
  OutputFieldsDeclarer,
  SpoutOutputCollector,
} from './collectors.js';
export { BasicBolt, RichBolt, Spout } from './components.js';
export type { Config, CustomStreamGrouping, TopologyContext } from './context.js';
export type { BoltDeclarer, ComponentHandle, SpoutDeclarer } from './declarers.js';
export { FailedError, PermanentError, TopologyError } from './errors.js';
export { Fields, Values } from './fields.js';
export { resource, type Resource } from './resource.js';
export type { KeyValueState } from './state.js';
export type { Streams } from './streams.js';
export type { StormTopology } from './topology.js';
export { isTick, type AnyTuple, type GlobalStreamId, type Row, type Tuple } from './tuple.js';
