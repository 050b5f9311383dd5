import type { Cloud } from '../cloud.js';
import { drawMishap } from '../faults/mishap.js';
import { boltsIn, FieldWatch } from './field-watch.js';
import { Sandbox, type Call, type FunctionSpec, type Outcome } from './sandbox.js';
import { WarmPool } from './warm-pool.js';
import type { BoltInstance } from '../../../functions/runtime/handler.js';

/** A guess at an invocation's request boundaries, until one has returned. */
const FIRST_BOUNDARIES = 12;

/** A component's Lambda function, or its executors: finds each invocation an environment, and recycles them. */
export class LocalFunction {
  spec: FunctionSpec;
  readonly #cloud: Cloud;
  /** By executor. */
  readonly #pools = new Map<number, WarmPool>();
  readonly #busy = new Set<Sandbox>();
  readonly #zombies = new Set<Sandbox>();
  readonly #fields = new FieldWatch();
  /** By task: the environment that served it last, held weakly so that a dead one's state is freed. */
  readonly #lastServed = new Map<number, WeakRef<Sandbox>>();
  #moves = 0;
  #usualBoundaries = FIRST_BOUNDARIES;

  constructor(cloud: Cloud, spec: FunctionSpec) {
    this.#cloud = cloud;
    this.spec = spec;
  }

  get isRunning(): boolean {
    if (this.#busy.size > 0) return true;
    for (const zombie of this.#zombies) if (!zombie.isAlive) this.#zombies.delete(zombie);
    return this.#zombies.size > 0;
  }

  /** An invocation that began before the last update has yet to end. */
  get isRunningOldCode(): boolean {
    return [...this.#busy, ...this.#zombies].some(({ spec, isAlive }) => isAlive && spec !== this.spec);
  }

  /** As on Lambda, the invocations under way end with the code that they began with. */
  update(spec: FunctionSpec): void {
    this.spec = spec;
    for (const pool of this.#pools.values()) for (const idle of pool.takeAll()) this.#recycle(idle);
  }

  async invoke<T>(call: Call<T>): Promise<Outcome<T>> {
    const { faults, dice, assumptions } = this.#cloud;
    const pool = this.#poolOf(call.task.taskIndex);
    const sandbox = pool.take() ?? new Sandbox(this.#cloud, this.spec);
    this.#watchMove(call.task.taskIndex, sandbox);
    this.#busy.add(sandbox);
    if (!sandbox.handler && assumptions.coldStartMs > 0) await sandbox.startCold(assumptions.coldStartMs);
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
    if (dice.chance(faults.recycle) || sandbox.spec !== this.spec) this.#recycle(sandbox);
    else pool.keep(sandbox);
    return outcome;
  }

  async shutdown(): Promise<void> {
    const warm = [...this.#pools.values()].flatMap((pool) => pool.takeAll());
    for (const zombie of this.#zombies) zombie.kill();
    await Promise.all([...warm, ...this.#busy].map((each) => each.shutdown()));
  }

  #poolOf(taskIndex: number): WarmPool {
    const executor = this.spec.executorOf?.(taskIndex) ?? 0;
    const pool =
      this.#pools.get(executor) ?? new WarmPool(this.#cloud.scheduler, (idle) => this.#recycle(idle));
    this.#pools.set(executor, pool);
    return pool;
  }

  #recycle(sandbox: Sandbox): void {
    this.#warnOfLostFields(sandbox);
    sandbox.retire();
  }

  #watchedInstances(sandbox: Sandbox): BoltInstance[] {
    return boltsIn(sandbox.handler, this.spec.watchFields ? this.spec.id : undefined);
  }

  #watchMove(taskIndex: number, to: Sandbox): void {
    if (!this.spec.watchFields) return;
    const from = this.#lastServed.get(taskIndex)?.deref();
    if (from === to) return;
    this.#lastServed.set(taskIndex, new WeakRef(to));
    // Comparing fields is slow and tasks move at most steps, so only moves 1, 2, 4, 8 and so on are checked.
    if (!from?.isAlive || !Number.isInteger(Math.log2(++this.#moves))) return;
    const left = from.handler?.instances().get(taskIndex);
    for (const warning of this.#fields.losses(left ? [[this.spec.id, left]] : [], 'moved'))
      this.#cloud.monitor.warn(warning);
  }

  #warnOfLostFields(sandbox: Sandbox): void {
    for (const warning of this.#fields.losses(this.#watchedInstances(sandbox)))
      this.#cloud.monitor.warn(warning);
  }
}
