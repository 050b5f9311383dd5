import type { StormTopology } from '../../shared/model/topology.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import type { IncomingMessage, Ports } from './ports.js';

/** What one execution environment is made from. Its handler keeps the warm instances and state. */
export interface Environment {
  readonly topology: StormTopology;
  readonly plan: Plan;
  readonly component: ComponentPlan;
  readonly ports: Ports;
}

/** One invocation: a batch from one of the engine's own queues. */
export interface Delivery {
  readonly queue: string;
  readonly messages: readonly IncomingMessage[];
  /** When Lambda will kill the invocation. */
  readonly deadlineMs: number;
}

export type BoltInstance = readonly [boltId: string, instance: object];

export interface Handler {
  /** Resolves to the ids of the messages that must come again. A rejection means all of them. */
  handle(delivery: Delivery): Promise<string[]>;
  /** Event-source spouts only: takes the source's Lambda event and resolves to the source's response. */
  handleEvent?(event: unknown, deadlineMs: number): Promise<unknown>;
  /** The user's component instances, by task index. */
  instances(): ReadonlyMap<number, object>;
  /** A spout's: the instances of its inline bolts. */
  guests?(): Iterable<BoltInstance>;
  /** Runs `cleanup`. Lambda gives no such notice; local mode does when it stops. */
  shutdown(): Promise<void>;
}
