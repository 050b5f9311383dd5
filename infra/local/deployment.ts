// What `cdk deploy` makes of a plan, made of mocks: queues, functions, mappings and schedules.
import { DRAINS_MOCK, type Drains } from '../../functions/connectors/sources/file/writer-wait.js';
import { MESSAGE_GROUP } from '../../functions/emit/transport.js';
import type { Handler } from '../../functions/runtime/handler.js';
import type { Ports } from '../../functions/runtime/ports.js';
import { executorOf } from '../../shared/plan/executors.js';
import { componentOf } from '../../shared/plan/lookup.js';
import { controlQueue, DEAD_LETTER_QUEUE, TIMER_QUEUE } from '../../shared/plan/names.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import { RELAY_MEMORY_MB, RELAY_TIMEOUT_MS, RELAY_VISIBILITY_MS } from '../../shared/plan/relay.js';
import { taskIndexesOf } from '../../shared/plan/task-indexes.js';
import { parseSchedule } from '../../shared/plan/schedule.js';
import { decodeControl, encodeControl, type Control } from '../../shared/wire/control.js';
import { RELAY_ID } from '../common/plan-queries.js';
import type { Cloud } from './cloud.js';
import { Feeds } from './feeds/feeds.js';
import { LocalFunction } from './lambda/local-function.js';
import { Poller } from './lambda/poller.js';
import type { FunctionSpec } from './lambda/sandbox.js';
import { mockResources, type MockResources } from './resources/index.js';
import { firingsOf, type NextFiring } from './schedule-expression.js';
import { isFifo } from './services/send-rules.js';
import { TaskQueues } from './task-queues.js';

const MINUTE_MS = 60_000;
const DEFAULT_VISIBILITY_MS = 30_000;
const RELAY = {
  id: RELAY_ID,
  memoryMb: RELAY_MEMORY_MB,
  timeoutMs: RELAY_TIMEOUT_MS,
  onCycle: false,
  watchFields: false,
};

export interface HandlerFactory {
  component(component: ComponentPlan, ports: Ports, plan: Plan): Handler;
  relay(ports: Ports, plan: Plan): Handler;
}

/**
 * When scheduled spouts are woken.
 * - `exact`: as on AWS, where a rate fires at the start and a cron does not. A drain wakes one that still waits.
 * - `eager`: a cron fires at the start too.
 * - `once`: at the start only, and idle polling is not billed, so that idle time takes no work.
 * - `none`: never, and no ticks are made.
 */
export type Schedules = 'exact' | 'eager' | 'once' | 'none';

export interface DeploymentOptions {
  /** `eager` by default. */
  readonly schedules?: Schedules;
  /** The queues that held messages when an earlier run on the same state ended. */
  readonly savedQueues?: readonly string[];
}

export class Deployment implements Drains {
  /** The newest. While it is rolled out, some functions still have the one before. */
  plan: Plan;
  readonly cloud: Cloud;
  readonly resources: MockResources;
  readonly feeds: Feeds;
  readonly taskQueues: TaskQueues;
  /** By component id, and the relay's. */
  readonly functions = new Map<string, LocalFunction>();
  /** While set, nothing asks a dry spout to look again. */
  draining = false;
  isUpdating = false;
  readonly #handlers: HandlerFactory;
  readonly #timerPoller: Poller;
  readonly #wokenByDrain = new Set<ComponentPlan>();
  #controlsSent = 0;

  constructor(plan: Plan, cloud: Cloud, handlers: HandlerFactory, options: DeploymentOptions = {}) {
    const { schedules = 'eager', savedQueues } = options;
    this.plan = plan;
    this.cloud = cloud;
    this.#handlers = handlers;
    this.resources = mockResources(plan, cloud);
    this.feeds = new Feeds(plan, cloud, this.resources);
    cloud.resources.set(DRAINS_MOCK, this);
    this.taskQueues = new TaskQueues(cloud, (body) => this.draining && decodeControl(body)?.kind === 'poll');
    cloud.queues.createQueue({ name: DEAD_LETTER_QUEUE, visibilityMs: DEFAULT_VISIBILITY_MS });
    cloud.queues.createQueue({ name: TIMER_QUEUE, visibilityMs: RELAY_VISIBILITY_MS });
    const task = { component: RELAY_ID, taskIndex: 0 };
    this.#timerPoller = new Poller(cloud, { queue: TIMER_QUEUE, target: this.deploy(RELAY_ID), task });
    for (const component of plan.components) {
      const target = this.deploy(component.id);
      this.feeds.connect(component, target);
      this.taskQueues.add(component, target, savedQueues);
    }
    if (schedules === 'none') return;
    for (const component of plan.components) this.#scheduleSpout(component, schedules);
    if (plan.components.some(({ settings }) => settings.tickMs !== undefined)) this.#scheduleTicks();
    if (schedules === 'once') return;
    this.#repeat(firingsOf('rate(1 minute)'), () =>
      [...this.#pollers, this.feeds].forEach((each) => each.billEmptyReceives()),
    );
  }

  get isRunning(): boolean {
    for (const each of this.functions.values()) if (each.isRunning) return true;
    return this.isUpdating;
  }

  /** No task has anything to do just now. */
  get isIdle(): boolean {
    return (
      !this.isRunning && [...this.taskQueues.names].every((queue) => this.cloud.queues.depth(queue) === 0)
    );
  }

  /** Makes the function of a component or of the relay from the newest plan, or updates it to that. */
  deploy(id: string): LocalFunction {
    const spec = this.#specOf(id, this.plan);
    const known = this.functions.get(id);
    known?.update(spec);
    return known ?? this.functions.set(id, new LocalFunction(this.cloud, spec)).get(id)!;
  }

  sendToTasks(component: ComponentPlan, control: Control): void {
    for (const index of taskIndexesOf(component))
      this.#send(component.id, controlQueue(component, index), control);
  }

  /** From now on, the messages of all other components stay in their queues. */
  pauseAllBut(componentId: string): void {
    this.feeds.stop();
    for (const poller of this.#pollers) if (poller.componentId !== componentId) poller.stop();
  }

  wakeAtNextDrain(spoutId: string): boolean {
    if (!this.draining) this.#wokenByDrain.add(componentOf(this.plan, spoutId));
    return !this.draining;
  }

  /** Wakes the spouts whose schedule has yet to fire, and those that wait for the rest of a row. */
  wakeWaitingSpouts(): void {
    for (const spout of this.#wokenByDrain) this.#wake(spout, this.cloud.scheduler.now());
  }

  /** Gives `cleanup` one message timeout to finish. */
  async shutdown(): Promise<void> {
    const { scheduler } = this.cloud;
    for (const poller of [...this.#pollers, this.feeds]) poller.stop();
    let over = false;
    const end = (): void => {
      over = true;
      scheduler.poke();
    };
    scheduler.at(scheduler.now() + this.plan.settings.messageTimeoutMs, end);
    void Promise.all([...this.functions.values()].map((each) => each.shutdown())).then(end);
    await scheduler.until(() => over);
    scheduler.stop();
  }

  get #pollers(): Poller[] {
    return [this.#timerPoller, ...this.taskQueues.pollers.values()];
  }

  #specOf(id: string, plan: Plan): FunctionSpec {
    if (id === RELAY_ID) return { ...RELAY, createHandler: (ports) => this.#handlers.relay(ports, plan) };
    const component = componentOf(plan, id);
    const { kind, onCycle, settings } = component;
    return {
      id,
      onCycle,
      memoryMb: settings.memoryMb,
      timeoutMs: settings.timeoutMs,
      watchFields: kind === 'bolt',
      executorOf: (taskIndex) => executorOf(component, taskIndex),
      createHandler: (ports) => this.#handlers.component(component, ports, plan),
    };
  }

  #scheduleSpout(spout: ComponentPlan, schedules: Schedules): void {
    if (spout.trigger?.type !== 'schedule') return;
    const { expression } = spout.trigger;
    if (schedules !== 'once')
      this.#repeat(firingsOf(expression), (atMs) => this.draining || this.#wake(spout, atMs));
    if (schedules === 'exact' && parseSchedule(expression).cron) this.#wokenByDrain.add(spout);
    else this.#wake(spout, this.cloud.scheduler.now());
  }

  #wake(spout: ComponentPlan, atMs: number): void {
    this.#wokenByDrain.delete(spout);
    for (const index of taskIndexesOf(spout)) this.#fire(spout.id, controlQueue(spout, index), atMs);
  }

  /** A firing brings the ticks of the minute after next, so the first minute needs one from before the start. */
  #scheduleTicks(): void {
    const fire = (atMs: number): void => this.#fire(RELAY.id, TIMER_QUEUE, atMs);
    fire(this.cloud.scheduler.now() - MINUTE_MS);
    fire(this.cloud.scheduler.now());
    this.#repeat(firingsOf('rate(1 minute)'), fire);
  }

  #repeat(next: NextFiring, action: (atMs: number) => unknown, lastMs = this.cloud.scheduler.now()): void {
    const atMs = next(lastMs);
    if (atMs === undefined) return;
    this.cloud.scheduler.at(atMs, () => {
      action(atMs);
      this.#repeat(next, action, atMs);
    });
  }

  #fire(payer: string, queue: string, atMs: number): void {
    const { meter } = this.cloud;
    meter.billTo(payer, () => meter.charge('schedulerFiring'));
    this.#send(payer, queue, { kind: 'schedule', at: new Date(atMs).toISOString() });
  }

  #send(payer: string, queue: string, control: Control): void {
    const ids = isFifo(queue)
      ? { groupId: MESSAGE_GROUP, deduplicationId: `local-${this.#controlsSent++}` }
      : {};
    void this.cloud.meter.billTo(payer, () =>
      this.cloud.queues.send(queue, [{ body: encodeControl(control), ...ids }]),
    );
  }
}
