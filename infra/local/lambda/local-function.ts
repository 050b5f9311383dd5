import type { Cloud } from '../cloud.js';
import { drawMishap } from '../faults/mishap.js';
import type { Appointment } from '../time/scheduler.js';
import { FieldWatch } from './field-watch.js';
import { Sandbox, type Call, type FunctionSpec, type Outcome } from './sandbox.js';

/** Lambda does not say how long it keeps an idle environment. Minutes is what its users see. */
export const IDLE_RECYCLE_MS = 5 * 60_000;
/** A guess at an invocation's request boundaries, until one has returned. */
const FIRST_BOUNDARIES = 12;

interface Warm {
  readonly sandbox: Sandbox;
  readonly recycling: Appointment;
}

/** One Lambda function: finds each invocation an execution environment, and recycles them. */
export class LocalFunction {
  readonly spec: FunctionSpec;
  readonly #cloud: Cloud;
  /** By the task that each served last, the most recently used last. No list is empty. */
  readonly #warm = new Map<number, Warm[]>();
  readonly #busy = new Set<Sandbox>();
  readonly #zombies = new Set<Sandbox>();
  readonly #fields: FieldWatch;
  #usualBoundaries = FIRST_BOUNDARIES;

  constructor(cloud: Cloud, spec: FunctionSpec) {
    this.#cloud = cloud;
    this.spec = spec;
    this.#fields = new FieldWatch(spec.id);
  }

  get isRunning(): boolean {
    if (this.#busy.size > 0) return true;
    for (const zombie of this.#zombies) if (!zombie.isAlive) this.#zombies.delete(zombie);
    return this.#zombies.size > 0;
  }

  async invoke<T>(call: Call<T>): Promise<Outcome<T>> {
    const { faults, dice } = this.#cloud;
    const { taskIndex } = call.task;
    const sandbox = this.#takeWarm(taskIndex) ?? new Sandbox(this.#cloud, this.spec);
    this.#busy.add(sandbox);
    const outcome = await sandbox.invoke(call, drawMishap(faults, dice, this.#usualBoundaries));
    this.#busy.delete(sandbox);
    if (outcome.kind === 'killed') {
      this.#warnOfLostFields(sandbox);
      if (sandbox.isAlive) this.#zombies.add(sandbox);
      return outcome;
    }
    // The longer of late invocations, so that short ones in between do not hide its boundaries.
    this.#usualBoundaries = Math.max(sandbox.boundaries, Math.floor(this.#usualBoundaries * 0.75));
    this.#fields.remember(this.#watchedInstances(sandbox));
    if (dice.chance(faults.recycle)) this.#recycle(sandbox);
    else this.#keepWarm(sandbox, taskIndex);
    return outcome;
  }

  async shutdown(): Promise<void> {
    const warm = [...this.#warm.values()].flat();
    for (const { recycling } of warm) this.#cloud.scheduler.cancel(recycling);
    for (const zombie of this.#zombies) zombie.kill();
    this.#warm.clear();
    await Promise.all([...warm.map(({ sandbox }) => sandbox), ...this.#busy].map((each) => each.shutdown()));
  }

  /** Lambda may keep a task on its own environments, or not. Only the `recycle` fault mixes them. */
  #takeWarm(taskIndex: number): Sandbox | undefined {
    const borrows = this.#cloud.faults.recycle > 0 && !this.#warm.has(taskIndex);
    const [owner] = borrows ? this.#warm.keys() : [taskIndex];
    const warm = owner === undefined ? undefined : this.#warm.get(owner)?.at(-1);
    if (!warm) return undefined;
    this.#forget(warm, owner!);
    // Its thread may have died while it was idle.
    return warm.sandbox.isAlive ? warm.sandbox : this.#takeWarm(taskIndex);
  }

  #keepWarm(sandbox: Sandbox, taskIndex: number): void {
    const { scheduler } = this.#cloud;
    const warm: Warm = {
      sandbox,
      recycling: scheduler.at(scheduler.now() + IDLE_RECYCLE_MS, () => {
        this.#forget(warm, taskIndex);
        this.#recycle(sandbox);
      }),
    };
    this.#warm.set(taskIndex, [...(this.#warm.get(taskIndex) ?? []), warm]);
  }

  #forget(warm: Warm, taskIndex: number): void {
    this.#cloud.scheduler.cancel(warm.recycling);
    const others = this.#warm.get(taskIndex)?.filter((each) => each !== warm) ?? [];
    if (others.length > 0) this.#warm.set(taskIndex, others);
    else this.#warm.delete(taskIndex);
  }

  #recycle(sandbox: Sandbox): void {
    this.#warnOfLostFields(sandbox);
    sandbox.retire();
  }

  #watchedInstances(sandbox: Sandbox): Iterable<object> {
    return this.spec.watchFields && sandbox.handler ? sandbox.handler.instances().values() : [];
  }

  #warnOfLostFields(sandbox: Sandbox): void {
    for (const warning of this.#fields.losses(this.#watchedInstances(sandbox)))
      this.#cloud.monitor.warn(warning);
  }
}
