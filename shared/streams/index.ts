export { StreamBuilder } from './builder.js';
export type { Aggregate, Aggregators } from './rows/aggregators.js';
export type { Processor, Scope } from './bolts/process-bolt.js';
export type { TimeOptions } from './rows/time.js';
export type { JoinOptions, KeyedStream, Placement, Stream, Table, Window, WindowedStream } from './types.js';
