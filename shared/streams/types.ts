// The surface of `stormless/streams`. A step with an id is a component, and that id names its queues and its state.
// A step with none runs inside the component before it.
import type { Duration } from '../base/sizes.js';
import type { BasicBolt, RichBolt } from '../model/components.js';
import type { Config } from '../model/context.js';
import type { ClassOrFactory } from '../model/instances.js';
import type { Processor } from './bolts/process-bolt.js';
import type { Aggregates, Aggregators, Field, Results } from './rows/aggregators.js';
import type { TimeOptions } from './rows/time.js';

type Flat<T> = { [F in keyof T]: T[F] } & {};
type Awaitable<T> = T | Promise<T>;
type HandWritten<I, O> = ClassOrFactory<BasicBolt<I, O> | RichBolt<I, O>>;
type Sink<R> = ClassOrFactory<BasicBolt<R> | RichBolt<R> | BasicBolt<R, never> | RichBolt<R, never>>;

/** The options of every step that has an id. */
export interface Placement {
  /** 1 by default. Any deployment may change it, and the state moves. */
  readonly tasks?: number;
  /** For this component alone, such as `{ 'stormless.memory.mb': 2048 }`. */
  readonly conf?: Config;
}

/** For a step that calls another system. */
export interface Pace extends Placement {
  /** How many async calls each task may have open. 1 by default. */
  readonly concurrency?: number;
  /** The most rows that all the tasks together begin in a second. */
  readonly perSecond?: number;
}

/** Rows of type `R`. A step with an id is a component, and one without runs inside the component before it. */
export interface Stream<R> {
  map<O extends object>(fn: (row: R) => Awaitable<O>): Stream<O>;
  flatMap<O extends object>(fn: (row: R) => Awaitable<Iterable<O>>): Stream<O>;
  filter<O extends R>(fn: (row: R) => row is O): Stream<O>;
  filter(fn: (row: R) => Awaitable<boolean>): Stream<R>;
  /** Looks at each row. It may see one again after a retry. */
  peek(fn: (row: R) => Awaitable<void>): Stream<R>;
  /** Adds the rows of other streams, in no particular order. */
  merge<Others extends R[]>(...others: { [At in keyof Others]: Stream<Others[At]> }): Stream<R>;
  /** The unnamed steps that follow run in a component of their own. It is for slow work. */
  repartition(id: string, options?: Pace): Stream<R>;
  /** Adds the field `as`. `load` is called once for all the keys of a batch that are not cached. */
  lookup<K, V, F extends string>(
    id: string,
    options: Placement & { key(row: R): K; load(keys: K[]): Awaitable<Map<K, V>>; as: F; cacheSecs?: number },
  ): Stream<Flat<R & Record<F, V | undefined>>>;
  /** Gives each row its event time, which stays with it whatever later steps make of the field. */
  withTime(field: Field<R>, options?: TimeOptions): Stream<R>;
  /** With no field, all rows have one key. */
  keyBy<K extends Field<R> = never>(...fields: K[]): KeyedStream<R, Pick<R, K>>;
  /** Runs a bolt of your own, and goes on with its default stream. */
  through<O extends object>(id: string, bolt: HandWritten<R, O>, options?: Pace): Stream<O>;
  /** Ends in a sink, or in any other bolt. */
  to(id: string, sink: Sink<R>, options?: Pace): void;
  /** Calls `fn` at least once for each row. */
  forEach(id: string, fn: (row: R) => Awaitable<unknown>, options?: Pace): void;
}

/** Rows grouped by a key. Each step counts a row exactly once, and but for `through` can change its task count. */
export interface KeyedStream<R, Key> {
  /** Keeps running results for each key, as in `(of) => ({ rows: of.count() })`. */
  aggregate<A extends Aggregates<R>>(
    id: string,
    pick: (of: Aggregators<R>) => A,
    options?: Placement,
  ): Table<Flat<Key & Results<A>>>;
  /** Divides each key's rows by time, for the `aggregate` that follows. */
  window(window: Window): WindowedStream<R, Key>;
  /** Passes the first row of each key, from any source, and drops the others for this long. */
  distinct(id: string, options: Placement & { within: Duration }): Stream<R>;
  /** Pairs the rows whose keys are equal. With no interval, rows are kept for `keep`, or for good. */
  join<S, OtherKey>(
    id: string,
    other: KeyedStream<S, OtherKey>,
    options?: JoinOptions,
  ): Stream<{ left: R; right: S }>;
  /** As `join`, and a left row that has found no match by the end of its interval comes alone. */
  leftJoin<S, OtherKey>(
    id: string,
    other: KeyedStream<S, OtherKey>,
    options: JoinOptions,
  ): Stream<{ left: R; right: S | undefined }>;
  /** Runs logic of your own, with a value and timers for each key. */
  process<State, O extends object>(
    id: string,
    processor: Processor<R, Key, State, O>,
    options?: Placement,
  ): Stream<O>;
  /** Runs a bolt of your own, whose tasks each get all the rows of their keys. With state, it cannot be rescaled. */
  through<O extends object>(id: string, bolt: HandWritten<R, O>, options?: Pace): Stream<O>;
}

/** Which rows of a key match. `before` and `after` need event time on both streams. */
export interface JoinOptions extends Placement {
  /** A right row matches if its time is at most this much earlier than the left's. */
  readonly before?: Duration;
  /** It matches if its time is at most this much later. */
  readonly after?: Duration;
  /** In place of those two: rows match if they are at most this far apart. */
  readonly keep?: Duration;
}

/** A window has its start in it, and not its end. */
export type Window = (
  | { readonly tumbling: Duration }
  | { readonly sliding: Duration; readonly every: Duration }
  | { readonly session: Duration }
  | { readonly calendar: 'day' | 'week' | 'month'; readonly timeZone: string }
) & {
  /** For this long after its end, a late row corrects the window's result. */
  readonly allowedLateness?: Duration;
  /** An open window that has changed also gives a result, at most this often. */
  readonly earlyEvery?: Duration;
};

/** Rows grouped by a key and a window. */
export interface WindowedStream<R, Key> {
  /** `start` and `end` are epoch milliseconds. `late` gets the rows that would otherwise be dead-lettered as late. */
  aggregate<A extends Aggregates<R>>(
    id: string,
    pick: (of: Aggregators<R>) => A,
    options?: Placement & { late?(rows: Stream<R>): void },
  ): Table<Flat<Key & { start: number; end: number } & Results<A>>>;
}

/**
 * Results that replace the earlier ones of their key. Retries may reorder them, and the highest `revision` is the newest.
 * An aggregate below counts only that one, and a sink that keeps a row for each key is told the key and the revision.
 */
export interface Table<R> extends Pick<Stream<R & { revision: number }>, 'to' | 'forEach' | 'keyBy'> {
  /** Changes each result. Keep the key's fields if a sink is to go by them. */
  map<O extends object>(fn: (row: R) => O): Table<O>;
  /** Every revision, as a row like any other. */
  toStream(): Stream<Flat<R & { revision: number }>>;
}
