import type { Invocation } from '../runtime/invocation.js';
import { TaskLog } from './log.js';
import { firstTasksOf, guardShape, type ShapeRecord } from './shapes.js';

/** State takes several times its encoded size in memory, and the running task needs room too. */
const MEMORY_SHARE = 1 / 16;

/** The logs that one environment keeps warm. Lambda may give it any task, so the least recent make way. */
export class WarmLogs {
  readonly #logs = new Map<string, TaskLog>();
  #shape: ShapeRecord | undefined;

  /** By default, a share of the memory of the function that the logs' own component has. */
  constructor(private readonly budgetBytes?: number) {}

  /** Undefined if it is not warm. */
  sizeBytesOf(origin: string): number | undefined {
    return this.#logs.get(origin)?.ledger.sizeBytes;
  }

  forget(origin: string): void {
    this.#logs.delete(origin);
  }

  /** Up to date. A failure that retrying cannot cure is reported as the state's. */
  async open(invocation: Invocation): Promise<TaskLog> {
    const { component, origin, ports } = invocation;
    const log = this.#logs.get(origin) ?? new TaskLog(origin);
    this.#logs.delete(origin);
    this.#evict(this.budgetBytes ?? component.settings.memoryMb * 2 ** 20 * MEMORY_SHARE);
    this.#logs.set(origin, log);
    const warm = log.sequence > 0 ? log.ledger : undefined;
    try {
      [this.#shape] = await Promise.all([
        component.stateful ? (this.#shape ?? guardShape(ports.state, component)) : undefined,
        log.refresh(ports),
      ]);
    } catch (error) {
      // The refresh may still be under way, and must not go on under the next step.
      this.#logs.delete(origin);
      if (/^(Topology|(Newer)?Format)Error$/.test((error as Error).name)) invocation.report('state', error);
      throw error;
    }
    if (this.#shape) log.firstTasks = firstTasksOf(this.#shape);
    // A copy that has fallen behind a snapshot is replaced by a new ledger.
    if (log.sequence > 0 && log.ledger !== warm) invocation.activity.stateLoads++;
    return log;
  }

  #evict(budgetBytes: number): void {
    let sizeBytes = [...this.#logs.values()].reduce((sum, { ledger }) => sum + ledger.sizeBytes, 0);
    for (const [origin, { ledger }] of this.#logs) {
      if (sizeBytes <= budgetBytes) return;
      sizeBytes -= ledger.sizeBytes;
      this.#logs.delete(origin);
    }
  }
}
