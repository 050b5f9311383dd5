// A sink encodes each tuple as it comes, so that a row which can never be stored fails alone, and writes them by the batch.
import { BatchBolt, FILLS_BATCH } from '../../../shared/model/batch-bolt.js';
import type { BatchOutputCollector } from '../../../shared/model/collectors.js';
import type { Config, TopologyContext } from '../../../shared/model/context.js';
import { isTick, type AnyTuple, type Tuple } from '../../../shared/model/tuple.js';
import { groupBy } from '../../runtime/collections.js';
import { Delivery, type Write } from './delivery.js';

/** A batch is full at any of these. They keep one batch's requests well inside a step. */
export interface BatchLimits {
  readonly rows: number;
  readonly bytes: number;
  readonly groups: number;
}

/** What a sink makes of one tuple. */
export interface Entry<P> extends Write<P> {
  /** Entries that have to be considered together: those of one key, message group or folder. */
  readonly group: string;
  readonly sizeBytes: number;
}

/** The part of a sink that knows its service. */
export interface Writer<P> {
  readonly limits: BatchLimits;
  /** Throws `PermanentError` for a row that can never be stored. */
  encode(tuple: Tuple): Entry<P>;
  /** Hands every entry to `delivery`. Each group is in order of arrival, and none is empty. */
  write(groups: readonly (readonly Entry<P>[])[], delivery: Delivery): Promise<void>;
}

/** What the sinks share. Each sizes its batches by its service's limits, so `batchSize` has no effect. */
export abstract class SinkBolt<I> extends BatchBolt<I, never> {
  #context!: TopologyContext;
  #writer!: Writer<unknown>;
  readonly #entries = new WeakMap<AnyTuple, Entry<unknown>>();
  /** Of the batch that is filling. */
  #load = { bytes: 0, groups: new Set<string>() };
  /** Batches go one after another, whatever the bolt's concurrency, so that they land in order. */
  #writing = Promise.resolve();

  /** @internal */
  protected abstract connect(context: TopologyContext): Writer<unknown> | Promise<Writer<unknown>>;

  /** @internal */
  async prepare(_conf: Config, context: TopologyContext): Promise<void> {
    this.#context = context;
    this.#writer = await this.connect(context);
  }

  override execute(input: Tuple<I>): void | Promise<void> {
    if (!isTick(input)) this.#entries.set(input, this.#writer.encode(input));
  }

  /** @internal */
  override [FILLS_BATCH](batch: readonly Tuple<I>[]): boolean {
    if (batch.length === 1) this.#load = { bytes: 0, groups: new Set() };
    const { group, sizeBytes } = this.#entryOf(batch.at(-1)!);
    const bytes = (this.#load.bytes += sizeBytes);
    const groups = this.#load.groups.add(group).size;
    const { limits } = this.#writer;
    return batch.length >= limits.rows || bytes >= limits.bytes || groups >= limits.groups;
  }

  executeBatch(tuples: readonly Tuple<I>[], collector: BatchOutputCollector<never>): Promise<void> {
    const { signal } = this.#context;
    const groups = groupBy(
      tuples.map((tuple) => this.#entryOf(tuple)),
      ({ group }) => group,
    );
    const write = (): Promise<void> =>
      this.#writer.write([...groups.values()], new Delivery(this.#context, collector, signal));
    return (this.#writing = this.#writing.then(write, write));
  }

  /** A subclass's own `execute` may not have encoded it. */
  #entryOf(tuple: Tuple<I>): Entry<unknown> {
    return this.#entries.get(tuple) ?? this.#writer.encode(tuple);
  }
}
