// Declarers only take notes. Nothing is judged until `createTopology`, which can then report everything at once.
import type { Config, GroupingName } from '../model/context.js';
import type { BoltDeclarer, ComponentDeclarer, ComponentHandle, SpoutDeclarer } from '../model/declarers.js';
import type { ComponentSpec, InputSpec } from '../model/topology.js';
import { DEFAULT_STREAM, type Row } from '../model/tuple.js';
import type { ComponentSteps } from '../model/steps.js';

export class ComponentDeclaration implements ComponentDeclarer<Row> {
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

  setSteps(steps: ComponentSteps): void {
    this.spec.steps = steps;
  }

  setMemoryLoad(onHeapMb: number, offHeapMb?: number): this {
    return this.addConfiguration(
      'stormless.memory.mb',
      offHeapMb ? Number(onHeapMb) + Number(offHeapMb) : onHeapMb,
    );
  }
}

export class SpoutDeclaration extends ComponentDeclaration implements SpoutDeclarer {
  schedule(expression: string): this {
    return this.addConfiguration('stormless.spout.schedule', expression);
  }
}

export class BoltDeclaration extends ComponentDeclaration implements BoltDeclarer {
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

  setRateLimit(limit: { readonly perSecond: number }): this {
    // A misspelt limit is passed on whole, so that the plan refuses it.
    return this.addConfiguration('stormless.max.per.second', limit.perSecond ?? limit);
  }

  setTimeoutSecs(seconds: number): this {
    return this.addConfiguration('stormless.timeout.secs', seconds);
  }

  fuse(): this {
    return this.addConfiguration('stormless.fuse', true);
  }

  inline(): this {
    return this.addConfiguration('stormless.inline', true);
  }

  exactlyOnce(options?: { readonly horizonSecs?: number }): this {
    this.spec.exactlyOnce = true;
    this.spec.exactlyOnceOptions = options;
    return this.addConfiguration('stormless.dedup.horizon.secs', options?.horizonSecs);
  }

  eventTime(timestamp: unknown, options: object = {}): this {
    this.spec.eventTime = { timestamp, options: snapshotOf(options as Config) };
    return this;
  }

  rescalable(options: object = {}): this {
    this.spec.rescalable = snapshotOf(options as Config);
    return this;
  }

  migrateState(migration: object): this {
    this.spec.migration = { ...migration };
    return this;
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
