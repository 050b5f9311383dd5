// A keyed step keeps each key that it touches decoded until its pass ends, and writes it once. That leaves no way to
// undo one row. So if any fails, the engine drops the pass and runs it again, with a write after each call.
import { isThenable } from '../../base/thenable.js';
import type { BasicOutputCollector, OutputFieldsDeclarer } from '../../model/collectors.js';
import { BasicBolt } from '../../model/components.js';
import type { Config, TopologyContext } from '../../model/context.js';
import type { State, Timers } from '../../model/state.js';
import { CACHE, TIME_FIELD, type StateCache } from '../../model/steps.js';
import type { AnyTuple, Row } from '../../model/tuple.js';
import type { MapKey } from '../../wire/keys.js';
import type { Keys } from '../rows/keys.js';

/** A bolt of ours with state. Its one stream is open. */
export abstract class StatefulBolt extends BasicBolt {
  protected context!: TopologyContext;
  protected state!: State;

  override declareOutputFields(declarer: OutputFieldsDeclarer): void {
    declarer.declare([TIME_FIELD]);
  }

  override prepare(_conf: Config, context: TopologyContext): void {
    this.context = context;
  }

  override initState(state: State): void {
    this.state = state;
  }
}

/** `E` is what it holds of one key. */
export abstract class KeyedBolt<E> extends StatefulBolt {
  #savesEachCall = false;
  readonly #entries = new Map<MapKey, E>();
  #needsRerun = false;

  readonly [CACHE]: StateCache = {
    begin: (savesEachCall) => {
      this.#savesEachCall = savesEachCall;
      this.#needsRerun = false;
      this.#entries.clear();
      this.beginPass?.();
    },
    undo: () => this.#undo(),
    end: (emit) => this.#end(emit),
    ranRows: () => this.ranRows?.() ?? false,
    dropTimer: (key, atMs) => this.dropTimer?.(key, atMs),
  };

  protected abstract load(key: unknown): E;
  /** It is called for entries that have not changed too. */
  protected abstract save(entry: E): void;
  protected beginPass?(): void;
  /** After the pass's entries are saved. */
  protected endPass?(emit: (tuple: AnyTuple, row: Row) => void): void;
  protected ranRows?(): boolean;
  protected dropTimer?(key: unknown, atMs: number): Row | undefined;

  /** Gives the bolt timers: in event time if its rows have one, or else by the clock, for which `atMs` is undefined. */
  protected fireTimers(
    isTimed: boolean,
    fire: (timer: unknown, collector: BasicOutputCollector, atMs?: number) => unknown,
  ): void {
    if (isTimed) this.onEventTimer = fire;
    else this.onTimer = (timer, collector) => fire(timer, collector);
  }

  protected get timers(): Timers {
    return this.onEventTimer ? this.context.eventTimers : this.context.timers;
  }

  protected get savesEachCall(): boolean {
    return this.#savesEachCall;
  }

  protected entryOf(keys: Keys, row: Row, id: MapKey = keys.idOf(row)): E {
    let entry = this.#entries.get(id);
    if (entry === undefined) this.#entries.set(id, (entry = this.load(keys.of(row))));
    return entry;
  }

  /** Every call from the engine goes through here, with the one entry that it changes. */
  protected change(entry: E, work: () => unknown): unknown {
    if (this.#needsRerun) return undefined;
    try {
      const result = work();
      if (isThenable(result)) return this.#changeLater(entry, result);
      if (this.#savesEachCall) this.save(entry);
    } catch (error) {
      this.#threw(error);
    }
    return undefined;
  }

  async #changeLater(entry: E, pending: PromiseLike<unknown>): Promise<void> {
    try {
      await pending;
      if (this.#savesEachCall) this.save(entry);
    } catch (error) {
      this.#threw(error);
    }
  }

  /** The first run keeps quiet, or each error would be reported twice. */
  #threw(error: unknown): void {
    if (this.#savesEachCall) throw error;
    this.#needsRerun = true;
  }

  #undo(): void {
    this.#entries.clear();
    this.#needsRerun = !this.#savesEachCall;
  }

  #end(emit: (tuple: AnyTuple, row: Row) => void): boolean {
    try {
      if (this.#needsRerun) return false;
      if (!this.#savesEachCall) for (const entry of this.#entries.values()) this.save(entry);
      this.endPass?.(emit);
    } catch (error) {
      this.#threw(error);
    } finally {
      this.#entries.clear();
    }
    return !this.#needsRerun;
  }
}
