// Declarers only take notes. Nothing is judged until `createTopology`, which can then report everything at once.
import type { Emits } from './components.js';
import type { Config, CustomStreamGrouping, GroupingName } from './context.js';
import type { ClassOrFactory } from './instances.js';
import type { Feeds, FieldList, FieldOf, RowOf, StreamId } from './streams.js';
import type { ComponentSpec, InputSpec } from './topology.js';
import { DEFAULT_STREAM, type Row } from './tuple.js';

/** What `setSpout` and `setBolt` return. Unlike a component's id, it lets the compiler check the wiring. */
export interface ComponentHandle<O = Row> extends Emits<O> {
  readonly id: string;
}

type Source<P, S, I> = string | (ComponentHandle<P> & Feeds<RowOf<NoInfer<P>, NoInfer<S>>, I>);
type KeyFields<P, S> = FieldList<FieldOf<RowOf<NoInfer<P>, NoInfer<S>>>>;
type Custom = CustomStreamGrouping | ClassOrFactory<CustomStreamGrouping>;

interface Grouping<I, Self> {
  <P = Row>(source: Source<P, 'default', I>): Self;
  <P = Row, S extends StreamId<P> = StreamId<P>>(source: Source<P, S, I>, streamId: S): Self;
}

interface KeyedGrouping<I, Self> {
  <P = Row>(source: Source<P, 'default', I>, fields: KeyFields<P, 'default'>): Self;
  <P = Row, S extends StreamId<P> = StreamId<P>>(
    source: Source<P, S, I>,
    streamId: S,
    fields: KeyFields<P, S>,
  ): Self;
}

interface CustomGrouping<I, Self> {
  <P = Row>(source: Source<P, 'default', I>, grouping: Custom): Self;
  <P = Row, S extends StreamId<P> = StreamId<P>>(
    source: Source<P, S, I>,
    streamId: S,
    grouping: Custom,
  ): Self;
}

interface ComponentDeclarer<O> extends ComponentHandle<O> {
  addConfiguration(key: string, value: unknown): this;
  addConfigurations(conf: Config): this;
  /** Beats the parallelism hint. */
  setNumTasks(tasks: number): this;
  setMaxTaskParallelism(tasks: number): this;
  setMaxSpoutPending(tuples: number): this;
  setDebug(debug: boolean): this;
  /** The function's memory is the sum of the two. */
  setMemoryLoad(onHeapMb: number, offHeapMb?: number): this;
}

export interface SpoutDeclarer<O = Row> extends ComponentDeclarer<O> {
  /** When to wake a dry spout: `rate(5 minutes)` or `cron(0 8 * * ? *)`. Every minute by default. */
  schedule(expression: string): this;
}

export interface BoltDeclarer<I = Row, O = Row> extends ComponentDeclarer<O> {
  /** Deals tuples evenly over the tasks. */
  readonly shuffleGrouping: Grouping<I, this>;
  /** The same as `shuffleGrouping`, unless the bolt is fused: no other tasks share a process. */
  readonly localOrShuffleGrouping: Grouping<I, this>;
  /** Any one task. */
  readonly noneGrouping: Grouping<I, this>;
  /** Every task gets a copy. */
  readonly allGrouping: Grouping<I, this>;
  /** Always the first task. */
  readonly globalGrouping: Grouping<I, this>;
  /** The task that the sender names in `emitDirect`. */
  readonly directGrouping: Grouping<I, this>;
  /** Tuples that are equal in these fields go to one task. */
  readonly fieldsGrouping: KeyedGrouping<I, this>;
  /** Tuples that are equal in these fields go to the less loaded of two tasks. */
  readonly partialKeyGrouping: KeyedGrouping<I, this>;
  /** Each sending task gets its own grouping: a new one from a class or factory, or a copy of an instance. */
  readonly customGrouping: CustomGrouping<I, this>;

  /** How many async `execute` calls a task may have open at once. Not for a stateful bolt. */
  setConcurrency(calls: number): this;
  /** How long one invocation may take: at most a third of the message timeout, which is the default. */
  setTimeoutSecs(seconds: number): this;
  /**
   * Runs this bolt inside the function that feeds it, which saves a queue, a function and a hop. For a quick,
   * stateless bolt with one input, taken by `noneGrouping` or `localOrShuffleGrouping` from a spout or a stateless bolt.
   */
  fuse(): this;
  /** Drops a tuple whose id has changed this bolt's state within the horizon, by default an hour. */
  exactlyOnce(options?: { readonly horizonSecs?: number }): this;
}

class ComponentNotes implements ComponentDeclarer<Row> {
  readonly id: string;
  protected readonly spec: ComponentSpec;

  constructor(spec: ComponentSpec) {
    this.id = spec.id;
    this.spec = spec;
  }

  addConfigurations(conf: Config): this {
    this.spec.confs.push(snapshotOf(conf));
    return this;
  }

  addConfiguration(key: string, value: unknown): this {
    return this.addConfigurations({ [key]: value });
  }

  setNumTasks(tasks: number): this {
    return this.addConfiguration('topology.tasks', tasks);
  }

  setMaxTaskParallelism(tasks: number): this {
    return this.addConfiguration('topology.max.task.parallelism', tasks);
  }

  setMaxSpoutPending(tuples: number): this {
    return this.addConfiguration('topology.max.spout.pending', tuples);
  }

  setDebug(debug: boolean): this {
    return this.addConfiguration('topology.debug', debug);
  }

  setMemoryLoad(onHeapMb: number, offHeapMb?: number): this {
    return this.addConfiguration(
      'stormless.memory.mb',
      offHeapMb ? Number(onHeapMb) + Number(offHeapMb) : onHeapMb,
    );
  }
}

export class SpoutNotes extends ComponentNotes implements SpoutDeclarer {
  schedule(expression: string): this {
    return this.addConfiguration('stormless.spout.schedule', expression);
  }
}

export class BoltNotes extends ComponentNotes implements BoltDeclarer {
  readonly shuffleGrouping = this.#grouping('shuffle');
  readonly localOrShuffleGrouping = this.#grouping('localOrShuffle');
  readonly noneGrouping = this.#grouping('none');
  readonly allGrouping = this.#grouping('all');
  readonly globalGrouping = this.#grouping('global');
  readonly directGrouping = this.#grouping('direct');
  readonly fieldsGrouping = this.#grouping('fields', 'fields');
  readonly partialKeyGrouping = this.#grouping('partialKey', 'fields');
  readonly customGrouping = this.#grouping('custom', 'custom');

  setConcurrency(calls: number): this {
    return this.addConfiguration('stormless.concurrency', calls);
  }

  setTimeoutSecs(seconds: number): this {
    return this.addConfiguration('stormless.timeout.secs', seconds);
  }

  fuse(): this {
    return this.addConfiguration('stormless.fuse', true);
  }

  exactlyOnce(options?: { readonly horizonSecs?: number }): this {
    this.spec.exactlyOnce = true;
    this.spec.exactlyOnceOptions = options;
    return this.addConfiguration('stormless.dedup.horizon.secs', options?.horizonSecs);
  }

  /** Makes a method of the form `(source, [streamId,] [lastArgument])`. */
  #grouping(
    grouping: GroupingName,
    lastArgument?: 'fields' | 'custom',
  ): (source: unknown, ...rest: unknown[]) => this {
    return (source, ...rest) => {
      const details: Partial<InputSpec> = lastArgument ? { [lastArgument]: rest.pop() } : {};
      this.spec.inputs.push({
        source: (source as Partial<ComponentHandle> | undefined)?.id ?? source,
        stream: rest[0] === undefined ? DEFAULT_STREAM : rest[0],
        grouping,
        fields: Array.isArray(details.fields) ? details.fields.slice() : details.fields,
        custom: details.custom,
      });
      return this;
    };
  }
}

/** Callers reuse one record for several components. Anything else is kept as it is, for the plan to refuse. */
export function snapshotOf(conf: Config): Config {
  return Object.prototype.toString.call(conf) === '[object Object]' ? { ...conf } : conf;
}
