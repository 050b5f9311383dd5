import type { Emits } from './components.js';
import type { Config, CustomStreamGrouping } from './context.js';
import type { EventTimeOptions, TimestampSource } from './event-time.js';
import type { ClassOrFactory } from './instances.js';
import type { Feeds, FieldList, FieldOf, RowOf, StreamId } from './streams.js';
import type { Row } from './tuple.js';

/** What `setSpout` and `setBolt` return. Unlike a component's id, it lets the compiler check the wiring. */
export interface ComponentHandle<O = Row> extends Emits<O> {
  readonly id: string;
}

type Source<P, S, I> = string | (ComponentHandle<P> & Feeds<RowOf<NoInfer<P>, NoInfer<S>>, I>);
type KeyFields<P, S> = FieldList<FieldOf<RowOf<NoInfer<P>, NoInfer<S>>>>;
type Custom = CustomStreamGrouping | ClassOrFactory<CustomStreamGrouping>;

interface Grouping<I, Self> {
  <P = Row>(source: Source<P, 'default', I>): Self;
  <P = Row, S extends StreamId<P> = StreamId<P>>(source: Source<P, S, I>, streamId: S): Self;
}

interface KeyedGrouping<I, Self> {
  <P = Row>(source: Source<P, 'default', I>, fields: KeyFields<P, 'default'>): Self;
  <P = Row, S extends StreamId<P> = StreamId<P>>(
    source: Source<P, S, I>,
    streamId: S,
    fields: KeyFields<P, S>,
  ): Self;
}

interface CustomGrouping<I, Self> {
  <P = Row>(source: Source<P, 'default', I>, grouping: Custom): Self;
  <P = Row, S extends StreamId<P> = StreamId<P>>(
    source: Source<P, S, I>,
    streamId: S,
    grouping: Custom,
  ): Self;
}

export interface ComponentDeclarer<O> extends ComponentHandle<O> {
  addConfiguration(key: string, value: unknown): this;
  addConfigurations(conf: Config): this;
  /** Beats the parallelism hint. */
  setNumTasks(tasks: number): this;
  setMaxTaskParallelism(tasks: number): this;
  setMaxSpoutPending(tuples: number): this;
  setDebug(debug: boolean): this;
  /** The function's memory is the sum of the two. */
  setMemoryLoad(onHeapMb: number, offHeapMb?: number): this;
}

/** What `setSpout` returns. Give it to a grouping as the source. */
export interface SpoutDeclarer<O = Row> extends ComponentDeclarer<O> {
  /** When to wake a dry spout: `rate(5 minutes)` or `cron(0 8 * * ? *)`. Every minute by default. */
  schedule(expression: string): this;
}

/** What `setBolt` returns. Subscribe the bolt to its inputs with a grouping, and set how it runs. */
export interface BoltDeclarer<I = Row, O = Row> extends ComponentDeclarer<O> {
  /** Deals tuples evenly over the tasks. */
  readonly shuffleGrouping: Grouping<I, this>;
  /** The same as `shuffleGrouping`, unless the bolt is fused, or stateful and inline: then fewer tasks get a batch. */
  readonly localOrShuffleGrouping: Grouping<I, this>;
  /** Any one task. */
  readonly noneGrouping: Grouping<I, this>;
  /** Every task gets a copy. */
  readonly allGrouping: Grouping<I, this>;
  /** Always the first task. */
  readonly globalGrouping: Grouping<I, this>;
  /** The task that the sender names in `emitDirect`. */
  readonly directGrouping: Grouping<I, this>;
  /** Tuples that are equal in these fields go to one task. */
  readonly fieldsGrouping: KeyedGrouping<I, this>;
  /** Tuples that are equal in these fields go to the less loaded of two tasks. */
  readonly partialKeyGrouping: KeyedGrouping<I, this>;
  /** Each sending task gets its own grouping: a new one from a class or factory, or a copy of an instance. */
  readonly customGrouping: CustomGrouping<I, this>;

  /** How many async `execute` calls a task may have open at once. Not for a stateful bolt. */
  setConcurrency(calls: number): this;
  /** How many tuples all of its tasks together may begin, evenly spaced. The rest wait, and none fails for that. */
  setRateLimit(limit: { readonly perSecond: number }): this;
  /** How long one invocation may take: at most a third of the message timeout, which is the default. */
  setTimeoutSecs(seconds: number): this;
  /**
   * Runs this bolt inside the function that feeds it, which saves a queue, a function and a hop. For a quick,
   * stateless bolt with one input, taken by `noneGrouping` or `localOrShuffleGrouping` from a spout or a stateless bolt.
   */
  fuse(): this;
  /**
   * Lets the spout's function run this bolt's steps while they are small and quick, which saves most of what a hop
   * costs. The bolt keeps its function and its queues for the rest. The bolts between it and the spout must be inline too.
   * A stateless task may then run in several functions at once, so it is no lock on what it writes to.
   */
  inline(): this;
  /** Drops a tuple whose id has changed this bolt's state: any replay, and a producer's repeat within the horizon, by default an hour. */
  exactlyOnce(options?: { readonly horizonSecs?: number }): this;
  /** Gives a stateful bolt a watermark and event timers: `context.watermark()` and `context.eventTimers`. */
  eventTime(timestamp: TimestampSource<I>, options?: EventTimeOptions): this;
  /**
   * Lets a deployment change this stateful bolt's task count, and move each key to its new task. `routeOf` gives the
   * values by which the tuples of a state or timer key are grouped. Without it, the keys are those values.
   */
  rescalable<K = readonly unknown[]>(options?: { readonly routeOf?: (key: K) => readonly unknown[] }): this;
  /** Brings every stored value to this version, once, before the bolt sees any. State that was never migrated has version 1. */
  migrateState<V = unknown, K = unknown>(migration: StateMigration<V, K>): this;
}

export interface StateMigration<V = unknown, K = unknown> {
  readonly version: number;
  /** Returns the new value. A list, map or set comes whole, as an array, a Map or a Set. */
  readonly migrate: (value: V, key: K, fromVersion: number) => unknown;
}
