import type { Environment } from '../runtime/handler.js';
import type { Invocation } from '../runtime/invocation.js';
import type { Step } from './pass.js';
import { RateLimit } from './rate-limit.js';
import { BoltTask } from './task.js';
import { TimeBudget } from './time-budget.js';

/** The tasks of one bolt that one environment has served. */
export class BoltTasks {
  readonly #tasks = new Map<number, BoltTask>();

  constructor(readonly environment: Environment) {}

  enter(invocation: Invocation, startingMs?: number): Step {
    const { taskIndex } = invocation.task;
    let task = this.#tasks.get(taskIndex);
    if (!task || task.abandoned)
      this.#tasks.set(taskIndex, (task = new BoltTask(this.environment, invocation)));
    task.enter(invocation);
    const budget = new TimeBudget(invocation.ports.clock, invocation.deadlineMs, startingMs);
    const { maxPerSecond } = invocation.component.settings;
    STORMLESS_RATE_LIMIT: if (maxPerSecond)
      return { invocation, task, budget, rateLimit: new RateLimit(invocation, budget, maxPerSecond) };
    return { invocation, task, budget };
  }

  instances(): ReadonlyMap<number, object> {
    return new Map([...this.#tasks].flatMap(([index, { bolt }]) => (bolt ? [[index, bolt]] : [])));
  }

  async cleanup(): Promise<void> {
    for (const task of this.#tasks.values()) await task.cleanup();
    this.#tasks.clear();
  }
}
