// One inline bolt, as a spout's environment keeps it: its instances, and whether it has lately been quick.
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { NO_EDGE, packFrom, unpack } from '../../shared/wire/envelope.js';
import type { Outgoing } from '../emit/output.js';
import { cleanUpFused } from '../execute/fused.js';
import type { Input } from '../execute/input.js';
import type { PassResult, Step } from '../execute/pass.js';
import { BoltTasks } from '../execute/tasks.js';
import { allOf, groupBy } from '../runtime/collections.js';
import type { BoltInstance, Environment } from '../runtime/handler.js';
import { Invocation } from '../runtime/invocation.js';
import type { PackedBatch } from '../send/batches.js';

/** No tuple starts after this much of an inline step, and a bolt whose step has taken longer counts as slow. */
const QUICK_MS = 500;
/** How long a slow or failing bolt is left to its queues. It starts short, as a snapshot or a cold start is slow once. */
const BACKOFF_MS = { first: 2000, longest: 60_000 };
const NO_BACKOFF = { fromCount: Infinity, untilMs: 0, nextMs: BACKOFF_MS.first };
/** Past this many tuples, a bolt's tasks do better on processors of their own. */
const LARGE_BATCH = 2048;

/** An envelope, and the batch that it belongs to. */
export interface Offer {
  readonly batch: PackedBatch;
  readonly envelope: Outgoing;
}

/** One batch of a spout, on its way through the spout's guests. */
export interface Visit {
  readonly host: Invocation;
  /** The spout's, and then those that stateful guests have made of it. */
  readonly batches: PackedBatch[];
  /** For each stateful step that has made batches: sends what is left of them, and records how they fared. */
  readonly closers: (() => Promise<void>)[];
}

export abstract class Guest {
  protected readonly bolt: ComponentPlan;
  readonly #host: Environment;
  /** By task index. Its tasks run side by side, so each needs its own instances of the bolts that are fused into it. */
  readonly #tasks = new Map<number, BoltTasks>();
  /** Until `untilMs`, batches of `fromCount` tuples or more take the queues. */
  #backoff = NO_BACKOFF;

  constructor(host: Environment, bolt: ComponentPlan) {
    this.bolt = bolt;
    this.#host = host;
  }

  /** Runs some or all of one task's envelopes, in order, and calls `consume` for them. False if the bolt cannot work here. */
  protected abstract runTask(step: Step, offers: readonly Offer[], visit: Visit): Promise<boolean>;

  /** Takes the envelopes for this bolt out of the visit's batches, unless they are better off in its queues. */
  async run(visit: Visit): Promise<void> {
    const { host } = visit;
    const offers = this.#offersIn(visit.batches);
    const count = offers.reduce((sum, { envelope }) => sum + envelope.count, 0);
    const startMs = host.now();
    // Nobody knows when an untracked tuple has left its queue. So it takes the queue, as do those that follow it.
    if (offers.some(({ envelope }) => envelope.hasUntracked))
      this.#backoff = { ...NO_BACKOFF, fromCount: 0, untilMs: startMs + BACKOFF_MS.longest };
    if (count === 0 || (count > LARGE_BATCH && this.bolt.tasks > 1)) return;
    if (count >= this.#backoff.fromCount && startMs < this.#backoff.untilMs) return;

    const byTask = groupBy(offers, ({ envelope }) => envelope.channel.taskId);
    const steps = [...byTask].map(([taskId, own]) => this.#step(taskId, own, visit));
    const isHealthy = (await allOf(steps)).every(Boolean);
    const { fromCount, nextMs } = this.#backoff;
    if (!isHealthy || host.now() - startMs > QUICK_MS) {
      const untilMs = host.now() + nextMs;
      this.#backoff = {
        // A much smaller batch may still be quick.
        fromCount: isHealthy ? count / 4 : 0,
        untilMs,
        nextMs: Math.min(2 * nextMs, BACKOFF_MS.longest),
      };
    } else if (count >= fromCount) this.#backoff = NO_BACKOFF;
  }

  *instances(): Iterable<BoltInstance> {
    for (const tasks of this.#tasks.values())
      for (const instance of tasks.instances().values()) yield [this.bolt.id, instance];
  }

  async cleanup(): Promise<void> {
    for (const tasks of this.#tasks.values()) {
      await tasks.cleanup();
      await cleanUpFused(tasks.environment);
    }
  }

  /** A retry takes the queue, where a death can be pinned on it. */
  #offersIn(batches: readonly PackedBatch[]): Offer[] {
    const { firstTaskId, tasks } = this.bolt;
    return batches
      .filter(({ label }) => label.attempts === 0)
      .flatMap((batch) => batch.outgoing.map((envelope) => ({ batch, envelope })))
      .filter(
        ({ envelope: { channel } }) => channel.taskId >= firstTaskId && channel.taskId < firstTaskId + tasks,
      );
  }

  async #step(taskId: number, offers: readonly Offer[], visit: Visit): Promise<boolean> {
    const { firstTaskId, settings } = this.bolt;
    const deadlineMs = Math.min(visit.host.deadlineMs, visit.host.now() + settings.timeoutMs);
    const taskIndex = taskId - firstTaskId;
    const tasks = this.#tasks.get(taskIndex) ?? new BoltTasks({ ...this.#host, component: this.bolt });
    this.#tasks.set(taskIndex, tasks);
    const invocation = new Invocation(tasks.environment, taskIndex, deadlineMs);
    const { activity } = invocation;
    invocation.isInline = true;
    try {
      const isHealthy = await this.runTask(tasks.enter(invocation, QUICK_MS), offers, visit);
      // The host may lack something that the bolt's own function has, such as a grant.
      return isHealthy && (activity.failed === 0 || activity.acked > 0);
    } finally {
      invocation.reportActivity();
    }
  }
}

export function inputOf({ batch, envelope }: Offer): Input {
  return { data: { envelope: unpack(envelope, NO_EDGE, batch.label.hops + 1), from: 0, edge: NO_EDGE } };
}

/** Takes what a pass has done out of the batches. False if it has left some, which then goes to the queue. */
export function consume(offers: readonly Offer[], { finished, rest }: PassResult): boolean {
  for (const { batch, envelope } of offers.slice(0, finished))
    batch.outgoing.splice(batch.outgoing.indexOf(envelope), 1);
  const next = offers[finished];
  if (!next) return true;
  const { batch, envelope } = next;
  batch.leavesInOrder = true;
  if (rest?.from) {
    const left = { channel: envelope.channel, ...packFrom(inputOf(next).data!.envelope, rest.from) };
    batch.outgoing[batch.outgoing.indexOf(envelope)] = left;
  }
  return false;
}
