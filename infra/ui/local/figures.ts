import { queuesOfTask } from '../../../shared/plan/names.js';
import type { ComponentPlan } from '../../../shared/plan/plan.js';
import type { TaskTotals } from '../../local/observe/run-monitor.js';
import type { ComponentView, Figures } from '../snapshot.js';

export function sum<T>(items: Iterable<T>, valueOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += valueOf(item);
  return total;
}

export function componentView(
  component: ComponentPlan,
  totals: readonly TaskTotals[],
  depthOf: (queue: string) => number,
): ComponentView {
  const { id, kind, stateful } = component;
  const figuresOf = (tasks: readonly TaskTotals[]): Figures => {
    const timed = sum(tasks, (task) => (kind === 'spout' ? task.acked : task.executed));
    const queues = tasks.flatMap(({ taskIndex }) => queuesOfTask(component, taskIndex));
    return {
      emitted: sum(tasks, (task) => sum(task.emitted.values(), Number)),
      acked: sum(tasks, (task) => task.acked),
      failed: sum(tasks, (task) => task.failed),
      latencyMs: timed > 0 ? sum(tasks, (task) => task.latencyMs) / timed : undefined,
      backlog: kind === 'bolt' ? sum(queues, depthOf) : undefined,
    };
  };
  const executed = sum(totals, (task) => task.executed);
  const shares =
    executed > 0 && totals.length > 1 ? totals.map((task) => task.executed / executed) : undefined;
  return {
    id,
    kind,
    stateful,
    ...figuresOf(totals),
    skew: shares && Math.max(...shares) * shares.length,
    tasks: totals.map((task, index) => ({ ...figuresOf([task]), share: shares?.[index] })),
  };
}
