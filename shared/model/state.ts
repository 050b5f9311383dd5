/** A task's durable state. Keys and values are anything that a tuple can hold; `get` returns a copy. */
export interface KeyValueState<K = unknown, V = unknown> extends Iterable<[K, V]> {
  get(key: K): V | undefined;
  get(key: K, fallback: V): V;
  has(key: K): boolean;
  /** With `ttlSecs`, the key disappears that long after this call. */
  put(key: K, value: V, options?: { readonly ttlSecs?: number }): void;
  /** Returns the value that the key had. */
  delete(key: K): V | undefined;
}

export interface Expiry {
  readonly ttlSecs?: number;
}

// What a state's value type says of its collections. Where it says nothing, they hold `unknown`.
type ItemOf<V> = unknown extends V ? unknown : V extends readonly (infer T)[] ? T : never;
type MemberOf<V> = unknown extends V
  ? unknown
  : V extends ReadonlyMap<unknown, unknown>
    ? never
    : V extends ReadonlySet<infer T>
      ? T
      : never;
type MapKeyOf<V> = unknown extends V ? unknown : V extends ReadonlyMap<infer K, unknown> ? K : never;
type MapValueOf<V> = unknown extends V ? unknown : V extends ReadonlyMap<unknown, infer T> ? T : never;

/**
 * What `initState` gets. A key that holds an array, a Map or a Set can be changed item by item, and a step then writes
 * only those items. With `ttlSecs`, the whole collection disappears that long after each `push`, `put` or `add`.
 *
 * @example
 * initState(state: State<string, Click[]>) { state.list('ad-1').push(click); }
 */
export interface State<K = unknown, V = unknown> extends KeyValueState<K, V> {
  list<T extends ItemOf<V> = ItemOf<V>>(key: K, options?: Expiry): ListState<T>;
  map<MK extends MapKeyOf<V> = MapKeyOf<V>, MV extends MapValueOf<V> = MapValueOf<V>>(
    key: K,
    options?: Expiry,
  ): MapState<MK, MV>;
  set<T extends MemberOf<V> = MemberOf<V>>(key: K, options?: Expiry): SetState<T>;
}

/** A list under one key of a `State`. Its items come in the order in which they were pushed. */
export interface ListState<T = unknown> extends Iterable<T> {
  readonly size: number;
  push(item: T): void;
  clear(): void;
}

/** Keys are compared by content, and come in no particular order. */
export interface MapState<K = unknown, V = unknown> extends Iterable<[K, V]> {
  readonly size: number;
  get(key: K): V | undefined;
  get(key: K, fallback: V): V;
  has(key: K): boolean;
  put(key: K, value: V): void;
  /** Returns the value that the key had. */
  delete(key: K): V | undefined;
  clear(): void;
}

/** Members are compared by content, and come in no particular order. */
export interface SetState<T = unknown> extends Iterable<T> {
  readonly size: number;
  /** True if the member is new. */
  add(member: T): boolean;
  has(member: T): boolean;
  /** True if it was a member. */
  delete(member: T): boolean;
  clear(): void;
}

/** A stateful bolt's timers: one per key, committed with its state, delivered to `onTimer` or `onEventTimer`. */
export interface Timers {
  set(key: unknown, atMs: number): void;
  delete(key: unknown): void;
}
