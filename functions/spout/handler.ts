import { taskIndexOfQueue } from '../../shared/plan/names.js';
import { cleanUpFused } from '../execute/fused.js';
import { WarmLogs } from '../log/warm-logs.js';
import type { BoltInstance, Delivery, Environment, Handler } from '../runtime/handler.js';
import { Invocation } from '../runtime/invocation.js';
import { readControls } from './controls.js';
import { EventSpoutHandler } from './events/handler.js';
import { wakeSpout } from './scheduled/wake.js';
import { SpoutTask } from './task.js';
import { hostFor, type Host } from '../inline/host.js';

export function createSpoutHandler(environment: Environment): Handler {
  const { id, trigger } = environment.component;
  STORMLESS_SCHEDULED_SPOUT: if (trigger?.type === 'schedule') return new ScheduledSpoutHandler(environment);
  STORMLESS_EVENT_SPOUT: if (trigger) return new EventSpoutHandler(environment);
  throw new Error(`"${id}" is not a spout.`);
}

class ScheduledSpoutHandler implements Handler {
  readonly #environment: Environment;
  readonly #tasks = new Map<number, SpoutTask>();
  readonly #logs = new WarmLogs();
  readonly #host: Host | undefined;

  constructor(environment: Environment) {
    this.#environment = environment;
    this.#host = hostFor(environment);
  }

  async handle({ queue, messages, deadlineMs }: Delivery): Promise<string[]> {
    const invocation = new Invocation(this.#environment, taskIndexOfQueue(queue), deadlineMs);
    try {
      const controls = await readControls(invocation, messages);
      const redelivered = messages.some(({ receiveCount }) => receiveCount > 1);
      invocation.mayBeDeadly = redelivered;
      await wakeSpout(invocation, this.#logs.open(invocation), () => this.#taskFor(invocation), {
        controls,
        redelivered,
      });
      return [];
    } finally {
      invocation.reportActivity();
    }
  }

  instances(): ReadonlyMap<number, object> {
    return new Map([...this.#tasks].map(([index, { spout }]) => [index, spout]));
  }

  guests(): BoltInstance[] {
    return this.#host?.instances() ?? [];
  }

  /** Each run has closed its spout already. */
  async shutdown(): Promise<void> {
    await cleanUpFused(this.#environment);
    await this.#host?.cleanup();
  }

  /** A stateful spout starts each run anew, since its fields may be ahead of what it committed. */
  #taskFor(invocation: Invocation): SpoutTask {
    const { taskIndex } = invocation.task;
    const warm = invocation.component.stateful ? undefined : this.#tasks.get(taskIndex);
    const task = warm ?? new SpoutTask(this.#environment, invocation, this.#host);
    this.#tasks.set(taskIndex, task);
    return task;
  }
}
