// Windows by time are made of panes: tuples that share all their windows. A tuple goes into one pane,
// however many windows will show it, and an aggregate keeps one value for each pane.
import type { Tuple } from '../model/tuple.js';
import { packNumbers, returned, tuplesOf, unpackNumbers } from './series.js';
import type { DueWindow, Entry, Series, Store } from './series.js';
import type { WindowSpec } from './spec.js';

export interface Pane {
  /** The ends of its first and last window or, in a session or a count, the times of its first and last tuple. */
  firstMs: number;
  lastMs: number;
  /** The arrival that opened it. */
  readonly id: number;
  count: number;
  /** The aggregate, while it is newer than the stored one. */
  unsaved?: unknown;
}

const NUMBERS_PER_PANE = 4;

export abstract class PanedSeries implements Series {
  protected firedEndMs: number;
  protected readonly spec: WindowSpec;
  readonly #store: Store;
  readonly #name: string;
  /** In order of time. Those before `#head` have gone: removing each as it goes would be quadratic. */
  readonly #panes: Pane[] = [];
  #head = 0;

  constructor(spec: WindowSpec, store: Store, name: string) {
    this.spec = spec;
    this.#store = store;
    this.#name = name;
    const numbers = unpackNumbers(store.get(name));
    this.firedEndMs = numbers[0] ?? -Infinity;
    for (let at = 1; at < numbers.length; at += NUMBERS_PER_PANE) {
      this.#panes.push({
        firstMs: numbers[at]!,
        lastMs: numbers[at + 1]!,
        id: numbers[at + 2]!,
        count: numbers[at + 3]!,
        unsaved: undefined,
      });
    }
  }

  abstract dueMs(): number | undefined;
  abstract next(): DueWindow;
  /** Undefined if no window holds this time. */
  protected abstract paneFor(arrival: number, atMs: number): Pane | undefined;

  add(arrival: number, atMs: number, tuple: Tuple): void {
    const pane = this.paneFor(arrival, atMs);
    if (!pane) return;
    const { aggregator } = this.spec;
    if (aggregator) {
      const value =
        pane.count === 0
          ? aggregator.init()
          : pane.unsaved !== undefined
            ? pane.unsaved
            : this.#storedValue(pane);
      pane.unsaved = returned('add', aggregator.add(value, tuple));
    } else this.#store.put(entryName(pane, pane.count), [arrival, atMs, tuple] satisfies Entry);
    pane.count++;
  }

  save(): void {
    if (this.paneCount === 0) return this.#store.delete(this.#name);
    const numbers = [this.firedEndMs];
    for (const pane of this.#slice(0, this.paneCount)) {
      numbers.push(pane.firstMs, pane.lastMs, pane.id, pane.count);
      if (pane.unsaved !== undefined) this.#store.put(valueName(pane), pane.unsaved);
      pane.unsaved = undefined;
    }
    this.#store.put(this.#name, packNumbers(numbers));
  }

  expiredBytes(): number {
    return 0;
  }

  protected get paneCount(): number {
    return this.#panes.length - this.#head;
  }

  protected paneAt(at: number): Pane | undefined {
    return at < 0 ? undefined : this.#panes[this.#head + at];
  }

  /** Of the tuples in the first `count` panes. */
  protected bytesOfFirst(count: number): number {
    let sizeBytes = 0;
    for (const pane of this.spec.aggregator ? [] : this.#slice(0, count))
      for (let at = 0; at < pane.count; at++) sizeBytes += this.#store.sizeOf(entryName(pane, at));
    return sizeBytes;
  }

  /** How many panes pass a test that, along the panes, never turns true again. */
  protected countWhile(test: (pane: Pane) => boolean): number {
    let low = 0;
    for (let high = this.paneCount; low < high;) {
      const middle = (low + high) >>> 1;
      if (test(this.paneAt(middle)!)) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  protected open(at: number, id: number, firstMs: number, lastMs: number): Pane {
    const pane = { firstMs, lastMs, id, count: 0, unsaved: undefined };
    this.#panes.splice(this.#head + at, 0, pane);
    return pane;
  }

  /** The window of the panes `from` up to `to`. Those from `freshFrom` are new, and `spent` go with it. */
  protected firing(
    startMs: number,
    endMs: number,
    { from, freshFrom, to, spent }: Record<'from' | 'freshFrom' | 'to' | 'spent', number>,
  ): DueWindow {
    const { aggregator } = this.spec;
    const all = (): Tuple[] => this.#tuples(from, to);
    const values = (): unknown[] => this.#slice(from, to).map((pane) => this.#storedValue(pane));
    return {
      id: String(this.paneAt(to - 1)?.id),
      startMs,
      endMs,
      empty: from >= to,
      all,
      fresh: () => this.#tuples(freshFrom, to),
      expired: () => this.#tuples(0, from),
      value: () => values().reduce((earlier, later) => returned('merge', aggregator!.merge!(earlier, later))),
      remains: () => (aggregator ? { values: values() } : { tuples: all().map(({ record }) => record) }),
      finish: () => {
        this.firedEndMs = endMs;
        for (const pane of this.#slice(0, spent)) this.#discard(pane);
        this.#head += spent;
      },
    };
  }

  #slice(from: number, to: number): Pane[] {
    return this.#panes.slice(this.#head + from, this.#head + to);
  }

  #storedValue(pane: Pane): unknown {
    return this.#store.get(valueName(pane));
  }

  #tuples(from: number, to: number): Tuple[] {
    // An aggregate's panes count their tuples and keep none.
    if (this.spec.aggregator) return [];
    const entries: Entry[] = [];
    for (const pane of this.#slice(from, to))
      for (let at = 0; at < pane.count; at++) entries.push(this.#store.get(entryName(pane, at)) as Entry);
    return tuplesOf(entries);
  }

  #discard(pane: Pane): void {
    if (this.spec.aggregator) return this.#store.delete(valueName(pane));
    for (let at = 0; at < pane.count; at++) this.#store.delete(entryName(pane, at));
  }
}

function valueName({ id }: Pane): string {
  return `v${id}`;
}

function entryName({ id }: Pane, at: number): string {
  return `t${id}.${at}`;
}
