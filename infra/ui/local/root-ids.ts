import { idSaltOf } from '../../../functions/emit/route.js';
import type { ComponentPlan } from '../../../shared/plan/plan.js';
import { childId, setFromMessageId, type Hash96 } from '../../../shared/wire/lineage.js';

/** An ack names a message id and not a tuple. This makes the tuple's id from it, as the spout's routes do. */
export class RootIds {
  /** By task, one for each stream. */
  readonly #salts: readonly Hash96[][];

  constructor(spout: ComponentPlan) {
    this.#salts = Array.from({ length: spout.tasks }, (_, taskIndex) =>
      spout.streams.map((stream) => idSaltOf(spout, taskIndex, stream.id, 0)),
    );
  }

  /** One for each stream that it may have gone out on. None for a message id that is not a value. */
  of(taskIndex: number, messageId: unknown): string[] {
    const lineage = { a: 0, b: 0, c: 0, slot: 0 };
    try {
      setFromMessageId(lineage, messageId);
    } catch {
      return [];
    }
    return (this.#salts[taskIndex] ?? []).map((salt) => childId(lineage, salt, 0));
  }
}
