import { isThenable } from '../../shared/base/thenable.js';
import type { Config, TopologyContext } from '../../shared/model/context.js';
import type { KeyValueState } from '../../shared/model/state.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import type { TimestampPlan } from '../../shared/plan/traits.js';
import { deadLetterOf } from '../emit/dead-letters.js';
import { Routes } from '../emit/routes.js';
import type { Host } from '../inline/host.js';
import type { DraftHolder } from '../log/draft-holder.js';
import type { StateDraft } from '../log/state-draft.js';
import { UserState, UserTimers } from '../log/user-state.js';
import type { Environment } from '../runtime/handler.js';
import { attachInternals, type SourceTime } from '../runtime/internals.js';
import type { Invocation } from '../runtime/invocation.js';
import { contextFor, settle } from '../runtime/user-code.js';
import { batchLimitOf, SpoutBuffer } from './buffer.js';
import { SpoutCollector } from './collector.js';

/** A spout, as the engine calls it. */
export interface UserSpout {
  open?(conf: Config, context: TopologyContext, collector: SpoutCollector): unknown;
  initState?(state: KeyValueState): unknown;
  activate?(): unknown;
  nextTuple(): unknown;
  ack?(messageId: unknown): unknown;
  fail?(messageId: unknown, reason: string): unknown;
  deactivate?(): unknown;
  close?(): unknown;
}

/** One task's instance of a spout. Its methods are called one at a time, each awaited. */
export class SpoutTask implements DraftHolder {
  readonly componentId: string;
  readonly spout: UserSpout;
  readonly routes: Routes;
  readonly buffer: SpoutBuffer;
  readonly sourceTime: SourceTime;
  draft: StateDraft | undefined;
  /** How many tracked tuples the batch being filled should have. */
  batchSize = 0;
  readonly #context: TopologyContext;
  readonly #collector: SpoutCollector;
  #invocation: Invocation;

  constructor(
    environment: Environment,
    invocation: Invocation,
    readonly host: Host | undefined,
  ) {
    const { plan, component, topology, ports } = environment;
    this.buffer = new SpoutBuffer(batchLimitOf(plan, component));
    this.componentId = component.id;
    this.#invocation = invocation;
    this.#context = contextFor(
      environment,
      invocation.task,
      new UserTimers(this, false),
      () => this.#invocation.abort.signal,
    );
    const timestamps =
      topology.specOf(component.id).steps?.timestamps ?? timestampsDownstream(plan, component);
    const now = (): number => this.#invocation.now();
    this.sourceTime = { timestamps, now, hasEnd: false, unreadFromMs: undefined, wantsAnotherCall: false };
    attachInternals(this.#context, {
      resources: ports.resources,
      room: () => Math.max(1, this.batchSize - this.buffer.tracked),
      deadLetter: (values, reason) => void this.buffer.deadLetters.push(deadLetterOf(values, reason)),
      sourceTime: component.marked ? this.sourceTime : undefined,
    });
    this.routes = new Routes(environment, this.#context);
    this.#collector = new SpoutCollector(environment, invocation.task, this.routes, this.buffer);
    this.spout = topology.instantiate(component.id) as UserSpout;
  }

  /** Begins a run. */
  async open(invocation: Invocation, draft: StateDraft | undefined): Promise<void> {
    const { clock } = invocation.ports;
    this.#invocation = invocation;
    this.buffer.open = true;
    await settle(clock, this.spout.open?.(invocation.component.conf, this.#context, this.#collector));
    this.draft = draft;
    if (draft) await settle(clock, this.spout.initState?.(new UserState(this)));
  }

  /** Calls a method whose failure is reported and stops nothing. Returns no promise if it returns none. */
  notify(call: (spout: UserSpout) => unknown): Promise<void> | undefined {
    const report = (error: unknown): void => this.#invocation.report('execute', error);
    try {
      const result = call(this.spout);
      if (isThenable(result)) return settle(this.#invocation.ports.clock, result).catch(report);
    } catch (error) {
      report(error);
    }
    return undefined;
  }

  async close(): Promise<void> {
    this.buffer.open = false;
    await this.notify((spout) => spout.close?.());
    this.draft = undefined;
  }
}

/** The search ends at windows in event time, whose results have times and marks of their own. */
function timestampsDownstream({ components }: Plan, spout: ComponentPlan): TimestampPlan[] {
  const reached = new Set([spout]);
  for (const { id, windowed, eventTime } of reached) {
    if (windowed && eventTime) continue;
    for (const bolt of components) if (bolt.inputs.some(({ source }) => source === id)) reached.add(bolt);
  }
  return [...reached].flatMap(({ eventTime }) => eventTime ?? []);
}
