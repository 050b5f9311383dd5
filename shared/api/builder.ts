import type { BoltKind, Emits, KIND, Reads } from '../model/components.js';
import type { Config } from '../model/context.js';
import type { BoltDeclarer, SpoutDeclarer } from '../model/declarers.js';
import type { ClassOrFactory } from '../model/instances.js';
import type { Streams, WithStreams } from '../model/streams.js';
import { StormTopology, type ComponentSpec } from '../model/topology.js';
import type { Row } from '../model/tuple.js';
import { checkTopology } from '../plan/plan-topology.js';
import { BoltDeclaration, snapshotOf, SpoutDeclaration } from './declarations.js';

/** Defined in a function's bundle, whose topology was checked when it was built. */
declare const STORMLESS_FUNCTION: true | undefined;

/** Wires spouts and bolts into a topology. Each is given as a class or a factory, as each task needs its own. */
export class TopologyBuilder {
  readonly #specs: ComponentSpec[] = [];

  /** Adds a spout. The hint is its number of tasks, or on a queue how many invocations may run at once. */
  setSpout<O = Row>(
    id: string,
    spout: ClassOrFactory<Emits<O> & { readonly [KIND]: 'spout' }>,
    parallelismHint?: number,
  ): SpoutDeclarer<O> {
    return new SpoutDeclaration(this.#add(id, 'spout', spout, parallelismHint));
  }

  // `M` is the streams that a method has added to those of the bolt's class, as `withLateTupleStream` does.
  /** Adds a bolt. The hint is its number of tasks, 1 by default. */
  setBolt<I = Row, O = Row, M = unknown>(
    id: string,
    bolt: ClassOrFactory<Reads<I> & Emits<O> & Partial<Streams<M>> & { readonly [KIND]: BoltKind }>,
    parallelismHint?: number,
  ): BoltDeclarer<I, WithStreams<O, M>> {
    return new BoltDeclaration(this.#add(id, 'bolt', bolt, parallelismHint));
  }

  /** Throws one `TopologyError` that lists every problem. The deployer's configuration beats `conf`. */
  createTopology(conf: Config = {}): StormTopology {
    const specs = this.#specs.map((spec) => ({ ...spec, inputs: [...spec.inputs], confs: [...spec.confs] }));
    const topology = new StormTopology(specs, snapshotOf(conf));
    if (typeof STORMLESS_FUNCTION === 'undefined') checkTopology(topology);
    return topology;
  }

  #add(id: string, kind: ComponentSpec['kind'], make: unknown, parallelismHint: unknown): ComponentSpec {
    const spec = { id, kind, make, parallelismHint, inputs: [], confs: [], exactlyOnce: false };
    this.#specs.push(spec);
    return spec;
  }
}
