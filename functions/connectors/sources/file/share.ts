// Which task emits which rows. Each task works this out alone, so it is as fixed as a stored format.
import { createHash } from 'node:crypto';

const STRIPE_BYTES = 1024 * 1024;

export interface Task {
  readonly index: number;
  readonly count: number;
}

/** A file's stripes are dealt round the tasks, beginning with the task that its name picks. */
export class Share {
  readonly #task: Task;
  readonly #firstOwner: number;

  constructor(fileName: string, task: Task) {
    this.#task = task;
    this.#firstOwner = createHash('sha256').update(fileName).digest().readUInt32BE(0) % task.count;
  }

  /** The first owner also takes what cannot be dealt: a compressed file, or the report of a bad one. */
  get isFirst(): boolean {
    return this.owns(0);
  }

  owns(offset: number): boolean {
    return (this.#firstOwner + Math.floor(offset / STRIPE_BYTES)) % this.#task.count === this.#task.index;
  }

  ownsAnyOf(sizeBytes: number): boolean {
    const { index, count } = this.#task;
    return this.isFirst || ((index - this.#firstOwner + count) % count) * STRIPE_BYTES < sizeBytes;
  }
}
