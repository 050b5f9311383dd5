// Windows by time are made of panes: tuples that share all their windows. A tuple goes into one pane,
// however many windows will show it, and an aggregate keeps one value for each pane.
import type { Tuple } from '../model/tuple.js';
import { PagedList, type Directory, type PageCodec } from './paged-list.js';
import { countPassing } from './search.js';
import { packNumbers, returned, tuplesOf, unpackNumbers } from './series.js';
import type { DueWindow, Entry, SeriesContext, Store } from './series.js';
import type { WindowSpec } from './spec.js';

export interface Pane {
  /** The ends of its first and last window or, in a session or a count, the times of its first and last tuple. */
  firstMs: number;
  lastMs: number;
  /** The arrival that opened it. */
  readonly id: number;
  count: number;
  /** The aggregate, while it is newer than the stored one. */
  unsaved: unknown;
}

/** The panes from one place up to another, less those that were opened before `sinceArrival`. */
export interface PaneRange {
  readonly from: number;
  readonly to: number;
  readonly sinceArrival?: number;
}

const NUMBERS_PER_PANE = 4;

const PACKED: PageCodec<Pane> = {
  encode: (panes) => packNumbers(numbersOf(panes, [])),
  decode: (stored) => panesOf(unpackNumbers(stored), 0),
};

/**
 * One series' panes, in order of time. The recent ones are in the series' own record, which a step writes whole.
 * The retained ones before them are in pages.
 */
export class Panes {
  /** Windows that end by this time have had their turn to fire on time. */
  firedEndMs: number;
  readonly #aggregator: WindowSpec['aggregator'];
  readonly #store: Store;
  readonly #name: string;
  readonly #wasStored: boolean;
  readonly #paged: PagedList<Pane>;
  /** Those before `#head` have gone: removing each as it goes would be quadratic. */
  readonly #recent: Pane[];
  #head = 0;
  readonly #unsaved: Pane[] = [];

  constructor({ spec, store }: Pick<SeriesContext, 'spec' | 'store'>, name: string, pages?: Directory) {
    this.#aggregator = spec.aggregator;
    this.#store = store;
    this.#name = name;
    const numbers = unpackNumbers(store.get(name));
    this.#wasStored = numbers.length > 0;
    this.firedEndMs = numbers[0] ?? -Infinity;
    this.#recent = panesOf(numbers, 1);
    this.#paged = new PagedList(store, name, PACKED, pages);
  }

  get length(): number {
    return this.#paged.length + this.#recent.length - this.#head;
  }

  at(place: number): Pane | undefined {
    const paged = this.#paged;
    return place < paged.length ? paged.at(place) : this.#recent[this.#head + place - paged.length];
  }

  /** As `at`, for a pane that the caller will change. */
  edit(place: number): Pane {
    return place < this.#paged.length ? this.#paged.edit(place) : this.at(place)!;
  }

  /** How many panes pass a test that, along the panes, never turns true again. */
  countWhile(test: (pane: Pane) => boolean): number {
    const [recent, head] = [this.#recent, this.#head];
    const count = countPassing(recent.length - head, (place) => test(recent[head + place]!));
    return count > 0 ? this.#paged.length + count : this.#paged.countWhile(test);
  }

  open(place: number, id: number, firstMs: number, lastMs: number): Pane {
    const pane = { firstMs, lastMs, id, count: 0, unsaved: undefined };
    if (place < this.#paged.length) this.#paged.insert(place, pane);
    else this.#recent.splice(this.#head + place - this.#paged.length, 0, pane);
    return pane;
  }

  /** The pane is from `open` or `edit`. */
  fill(pane: Pane, arrival: number, atMs: number, tuple: Tuple): void {
    const aggregator = this.#aggregator;
    if (aggregator) {
      let value = pane.unsaved;
      if (value === undefined) {
        value = pane.count === 0 ? aggregator.init() : this.#store.get(valueName(pane));
        this.#unsaved.push(pane);
      }
      pane.unsaved = returned('add', aggregator.add(value, tuple));
    } else this.#store.put(entryName(pane, pane.count), [arrival, atMs, tuple] satisfies Entry);
    pane.count++;
  }

  /** What a window of these panes shows of them. */
  view(range: PaneRange): Pick<DueWindow, 'id' | 'empty' | 'all' | 'value' | 'remains'> {
    const { from, to } = range;
    const aggregator = this.#aggregator;
    const all = (): Tuple[] => tuplesOf(this.entries(range));
    const values = (): unknown[] => this.#slice(range).map((pane) => this.#store.get(valueName(pane)));
    return {
      id: String(this.at(to - 1)?.id),
      empty: from >= to,
      all,
      value: () => values().reduce((earlier, later) => returned('merge', aggregator!.merge!(earlier, later))),
      remains: () => (aggregator ? { values: values() } : { tuples: all().map(({ record }) => record) }),
    };
  }

  entries(range: PaneRange): Entry[] {
    return this.#entryNames(range).map((name) => this.#store.get(name) as Entry);
  }

  /** Of the tuples in these panes. */
  bytesOf(from: number, to: number): number {
    return this.#entryNames({ from, to }).reduce(
      (sizeBytes, name) => sizeBytes + this.#store.sizeOf(name),
      0,
    );
  }

  discard(from: number, to: number): void {
    const names = this.#aggregator
      ? this.#slice({ from, to }).map(valueName)
      : this.#entryNames({ from, to });
    for (const name of names) this.#store.delete(name);
    let count = to - from;
    for (; count > 0 && from < this.#paged.length; count--) this.#paged.remove(from);
    if (from <= this.#paged.length) this.#head += count;
    else this.#recent.splice(this.#head + from - this.#paged.length, count);
  }

  /** Sees to it that the first `count` panes are in pages. */
  pageOut(count: number): void {
    while (this.#paged.length < count) this.#paged.insert(this.#paged.length, this.#recent[this.#head++]!);
  }

  /** Returns what the constructor needs to find the pages again. */
  save(): Directory | undefined {
    for (const pane of this.#unsaved.splice(0)) {
      this.#store.put(valueName(pane), pane.unsaved);
      pane.unsaved = undefined;
    }
    if (this.length > 0)
      this.#store.put(this.#name, packNumbers(numbersOf(this.#recent.slice(this.#head), [this.firedEndMs])));
    else if (this.#wasStored) this.#store.delete(this.#name);
    return this.#paged.save();
  }

  #slice({ from, to, sinceArrival }: PaneRange): Pane[] {
    const panes: Pane[] = [];
    for (let place = from; place < to; place++) panes.push(this.at(place)!);
    return sinceArrival ? panes.filter(({ id }) => id >= sinceArrival) : panes;
  }

  #entryNames(range: PaneRange): string[] {
    const names: string[] = [];
    // An aggregate's panes count their tuples and keep none.
    for (const pane of this.#aggregator ? [] : this.#slice(range))
      for (let at = 0; at < pane.count; at++) names.push(entryName(pane, at));
    return names;
  }
}

/** Those in a series' own record: all but the retained ones. */
export function recentPanesIn(record: unknown): Pane[] {
  return panesOf(unpackNumbers(record), 1);
}

function numbersOf(panes: readonly Pane[], numbers: number[]): number[] {
  for (const { firstMs, lastMs, id, count } of panes) numbers.push(firstMs, lastMs, id, count);
  return numbers;
}

function panesOf(numbers: readonly number[], from: number): Pane[] {
  const panes: Pane[] = [];
  for (let at = from; at < numbers.length; at += NUMBERS_PER_PANE) {
    panes.push({
      firstMs: numbers[at]!,
      lastMs: numbers[at + 1]!,
      id: numbers[at + 2]!,
      count: numbers[at + 3]!,
      unsaved: undefined,
    });
  }
  return panes;
}

export function valueName({ id }: Pick<Pane, 'id'>): string {
  return `v${id}`;
}

export function entryName({ id }: Pick<Pane, 'id'>, at: number): string {
  return `t${id}.${at}`;
}
