import type { Tap, TaskRef } from '../../../functions/runtime/ports.js';
import type { Tuple } from '../../../shared/model/tuple.js';

function append<T>(lists: Map<string, T[]>, key: string, value: T): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Every tuple, ack and failure of a run, by component. */
export class Recording implements Tap {
  readonly tuples = new Map<string, Tuple[]>();
  readonly ackedIds = new Map<string, unknown[]>();
  readonly failedIds = new Map<string, unknown[]>();

  emitted(task: TaskRef, tuple: Tuple): void {
    append(this.tuples, task.component, tuple);
  }

  acked(task: TaskRef, messageId: unknown): void {
    append(this.ackedIds, task.component, messageId);
  }

  failed(task: TaskRef, messageId: unknown): void {
    append(this.failedIds, task.component, messageId);
  }
}
