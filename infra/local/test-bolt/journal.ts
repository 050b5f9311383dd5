import type { Tap, TaskRef } from '../../../functions/runtime/ports.js';
import type { Row, Tuple } from '../../../shared/model/tuple.js';

/** What a bolt under test did, told in the rows that it was fed. */
export class Journal implements Tap {
  readonly emits: { stream: string; values: Row; anchors: Row[] }[] = [];
  readonly acks: Row[] = [];
  readonly failures: { input: Row; reason: string }[] = [];
  readonly #boltId: string;
  /** By message id. */
  readonly #fed: Row[] = [];
  readonly #byTupleId = new Map<string, Row>();

  constructor(boltId: string) {
    this.#boltId = boltId;
  }

  /** Returns the row's message id. */
  add(row: Row): number {
    return this.#fed.push({ ...row }) - 1;
  }

  emitted({ component }: TaskRef, tuple: Tuple, parents: readonly string[]): void {
    if (component !== this.#boltId) return void this.#byTupleId.set(tuple.id, tuple.record);
    const anchors = parents.map((id) => this.#byTupleId.get(id)).filter((row) => row !== undefined);
    this.emits.push({ stream: tuple.getSourceStreamId(), values: tuple.record, anchors });
  }

  acked(_task: TaskRef, messageId: unknown): void {
    this.acks.push(this.#fed[messageId as number]!);
  }

  failed(_task: TaskRef, messageId: unknown, reason: string): void {
    this.failures.push({ input: this.#fed[messageId as number]!, reason });
  }
}
