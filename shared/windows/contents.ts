// All of one task's windows, for the length of a step. Stored names begin with a letter for their kind:
// s, a key's series; t, a tuple; v, a pane's aggregate; q, a tuple that waits to be counted.
import type { Row, Tuple } from '../model/tuple.js';
import { CountSeries } from './count-series.js';
import { CountedPanes } from './counted-panes.js';
import { AT_FLUSH, type Entry, type Series, type Store } from './series.js';
import { SessionSeries } from './session-series.js';
import type { WindowSpec } from './spec.js';
import { TimeSeries } from './time-series.js';
import { keyOfText, keyTextOf } from './window-keys.js';

/** Names that are due together are taken in order, which padding makes the order of arrival. */
const ARRIVAL_DIGITS = 11;

export class Contents {
  /** Series that wait for a retry, and meanwhile are not due. */
  readonly parked = new Set<string>();
  /** In event time a tuple is counted only when all before it have come. */
  readonly queuesFirst: boolean;
  readonly #spec: WindowSpec;
  readonly #store: Store;
  readonly #loaded = new Map<string, Series>();

  constructor(spec: WindowSpec, store: Store) {
    const shape = spec.shape!;
    this.#spec = spec;
    this.#store = store;
    this.queuesFirst =
      spec.timestamp !== undefined &&
      'length' in shape &&
      ('count' in shape.length || 'count' in shape.slide);
  }

  nameFor(tuple: Tuple): string {
    return `s${keyTextOf(this.#spec.keyFields, tuple)}`;
  }

  keyOf(name: string): Row {
    return keyOfText(this.#spec.keyFields, name.slice(1));
  }

  add(name: string, arrival: number, atMs: number, tuple: Tuple): void {
    if (!this.queuesFirst) return this.series(name).add(arrival, atMs, tuple);
    const waiting = `q${arrival.toString(36).padStart(ARRIVAL_DIGITS, '0')}`;
    this.#store.put(waiting, [name, arrival, atMs, tuple]);
    this.#store.setDue(waiting, atMs);
  }

  /** A window that slides by tuples lets go of old ones only when a new one comes. */
  freesRoom(tuple: Tuple, atMs: number): boolean {
    const shape = this.#spec.shape!;
    if (!('length' in shape && 'ms' in shape.length && 'count' in shape.slide)) return false;
    return (this.series(this.nameFor(tuple)) as CountSeries).isPushedOnBy(atMs);
  }

  /** Of all the series among these stored names. */
  expiredBytesOf(names: Iterable<string>): number {
    let sizeBytes = 0;
    for (const name of names) if (name.startsWith('s')) sizeBytes += this.#load(name).expiredBytes();
    return sizeBytes;
  }

  isWaitingTuple(name: string): boolean {
    return name.startsWith('q');
  }

  /** Moves a waiting tuple to its series, and returns the name of that. */
  release(waiting: string): string {
    const [name, ...entry] = this.#store.get(waiting) as [string, ...Entry];
    this.#store.delete(waiting);
    this.#store.setDue(waiting, undefined);
    this.series(name).add(...entry);
    return name;
  }

  /** It will be written back by `save`. */
  series(name: string): Series {
    let series = this.#loaded.get(name);
    if (!series) this.#loaded.set(name, (series = this.#load(name)));
    return series;
  }

  save(): void {
    for (const [name, series] of this.#loaded) {
      series.save();
      this.#store.setDue(name, this.parked.has(name) ? AT_FLUSH : series.dueMs());
    }
    this.forget();
  }

  /** Drops what has not been saved. */
  forget(): void {
    this.#loaded.clear();
  }

  #load(name: string): Series {
    const spec = this.#spec;
    const shape = spec.shape!;
    if ('gapMs' in shape) return new SessionSeries(spec, this.#store, name, shape.gapMs);
    const { length, slide } = shape;
    if ('ms' in length && 'ms' in slide) return new TimeSeries(spec, this.#store, name, length.ms, slide.ms);
    const tumbles = 'count' in length && 'count' in slide && length.count === slide.count;
    // In event time a tuple reaches its series while windows fire, where a failing `add` has no tuple to fail.
    return tumbles && spec.aggregator && !this.queuesFirst
      ? new CountedPanes(spec, this.#store, name, length.count)
      : new CountSeries(spec, this.#store, name, length, slide);
  }
}
