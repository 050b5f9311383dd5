import { show } from '../../base/show.js';
import type { BasicOutputCollector } from '../../model/collectors.js';
import type { TopologyContext } from '../../model/context.js';
import type { Timers } from '../../model/state.js';
import { TIME_FIELD } from '../../model/steps.js';
import { isTick, type Row, type Tuple } from '../../model/tuple.js';
import { countPassing } from '../../windows/search.js';
import { withField } from '../../wire/records.js';
import { ownKey, partKey, partOf, type Keys } from '../rows/keys.js';
import type { Site } from '../rows/site.js';
import { forEach } from '../rows/steps.js';
import { FieldCheck } from './field-check.js';
import { KeyedBolt } from './keyed-bolt.js';
import { refuseIfLate } from './late.js';

/** Your own logic for one key. If a call throws, what it changed and emitted is undone. */
export interface Processor<R, Key, State, O> {
  /** A new key's state. */
  init(): State;
  /** Rows come in order of event time, once the watermark has passed them. */
  readonly ordered?: boolean;
  onRow(row: R, scope: Scope<Key, State, O>): void | Promise<void>;
  onTimer?(atMs: number, scope: Scope<Key, State, O>): void | Promise<void>;
}

/** What a `Processor` has of the key in hand: its state, its timers, and a way to emit. */
export interface Scope<Key, State, O> {
  readonly key: Key;
  readonly context: TopologyContext;
  /** Change it or replace it. */
  state: State;
  /** The row has the event time of the row or the timer in hand. */
  emit(row: O): void;
  /** In event time if the stream has one. A key may have several timers. */
  setTimer(atMs: number): void;
  /** Drops the key's state and timers. */
  clear(): void;
}

export interface ProcessSpec {
  readonly site: Site;
  readonly keys: Keys;
  readonly processor: Processor<Row, Row, unknown, Row>;
  readonly isTimed: boolean;
}

/** The part that names the timer of a key's first waiting row. The user's timers are named by their times. */
const WAITING = 'waiting';

/** What is stored of a key. Each member is absent while it is empty. */
interface Stored {
  state?: unknown;
  timers?: number[];
  /** In order of time. */
  waiting?: [atMs: number, row: Row][];
}

interface Entry {
  readonly key: unknown;
  readonly stored: Stored;
}

export class ProcessBolt extends KeyedBolt<Entry> {
  readonly #spec: ProcessSpec;
  readonly #fields: FieldCheck;
  /** How many waiting rows the last timer to fire has got through. If it has failed, the next one is to blame. */
  #running = 0;

  constructor(spec: ProcessSpec) {
    super();
    this.#spec = spec;
    this.#fields = new FieldCheck({ key: spec.keys.fields });
    if (spec.processor.onTimer || spec.processor.ordered)
      this.fireTimers(spec.isTimed, (timer, collector, atMs) => this.#fire(timer, collector, atMs));
  }

  execute(tuple: Tuple, collector: BasicOutputCollector): unknown {
    if (isTick(tuple)) return undefined;
    const { keys, processor } = this.#spec;
    const row = tuple.record;
    this.#fields.see(row, this.context);
    const entry = this.entryOf(keys, row);
    return this.change(entry, () =>
      processor.ordered
        ? this.#enqueue(entry, tuple.get(TIME_FIELD) as number, row)
        : processor.onRow(row, this.#scope(entry, collector)),
    );
  }

  protected load(key: unknown): Entry {
    return { key, stored: (this.state.get(ownKey(key)) as Stored | undefined) ?? {} };
  }

  protected save({ key, stored }: Entry): void {
    if (stored.timers?.length === 0) delete stored.timers;
    if (stored.waiting?.length === 0) delete stored.waiting;
    if (Object.keys(stored).length > 0) this.state.put(ownKey(key), stored);
    else this.state.delete(ownKey(key));
  }

  protected override ranRows(): boolean {
    return this.#running > 0;
  }

  /** If it was a waiting row that failed, only that row is given up, and the timer is set again for the rest. */
  protected override dropTimer(timer: unknown, atMs: number): Row {
    const { entry, userMs } = this.#timerOf(timer);
    const { waiting = [] } = entry.stored;
    const [dropped] =
      (waiting[this.#running]?.[0] ?? Infinity) <= atMs ? waiting.splice(this.#running, 1) : [];
    if (dropped && userMs !== undefined) this.timers.set(timer, userMs);
    else this.#forgetTimer(entry, userMs);
    this.#awaitFirstRow(entry);
    this.save(entry);
    return dropped?.[1] ?? { ...this.#spec.keys.rowOf(entry.key), timer: userMs };
  }

  #enqueue(entry: Entry, atMs: number, row: Row): void {
    refuseIfLate(this.context, atMs);
    const waiting = (entry.stored.waiting ??= []);
    const place = countPassing(waiting.length, (at) => waiting[at]![0] <= atMs);
    waiting.splice(place, 0, [atMs, row]);
    if (place === 0) this.#awaitFirstRow(entry);
  }

  #awaitFirstRow({ key, stored: { waiting } }: Entry): void {
    if (waiting?.length) this.timers.set(partKey(WAITING, key), waiting[0]![0]);
    else if (waiting) this.timers.delete(partKey(WAITING, key));
  }

  /** `userMs` is undefined for the timer of the waiting rows. */
  #timerOf(timer: unknown): { entry: Entry; userMs: number | undefined } {
    const { keys } = this.#spec;
    const { part, key } = partOf(timer);
    return {
      entry: this.entryOf(keys, keys.rowOf(key)),
      userMs: part === WAITING ? undefined : Number(part),
    };
  }

  #forgetTimer({ stored }: Entry, atMs: number | undefined): void {
    stored.timers &&= stored.timers.filter((each) => each !== atMs);
  }

  /** Any timer of a key first runs the rows that are due by its time, so none is overtaken while it fails. */
  #fire(timer: unknown, collector: BasicOutputCollector, atMs: number | undefined): unknown {
    const { processor } = this.#spec;
    const { entry, userMs } = this.#timerOf(timer);
    const { stored } = entry;
    const { waiting = [] } = stored;
    const due = waiting.splice(
      0,
      countPassing(waiting.length, (at) => waiting[at]![0] <= atMs!),
    );
    const calls = due.map(
      ([rowMs, row]) =>
        () =>
          processor.onRow(row, this.#scope(entry, collector, rowMs)),
    );
    const onTimer = (): unknown => {
      if (due.length > 0) this.#awaitFirstRow(entry);
      // One of those rows may have cleared it.
      if (userMs === undefined || !stored.timers?.includes(userMs)) return undefined;
      this.#forgetTimer(entry, userMs);
      return processor.onTimer?.(userMs, this.#scope(entry, collector, atMs));
    };
    return this.change(entry, () =>
      forEach([...calls, onTimer].entries(), ([place, call]) => {
        this.#running = place;
        return call();
      }),
    );
  }

  /** Without `timeMs`, an emit has its anchor's time. */
  #scope(entry: Entry, collector: BasicOutputCollector, timeMs?: number): Scope<Row, unknown, Row> {
    return new KeyScope(this.#spec, this.context, this.timers, entry, collector, timeMs);
  }
}

class KeyScope implements Scope<Row, unknown, Row> {
  constructor(
    private readonly spec: ProcessSpec,
    readonly context: TopologyContext,
    private readonly timers: Timers,
    private readonly entry: Entry,
    private readonly collector: BasicOutputCollector,
    private readonly timeMs: number | undefined,
  ) {}

  get key(): Row {
    return this.spec.keys.rowOf(this.entry.key);
  }

  get state(): unknown {
    const { stored } = this.entry;
    return 'state' in stored ? stored.state : (stored.state = this.spec.processor.init());
  }

  set state(state: unknown) {
    this.entry.stored.state = state;
  }

  // These three are properties, so that they may be destructured.

  readonly emit = (row: Row): void => {
    if (typeof row !== 'object' || row === null || Array.isArray(row))
      throw this.spec.site.error(`must emit records, but emitted ${show(row)}.`);
    this.collector.emit(this.timeMs === undefined ? row : withField(row, TIME_FIELD, this.timeMs));
  };

  readonly setTimer = (atMs: number): void => {
    if (!this.spec.processor.onTimer)
      throw this.spec.site.error('sets a timer, but has no onTimer. Add one.');
    if (typeof atMs !== 'number')
      throw this.spec.site.error(
        `must give setTimer a time in epoch milliseconds, as in date.getTime() + 60_000, but gave ${show(atMs)}.`,
      );
    const { key, stored } = this.entry;
    this.timers.set(partKey(String(atMs), key), atMs);
    if (!stored.timers?.includes(atMs)) (stored.timers ??= []).push(atMs);
  };

  readonly clear = (): void => {
    const { key, stored } = this.entry;
    for (const atMs of stored.timers?.splice(0) ?? []) this.timers.delete(partKey(String(atMs), key));
    delete stored.state;
  };
}
