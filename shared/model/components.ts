// An optional hook has no body here on purpose: whether a component has it decides how it is run.
// A hook's result is awaited if it is a promise and otherwise ignored, so its type is `unknown`.
import type {
  BasicOutputCollector,
  OutputCollector,
  OutputFieldsDeclarer,
  SpoutOutputCollector,
} from './collectors.js';
import type { Config, TopologyContext } from './context.js';
import type { ResourceDeclarer } from './resource.js';
import type { KeyValueState } from './state.js';
import type { Row, Tuple } from './tuple.js';

/** A registered symbol, because a bundled topology brings its own copy of these classes. */
export const KIND: unique symbol = Symbol.for('stormless.kind');

export type BoltKind = 'rich' | 'basic' | 'windowed';
export type ComponentKind = 'spout' | BoltKind;

export function kindOf(instance: unknown): ComponentKind | undefined {
  return (instance as { [KIND]?: ComponentKind } | null | undefined)?.[KIND];
}

declare const INPUT: unique symbol;
declare const OUTPUT: unique symbol;

/** Carries a type parameter from a class to the builder. The property never exists. */
export interface Emits<O> {
  readonly [OUTPUT]?: [O];
}

/** As `Emits`, for what a bolt reads. */
export interface Reads<I> {
  readonly [INPUT]?: [I];
}

export abstract class Component<O = Row> implements Emits<O> {
  declare readonly [OUTPUT]?: [O];

  abstract get [KIND](): ComponentKind;

  /** A component that emits nothing can leave this out. */
  declareOutputFields?(declarer: OutputFieldsDeclarer<O>): void;
  /** Names the tables, queues, buckets, functions and secrets that its own code uses. */
  declareResources?(declarer: ResourceDeclarer): void;
  /** Beats the topology's configuration, and yields to what is set where the component is wired. */
  getComponentConfiguration?(): Config | null | undefined;
  /**
   * Makes the component stateful. Called after `open` or `prepare`, and before any tuple.
   * Declare the parameter as a `State` to have lists, maps and sets too.
   */
  initState?(state: KeyValueState): unknown;
}

/**
 * A source of tuples. No two of its methods run at once, even when they are async.
 * The constructor also runs when the topology is checked, so make clients in `open`.
 */
export abstract class Spout<O = Row> extends Component<O> {
  get [KIND](): 'spout' {
    return 'spout';
  }

  /** Called before the spout is asked for tuples. Keep the collector: `nextTuple` emits through it. */
  open?(conf: Config, context: TopologyContext, collector: SpoutOutputCollector<O>): unknown;
  activate?(): unknown;
  /** Emits what is ready. Emitting nothing says that the source is dry for now. */
  abstract nextTuple(): unknown;
  /** Called when the tuple with this message id, and all that stems from it, has been processed. */
  ack?(messageId: unknown): unknown;
  /** Without this method, a failed tuple is replayed for you, and dead-lettered if it keeps failing. */
  fail?(messageId: unknown, reason: string): unknown;
  deactivate?(): unknown;
  close?(): unknown;
}

export abstract class Bolt<I = Row, O = Row> extends Component<O> implements Reads<I> {
  declare readonly [INPUT]?: [I];

  abstract override get [KIND](): BoltKind;

  /** Lambda gives no notice before it discards an instance, so nothing may depend on this call. */
  cleanup?(): unknown;
}

/**
 * A bolt that anchors, acks and fails for itself. An exception fails the tuple being executed.
 * Instance fields are a cache that may vanish between tuples; what must last goes in `initState`'s state.
 */
export abstract class RichBolt<I = Row, O = Row> extends Bolt<I, O> {
  get [KIND](): 'rich' {
    return 'rich';
  }

  /** Called on each new instance, before its first tuple. Keep the collector, and make clients here. */
  prepare?(conf: Config, context: TopologyContext, collector: OutputCollector<O>): unknown;
  abstract execute(input: Tuple<I>): unknown;
  /** Without this method, ticks go to `execute`. */
  onTick?(collector: OutputCollector<O>): unknown;
  /** Called when a timer from `context.timers` is due. Needs `initState`. */
  onTimer?(key: unknown, collector: OutputCollector<O>): unknown;
  /** Called when the watermark passes `atMs`, the time of a timer from `context.eventTimers`. Needs `eventTime`. */
  onEventTimer?(key: unknown, collector: OutputCollector<O>, atMs: number): unknown;
}

/**
 * A bolt whose emits are anchored to its input, which is acked when `execute` returns and failed if it throws.
 * Instance fields are a cache that may vanish between tuples; what must last goes in `initState`'s state.
 */
export abstract class BasicBolt<I = Row, O = Row> extends Bolt<I, O> {
  get [KIND](): 'basic' {
    return 'basic';
  }

  /** Called on each new instance, before its first tuple. Make clients here. */
  prepare?(conf: Config, context: TopologyContext): unknown;
  abstract execute(input: Tuple<I>, collector: BasicOutputCollector<O>): unknown;
  /** Without this method, ticks go to `execute`. */
  onTick?(collector: BasicOutputCollector<O>): unknown;
  /** Called when a timer from `context.timers` is due. Needs `initState`. */
  onTimer?(key: unknown, collector: BasicOutputCollector<O>): unknown;
  /** Called when the watermark passes `atMs`, the time of a timer from `context.eventTimers`. Needs `eventTime`. */
  onEventTimer?(key: unknown, collector: BasicOutputCollector<O>, atMs: number): unknown;
}
