// The counts, rates and lags of a run's components and edges.
import { performance } from 'node:perf_hooks';
import type { Activity, TaskRef } from '../../../functions/runtime/ports.js';
import { inputName, queuesOfTask } from '../../../shared/plan/names.js';
import type { ComponentPlan, InputPlan } from '../../../shared/plan/plan.js';
import { upstreamFirst } from '../../../shared/plan/upstream-first.js';
import { edgeLabel } from '../../common/labels.js';
import { isEventSpout, queuesOf } from '../../common/plan-queries.js';
import type { LocalRun } from '../../local/local-run.js';
import type { TaskTotals } from '../../local/observe/run-monitor.js';
import type { ComponentView, EdgeView, Figures } from '../snapshot.js';
import { plannedView } from '../tasks/commits.js';
import { SAMPLE_PERIOD_MS, Samples } from './samples.js';

/** By component. */
type Totals = ReadonlyMap<string, readonly TaskTotals[]>;

function sum<T>(items: Iterable<T>, valueOf: (item: T) => number): number {
  let total = 0;
  for (const item of items) total += valueOf(item);
  return total;
}

function emittedBy(tasks: readonly TaskTotals[]): number {
  return sum(tasks, ({ emitted }) => sum(emitted.values(), Number));
}

/** A direct grouping gives each subscriber its own part of a stream, which only that subscriber counts. */
function tuplesOn(totals: Totals, boltId: string, { source, stream, grouping }: InputPlan): number {
  if (grouping === 'direct')
    return sum(totals.get(boltId)!, ({ received }) => received.get(inputName(source, stream)) ?? 0);
  return sum(totals.get(source)!, ({ emitted, stepped }) => emitted.get(stream) ?? stepped.get(stream) ?? 0);
}

export class RunFigures {
  readonly #run: LocalRun;
  readonly #now: () => number;
  readonly #samples = new Samples();
  /** By component and task: the backlog that it last reported, which is all that is known of a scheduled spout's lag. */
  readonly #waitsMs = new Map<string, Map<number, number>>();

  constructor(run: LocalRun, now: () => number) {
    this.#run = run;
    this.#now = now;
    this.sample();
  }

  hear({ component, taskIndex }: TaskRef, { backlogMs }: Activity): void {
    this.#waitsMs.set(
      component,
      (this.#waitsMs.get(component) ?? new Map<number, number>()).set(taskIndex, backlogMs),
    );
  }

  sample(): void {
    const totals = this.#totals();
    const values = new Map<string, number>();
    for (const component of this.#run.plan.components) {
      const { id, kind, inputs } = component;
      const tasks = totals.get(id)!;
      values.set(
        `tuples ${id}`,
        kind === 'spout' ? emittedBy(tasks) : sum(tasks, ({ executed }) => executed),
      );
      values.set(`lag ${id}`, this.#lagMs(component));
      inputs.forEach((input, at) => values.set(`input ${at} ${id}`, tuplesOn(totals, id, input)));
    }
    this.#samples.add(performance.now(), values);
  }

  edges(): EdgeView[] {
    const totals = this.#totals();
    return upstreamFirst(this.#run.plan).flatMap(({ id, inputs }) =>
      inputs.map((input, at) => ({
        from: input.source,
        to: id,
        grouping: edgeLabel(this.#run.plan, input),
        tuples: tuplesOn(totals, id, input),
        perSecond: this.#samples.rates(`input ${at} ${id}`).at(-1) ?? 0,
      })),
    );
  }

  /** Upstream first. */
  components(): ComponentView[] {
    const totals = this.#totals();
    return upstreamFirst(this.#run.plan).map((component) => {
      const { id } = component;
      const tasks = totals.get(id)!;
      const executed = sum(tasks, (task) => task.executed);
      const shares =
        executed > 0 && tasks.length > 1 ? tasks.map((task) => task.executed / executed) : undefined;
      return {
        ...plannedView(component),
        ...this.#figuresOf(component, tasks),
        skew: shares && Math.max(...shares) * shares.length,
        lagMs: this.#lagMs(component),
        history: {
          stepMs: SAMPLE_PERIOD_MS,
          perSecond: this.#samples.rates(`tuples ${id}`),
          lagMs: this.#samples.peaks(`lag ${id}`),
        },
        tasks: tasks.map((task, index) => ({
          ...this.#figuresOf(component, [task]),
          share: shares?.[index],
        })),
      };
    });
  }

  #totals(): Totals {
    const totals = new Map<string, TaskTotals[]>(this.#run.plan.components.map(({ id }) => [id, []]));
    for (const task of this.#run.totals()) totals.get(task.component)?.push(task);
    return totals;
  }

  #figuresOf(component: ComponentPlan, tasks: readonly TaskTotals[]): Figures {
    const timed = sum(tasks, (task) => (component.kind === 'spout' ? task.acked : task.executed));
    return {
      emitted: emittedBy(tasks),
      acked: sum(tasks, (task) => task.acked),
      failed: sum(tasks, (task) => task.failed),
      latencyMs: timed > 0 ? sum(tasks, (task) => task.latencyMs) / timed : undefined,
      backlog: this.#backlogOf(component, tasks),
    };
  }

  /** Undefined for a scheduled spout, whose source cannot be asked. */
  #backlogOf(component: ComponentPlan, tasks: readonly TaskTotals[]): number | undefined {
    const { feeds, cloud } = this.#run;
    if (component.kind === 'spout')
      return isEventSpout(component) ? feeds.backlogOf(component.id) : undefined;
    const queues = tasks.flatMap(({ taskIndex }) => queuesOfTask(component, taskIndex));
    return sum(queues, (queue) => cloud.queues.depth(queue));
  }

  /** The age of the oldest input that is waiting or in hand. */
  #lagMs(component: ComponentPlan): number {
    const { feeds, cloud } = this.#run;
    const { id, kind } = component;
    if (kind === 'spout' && !isEventSpout(component))
      return Math.max(0, ...(this.#waitsMs.get(id)?.values() ?? []));
    const arrivals =
      kind === 'spout'
        ? [feeds.oldestAtMsOf(id)]
        : queuesOf(component).map((queue) => cloud.queues.oldestAtMs(queue));
    return Math.max(0, this.#now() - Math.min(...arrivals));
  }
}
