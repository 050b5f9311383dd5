// What `cdk deploy` makes of a plan, made of mocks: queues, functions, mappings and schedules.
import { RELAY_TIMEOUT_MS } from '../../functions/aws/deployment.js';
import { MESSAGE_GROUP } from '../../functions/emit/post.js';
import type { Handler } from '../../functions/handler.js';
import type { Ports } from '../../functions/ports.js';
import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';
import { controlQueue, DEAD_LETTER_QUEUE, queuesOfTask, TIMER_QUEUE } from '../../shared/plan/names.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import { decodeControl, encodeControl, type Control } from '../../shared/wire/control.js';
import type { Cloud } from './cloud.js';
import { Feeds } from './feeds/feeds.js';
import { LocalFunction } from './lambda/local-function.js';
import { Poller } from './lambda/poller.js';
import { mockResources, type MockResources } from './resources/index.js';
import { parseSchedule, type NextFiring } from './schedule-expression.js';
import { isFifo } from './services/send-rules.js';

const MINUTE_MS = 60_000;
const DEFAULT_VISIBILITY_MS = 30_000;
const RELAY = {
  id: '__timers',
  memoryMb: 256,
  timeoutMs: RELAY_TIMEOUT_MS,
  onCycle: false,
  watchFields: false,
};

export interface HandlerFactory {
  component(component: ComponentPlan, ports: Ports): Handler;
  relay(ports: Ports): Handler;
}

export function taskIndexesOf(component: ComponentPlan): number[] {
  return Array.from({ length: component.tasks }, (_, index) => index);
}

export class Deployment {
  readonly plan: Plan;
  readonly cloud: Cloud;
  readonly resources: MockResources;
  readonly feeds: Feeds;
  /** The FIFO queues that feed tasks. */
  readonly taskQueues: string[] = [];
  /** While set, nothing asks a dry spout to look again. */
  draining = false;
  readonly #functions: LocalFunction[] = [];
  readonly #pollers: Poller[] = [];
  #controlsSent = 0;

  constructor(plan: Plan, cloud: Cloud, handlers: HandlerFactory) {
    this.plan = plan;
    this.cloud = cloud;
    this.resources = mockResources(plan, cloud);
    this.feeds = new Feeds(plan, cloud, this.resources);
    cloud.queues.createQueue({ name: DEAD_LETTER_QUEUE, visibilityMs: DEFAULT_VISIBILITY_MS });
    this.#addRelay(handlers);
    for (const component of plan.components) this.#addComponent(component, handlers);
    for (const component of plan.components) this.#scheduleSpout(component);
    if (plan.components.some(({ settings }) => settings.tickMs !== undefined)) this.#scheduleTicks();
    this.#repeat(parseSchedule('rate(1 minute)'), () =>
      [...this.#pollers, this.feeds].forEach((each) => each.billIdleMinute()),
    );
  }

  get isRunning(): boolean {
    return this.#functions.some((each) => each.isRunning);
  }

  sendToTasks(component: ComponentPlan, control: Control): void {
    for (const index of taskIndexesOf(component))
      this.#send(component.id, controlQueue(component, index), control);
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
    void Promise.all(this.#functions.map((each) => each.shutdown())).then(end);
    await scheduler.until(() => over);
    scheduler.stop();
  }

  #addRelay(handlers: HandlerFactory): void {
    const target = new LocalFunction(this.cloud, {
      ...RELAY,
      createHandler: (ports) => handlers.relay(ports),
    });
    this.#functions.push(target);
    this.cloud.queues.createQueue({ name: TIMER_QUEUE, visibilityMs: DEFAULT_VISIBILITY_MS });
    const task = { component: RELAY.id, taskIndex: 0 };
    this.#pollers.push(new Poller(this.cloud, { queue: TIMER_QUEUE, target, task }));
  }

  #addComponent(component: ComponentPlan, handlers: HandlerFactory): void {
    const { id, kind, onCycle, settings } = component;
    const target = new LocalFunction(this.cloud, {
      id,
      onCycle,
      memoryMb: settings.memoryMb,
      timeoutMs: settings.timeoutMs,
      watchFields: kind === 'bolt',
      createHandler: (ports) => handlers.component(component, ports),
    });
    this.#functions.push(target);
    this.feeds.connect(component, target);
    const isUnwanted = (body: string): boolean => this.draining && decodeControl(body)?.kind === 'poll';
    for (const taskIndex of taskIndexesOf(component)) {
      for (const queue of queuesOfTask(component, taskIndex)) {
        this.cloud.queues.createQueue({
          name: queue,
          visibilityMs: settings.timeoutMs,
          redrive: { queue: DEAD_LETTER_QUEUE, maxReceiveCount: AWS_LIMITS.sqs.maxReceiveCount },
          contentDeduplication: component.inputs.length === 0,
        });
        this.taskQueues.push(queue);
        this.#pollers.push(
          new Poller(this.cloud, { queue, target, task: { component: id, taskIndex }, isUnwanted }),
        );
      }
    }
  }

  #scheduleSpout(spout: ComponentPlan): void {
    if (spout.trigger?.type !== 'schedule') return;
    const fire = (atMs: number): void => {
      for (const index of taskIndexesOf(spout)) this.#fire(spout.id, controlQueue(spout, index), atMs);
    };
    this.#repeat(parseSchedule(spout.trigger.expression), (atMs) => this.draining || fire(atMs));
    fire(this.cloud.scheduler.now());
  }

  /** A firing brings the ticks of the minute after next, so the first minute needs one from before the start. */
  #scheduleTicks(): void {
    const fire = (atMs: number): void => this.#fire(RELAY.id, TIMER_QUEUE, atMs);
    fire(this.cloud.scheduler.now() - MINUTE_MS);
    fire(this.cloud.scheduler.now());
    this.#repeat(parseSchedule('rate(1 minute)'), fire);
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
