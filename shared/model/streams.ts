// The types that turn a misspelt field or a mismatched wiring into a compile error. None exists at run time.
import type { Fields } from './fields.js';

declare const STREAMS: unique symbol;

/** The output type of a component with several streams: `Streams<{ default: Bill; late: Usage }>`. */
export interface Streams<M> {
  readonly [STREAMS]: M;
}

/** For a type parameter whose default is `never`. */
export type IfGiven<T, Then, Else> = [T] extends [never] ? Else : Then;

/** A row type that admits any field name, as `Row` does, leaves nothing to check. */
type IfUntyped<T, Then, Else> = [T] extends [never] ? Else : string extends keyof T ? Then : Else;

type RowsByStream<O> = [O] extends [never]
  ? Record<never, never>
  : IfUntyped<O, Record<string, O>, [O] extends [Streams<infer M>] ? M : { default: O }>;

/** The outputs `O` and the streams `M`, which is `unknown` if there are none. */
export type WithStreams<O, M> = unknown extends M ? O : IfUntyped<O, O, Streams<RowsByStream<O> & M>>;

export type StreamId<O> = keyof RowsByStream<O> & string;

/** The row type of stream `S` among the outputs `O`; `never` if there is no such stream. */
export type RowOf<O, S = 'default'> = S extends keyof RowsByStream<O> ? RowsByStream<O>[S] : never;

/** The fields that every member of a union has. */
export type FieldOf<T> = keyof T & string;
type FieldOfAny<T> = T extends unknown ? FieldOf<T> : never;

export type FieldList<K extends string = string> = readonly K[] | Fields<K>;

/** What `emit` takes: the stream's record or, on an untyped stream, any record or array. */
export type Payload<O, S> = IfUntyped<RowOf<O, S>, object, RowOf<O, S>>;

/** A row of the default stream. `O` is named too, so that a generic component can emit its own type parameter. */
export type DefaultPayload<O> = Payload<O, 'default'> | Readonly<O>;

type NoneOf<K, Complaint> = [K] extends [never] ? unknown : Complaint;

/** Holds when `K` names exactly the fields of `T`. Names that are computed at run time pass. */
export type NamesAllFields<K, T> = string extends K
  ? unknown
  : IfUntyped<
      T,
      unknown,
      NoneOf<Exclude<K, FieldOfAny<T>>, { unknownFields: Exclude<K, FieldOfAny<T>> }> &
        NoneOf<Exclude<FieldOfAny<T>, K>, { missingFields: Exclude<FieldOfAny<T>, K> }>
    >;

/** Holds when a stream of `T` can feed a bolt that reads `I`. */
export type Feeds<T, I> = [T] extends [never]
  ? { error: 'the source has no such stream' }
  : IfUntyped<T, unknown, IfUntyped<I, unknown, [T] extends [I] ? unknown : { streamHas: T; boltNeeds: I }>>;
