// A sink holds its tuples until a batch is full or the step ends, and acks each only once it is stored.
import type { OutputCollector } from '../../../shared/model/collectors.js';
import { RichBolt } from '../../../shared/model/components.js';
import type { Config, TopologyContext } from '../../../shared/model/context.js';
import type { Tuple } from '../../../shared/model/tuple.js';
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

class Batch {
  readonly groups = new Map<string, Entry<unknown>[]>();
  #rows = 0;
  #bytes = 0;

  /** The signal is that of the invocation whose tuples these are. */
  constructor(readonly signal: AbortSignal) {}

  add(entry: Entry<unknown>): void {
    const group = this.groups.get(entry.group);
    if (group) group.push(entry);
    else this.groups.set(entry.group, [entry]);
    this.#rows++;
    this.#bytes += entry.sizeBytes;
  }

  reaches({ rows, bytes, groups }: BatchLimits): boolean {
    return this.#rows >= rows || this.#bytes >= bytes || this.groups.size >= groups;
  }
}

export abstract class SinkBolt<I> extends RichBolt<I, never> {
  #context!: TopologyContext;
  #collector!: OutputCollector<never>;
  #writer!: Writer<unknown>;
  #batch: Batch | undefined;
  /** Batches go one after another, whatever the bolt's concurrency, so that they land in order. */
  #writing = Promise.resolve();

  /** @internal */
  protected abstract connect(context: TopologyContext): Writer<unknown> | Promise<Writer<unknown>>;

  /** @internal */
  async prepare(_conf: Config, context: TopologyContext, collector: OutputCollector<never>): Promise<void> {
    this.#context = context;
    this.#collector = collector;
    this.#writer = await this.connect(context);
  }

  execute(input: Tuple<I>): void | Promise<void> {
    const batch = this.#currentBatch();
    batch.add(this.#writer.encode(input));
    if (batch.reaches(this.#writer.limits)) return this.#flush();
  }

  /** @internal */
  onTick(): Promise<void> {
    return this.#flush();
  }

  /** What a failed invocation left behind comes again by itself, and can no longer be acked. */
  #currentBatch(): Batch {
    const { signal } = this.#context;
    if (this.#batch?.signal !== signal) this.#batch = new Batch(signal);
    return this.#batch;
  }

  #flush(): Promise<void> {
    const { groups, signal } = this.#currentBatch();
    this.#batch = undefined;
    const write = async (): Promise<void> => {
      if (groups.size === 0) return;
      await this.#writer.write([...groups.values()], new Delivery(this.#context, this.#collector, signal));
    };
    return (this.#writing = this.#writing.then(write, write));
  }
}
