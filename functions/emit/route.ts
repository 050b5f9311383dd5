import { TopologyError } from '../../shared/base/errors.js';
import { createGrouper, type Grouper } from '../../shared/groupings/grouper.js';
import type { TopologyContext } from '../../shared/model/context.js';
import { SPREAD_FIELD, type Receiver } from '../../shared/model/steps.js';
import { subscriptionsOf } from '../../shared/plan/lookup.js';
import { inputQueue } from '../../shared/plan/names.js';
import type { ComponentPlan, InputPlan, StreamPlan } from '../../shared/plan/plan.js';
import { DetachedTuple, type BaseTuple, type TupleSource } from '../../shared/wire/base-tuple.js';
import { childId, routingHash, setChild, type Hash96, type Lineage } from '../../shared/wire/lineage.js';
import { hasHiddenFields } from '../../shared/wire/records.js';
import type { Frozen } from '../../shared/wire/values.js';
import type { Environment } from '../runtime/handler.js';
import type { Monitor, TaskRef } from '../runtime/ports.js';
import { OpenRowFreezer, TimedRowFreezer } from './open-row.js';
import { RowFreezer } from './row.js';
import { Tracer } from './tracer.js';
import { idSaltOf } from './tuple-ids.js';

/** Enough values for the most tasks that a bolt may have, and few enough to take two bytes. */
const SPREAD_MASK = 0xfff;

/** The way from one task to one queue. */
export interface Channel {
  /** Unique among the sending task's lanes, and small. */
  readonly number: number;
  readonly queue: string;
  readonly taskId: number;
  /** The receiver as an `Emission` stores it. */
  readonly address: string;
  readonly source: TupleSource;
  readonly salt: Hash96;
  /** The task count of a stateful receiver, which refuses tuples that were routed by another. */
  readonly routedAmong: number | undefined;
  /** The receiver, if it has no queue and runs in the sender's invocation. */
  readonly fused: ComponentPlan | undefined;
}

export interface Targets {
  readonly channels: readonly Channel[];
  readonly taskIds: readonly number[];
  /** In place of channels, for a stream whose rows go through steps first. */
  readonly steps?: RouteSteps;
}

export interface RouteSteps {
  readonly route: Route;
  readonly receiver: Receiver;
  /** Those of the task's streams that steps emit on. */
  readonly outlets: ReadonlyMap<string, Route>;
}

export const NO_TARGETS: Targets = { channels: [], taskIds: Object.freeze([]) };

interface Subscription {
  readonly boltId: string;
  /** Undefined for a direct grouping. */
  readonly grouper: Grouper | undefined;
  /** By task index. Made once, so that a plain emit allocates none. */
  readonly targets: readonly Targets[];
}

/** Where an observed emit comes from. */
export interface Parentage {
  /** The ids of its anchors among the inputs in hand. */
  readonly anchorIds: readonly string[];
  /** The ids of its anchors that the bolt had kept in its state. */
  readonly keptIds?: readonly string[];
  readonly messageId?: unknown;
}

/** One output stream of one task. */
export class Route {
  readonly stream: StreamPlan;
  readonly row: RowFreezer;
  hasSubscribers: boolean;
  /** A bolt downstream deduplicates, so tuples need ids that a replay repeats. */
  needsStableIds: boolean;
  /** Someone looks at single tuples, so `observe` must be called. */
  readonly observed: boolean;
  readonly #environment: Environment;
  readonly #task: TaskRef;
  readonly #source: TupleSource;
  readonly #salt: Hash96;
  readonly #subscriptions: readonly Subscription[];
  readonly #monitor: Monitor;
  readonly #tracer: Tracer | undefined;
  readonly #isTimed: boolean;
  readonly #spreads: boolean;
  /** Where a row goes if no subscriber takes it. */
  #untaken = NO_TARGETS;

  constructor(
    environment: Environment,
    context: TopologyContext,
    planned: StreamPlan,
    nextChannel: () => number,
  ) {
    const { plan, component, ports } = environment;
    // An open stream's list of fields grows, and each task has its own.
    const stream = planned.open ? { ...planned, fields: [...planned.fields] } : planned;
    this.#isTimed = hasHiddenFields(stream.fields);
    this.#spreads = stream.fields[1] === SPREAD_FIELD;
    this.#environment = environment;
    this.#monitor = ports.monitor;
    this.#task = { component: component.id, taskIndex: context.getThisTaskIndex() };
    this.#source = {
      component: component.id,
      task: context.getThisTaskId(),
      stream: stream.id,
      fields: stream.fields,
    };
    this.#tracer = Tracer.of({ environment, task: this.#task });
    this.#salt = this.#saltOf(0);
    this.stream = stream;
    this.row = new (freezerFor(stream))(component.id, stream, context.log.warn);
    const subscribers = subscriptionsOf(plan, component.id, stream.id);
    this.hasSubscribers = subscribers.length > 0;
    this.needsStableIds = subscribers.some(({ input }) => input.replayStable);
    this.observed = component.settings.debug || ports.monitor.tap !== undefined;
    this.#subscriptions = subscribers.map(({ bolt, input, inputIndex }) => ({
      boltId: bolt.id,
      grouper: input.grouping === 'direct' ? undefined : this.#grouperFor(bolt, inputIndex, context),
      targets: Array.from({ length: bolt.tasks }, (_, index) =>
        this.#targetFor(bolt, input, index, nextChannel()),
      ),
    }));
  }

  /** From now on its rows go to these steps. No bolt subscribes to it. */
  leadInto(receiver: Receiver, outlets: RouteSteps['outlets']): void {
    this.#untaken = { ...NO_TARGETS, steps: { route: this, receiver, outlets } };
    this.hasSubscribers = true;
    this.needsStableIds = [...outlets.values()].some(({ needsStableIds }) => needsStableIds);
  }

  /** A bolt's emit. On a stream that carries event time, a row with none of its own gets its anchor's. */
  freeze(given: unknown, anchor: BaseTuple): Frozen[] {
    const values = this.row.freeze(given);
    if (this.#isTimed && hasHiddenFields(anchor.source.fields)) values[0] ??= anchor.frozenAt(0);
    return values;
  }

  /** For emit number `ordinal` of `parent`. */
  choose(values: readonly Frozen[], parent: Lineage, ordinal: number): Targets {
    if (this.#spreads) (values as Frozen[])[1] = routingHash(parent, ordinal) & SPREAD_MASK;
    const idHash = this.needsStableIds ? routingHash(parent, ordinal) : 0;
    const subscriptions = this.#subscriptions;
    let chosen = this.#untaken;
    for (let at = 0; at < subscriptions.length; at++) {
      const { boltId, grouper, targets } = subscriptions[at]!;
      if (!grouper)
        throw this.#misuse(`has the direct subscriber "${boltId}", so use emitDirect(taskId, ...)`);
      const choice = grouper.choose(values, idHash);
      const more = typeof choice === 'number' ? targets[choice]! : pick(targets, choice);
      chosen = chosen === NO_TARGETS ? more : merge([chosen, more]);
    }
    return chosen;
  }

  chooseDirect(taskId: unknown): Targets {
    for (const { boltId, grouper, targets } of this.#subscriptions) {
      const target = targets[(taskId as number) - targets[0]!.taskIds[0]!];
      if (!target) continue;
      if (!grouper) return target;
      throw this.#misuse(`cannot emitDirect to "${boltId}", which does not subscribe with directGrouping`);
    }
    const subscriber = this.#subscriptions.find(({ grouper }) => !grouper)?.boltId;
    const advice =
      subscriber === undefined
        ? 'Subscribe a bolt by directGrouping. testBolt has none, so test this with completeTopology'
        : `Take ids from context.getComponentTasks(${JSON.stringify(subscriber)})`;
    throw this.#misuse(`has no subscriber with the task id ${String(taskId)}. ${advice}`);
  }

  /** Where a stored direct emit goes now, when its receiver may have fewer tasks or be gone. */
  chooseAddress(address: string): Targets {
    const colon = address.indexOf(':');
    const targets = this.#subscriptions.find(({ boltId }) => boltId === address.slice(colon + 1))?.targets;
    return targets?.[Number(address.slice(0, colon)) % targets.length] ?? NO_TARGETS;
  }

  lineageOf(parent: Lineage, ordinal: number): Lineage {
    const child = { a: 0, b: 0, c: 0, slot: 0 };
    setChild(child, parent, this.#salt, ordinal);
    return child;
  }

  /** Whether an emit with this anchor is of interest, on a route that is `observed`. */
  follows(anchor: Lineage): boolean {
    return this.#tracer?.follows(anchor) ?? true;
  }

  tupleOf(values: readonly Frozen[], parent: Lineage, ordinal: number): DetachedTuple {
    return new DetachedTuple(this.#source, childId(parent, this.#salt, ordinal), values);
  }

  observe(
    values: readonly Frozen[],
    parent: Lineage,
    ordinal: number,
    { channels }: Targets,
    { anchorIds, keptIds = [], messageId }: Parentage,
  ): void {
    const tuple = this.tupleOf(values, parent, ordinal);
    this.#monitor.tap?.emitted?.(this.#task, tuple, anchorIds);
    if (!this.#tracer) return;
    const salted = channels.filter(({ salt }) => salt !== this.#salt);
    const copies = salted.length > 0 ? salted.map(({ salt }) => childId(parent, salt, ordinal)) : undefined;
    this.#tracer.tell({ kind: 'emitted', tuple, parents: [...anchorIds, ...keptIds], copies, messageId });
  }

  #saltOf(copy: number): Hash96 {
    return idSaltOf(this.#environment.component, this.#task.taskIndex, this.#source.stream, copy);
  }

  #targetFor(bolt: ComponentPlan, input: InputPlan, index: number, number: number): Targets {
    const taskId = bolt.firstTaskId + index;
    const salt = input.grouping === 'all' || input.grouping === 'custom' ? this.#saltOf(index) : this.#salt;
    const queue = inputQueue(bolt.id, input, index);
    const fused = bolt.host === undefined ? undefined : bolt;
    const channel = {
      number,
      queue,
      fused,
      taskId,
      address: `${index}:${bolt.id}`,
      source: this.#source,
      salt,
      routedAmong: bolt.stateful ? bolt.tasks : undefined,
    };
    return { channels: [channel], taskIds: Object.freeze([taskId]) };
  }

  #grouperFor(bolt: ComponentPlan, inputIndex: number, context: TopologyContext): Grouper {
    const { topology, ports } = this.#environment;
    // One instance is enough here, and its output then fills fewer envelopes.
    if (bolt.host !== undefined) return { choose: () => this.#task.taskIndex % bolt.tasks };
    const input = bolt.inputs[inputIndex]!;
    const custom = input.grouping === 'custom' ? topology.customGrouping(bolt.id, inputIndex) : undefined;
    custom?.prepare?.(
      context,
      { componentId: input.source, streamId: input.stream },
      context.getComponentTasks(bolt.id),
    );
    return createGrouper({
      input,
      streamFields: this.stream.fields,
      boltId: bolt.id,
      tasks: bolt.tasks,
      firstTaskId: bolt.firstTaskId,
      senderTaskId: this.#source.task,
      prefersRuns: bolt.stateful && bolt.inlinedBy !== undefined,
      random: () => ports.random.next(),
      custom,
    });
  }

  #misuse(problem: string): TopologyError {
    return new TopologyError(`Stream "${this.stream.id}" of "${this.#source.component}" ${problem}.`);
  }
}

function freezerFor(
  stream: StreamPlan,
): new (componentId: string, stream: StreamPlan, warn: (message: string) => void) => RowFreezer {
  STORMLESS_STEPS: if (hasHiddenFields(stream.fields)) return stream.open ? OpenRowFreezer : TimedRowFreezer;
  return RowFreezer;
}

/** Apart from `choose`, where a closure would cost every emit an allocation. */
function pick(targets: readonly Targets[], indexes: readonly number[]): Targets {
  return merge(indexes.map((index) => targets[index]!));
}

function merge(all: readonly Targets[]): Targets {
  const channels: Channel[] = [];
  for (const targets of all) for (const channel of targets.channels) channels.push(channel);
  return { channels, taskIds: channels.map((channel) => channel.taskId) };
}
