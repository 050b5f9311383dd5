import { TopologyError } from '../base/errors.js';
import type { Config, CustomStreamGrouping, GroupingName } from './context.js';
import { construct, copyOf, type ClassOrFactory } from './instances.js';
import type { ComponentSteps } from './steps.js';

/** A subscription as the user wrote it. What is `unknown` here is for the plan to check. */
export interface InputSpec {
  readonly source: unknown;
  readonly stream: unknown;
  readonly grouping: GroupingName;
  readonly fields?: unknown;
  readonly custom?: unknown;
}

/** A spout or bolt as the user wired it. */
export interface ComponentSpec {
  readonly id: string;
  readonly kind: 'spout' | 'bolt';
  readonly make: unknown;
  readonly parallelismHint: unknown;
  readonly inputs: InputSpec[];
  /** Later ones win. */
  readonly confs: unknown[];
  exactlyOnce: boolean;
  exactlyOnceOptions?: unknown;
  migration?: { readonly version?: unknown; readonly migrate?: unknown };
  rescalable?: { readonly routeOf?: unknown };
  eventTime?: { readonly timestamp: unknown; readonly options: unknown };
  /** Set for every component that a `StreamBuilder` has made. */
  steps?: ComponentSteps;
}

const TOPOLOGY: unique symbol = Symbol.for('stormless.topology');

/** What `createTopology` and `build` return, and what a topology module exports as its default. */
export class StormTopology {
  /** @internal */
  readonly components: readonly ComponentSpec[];
  /** @internal */
  readonly conf: Config;

  /** @internal */
  constructor(components: readonly ComponentSpec[], conf: Config) {
    this.components = components;
    this.conf = conf;
  }

  get [TOPOLOGY](): true {
    return true;
  }

  /** @internal */
  instantiate(componentId: string): object {
    return construct(this.specOf(componentId).make as ClassOrFactory<object>);
  }

  /** @internal */
  customGrouping(boltId: string, inputIndex: number): CustomStreamGrouping {
    const custom = this.specOf(boltId).inputs[inputIndex]?.custom;
    if (!custom) throw new TopologyError(`Input ${inputIndex} of bolt "${boltId}" has no custom grouping.`);
    return typeof custom === 'function'
      ? construct(custom as ClassOrFactory<CustomStreamGrouping>)
      : copyOf(custom as CustomStreamGrouping);
  }

  /** @internal */
  specOf(componentId: string): ComponentSpec {
    const spec = this.components.find(({ id }) => id === componentId);
    if (!spec) throw new TopologyError(`The topology has no component "${componentId}".`);
    return spec;
  }
}

export function isTopology(value: unknown): value is StormTopology {
  return typeof value === 'object' && value !== null && TOPOLOGY in value;
}
