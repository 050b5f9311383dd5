import { decodeDeadLetter, type DecodedDeadLetter } from '../../../functions/emit/dead-letters.js';
import { DEAD_LETTER_QUEUE } from '../../../shared/plan/names.js';
import type { LocalRun } from '../../local/local-run.js';
import { LETTERS_PER_PAGE, letterView } from '../letters.js';
import type { DeadLetterView, LetterPage } from '../snapshot.js';

/** A run's dead letters, newest first. They are counted from the oldest, so a page stays put as more come. */
export class LetterPages {
  readonly #run: LocalRun;
  /** A letter may be long, so it is decoded once for its line. */
  readonly #views = new Map<string, DeadLetterView>();

  constructor(run: LocalRun) {
    this.#run = run;
  }

  /** With no `from`, the newest. */
  async page(from?: number): Promise<LetterPage> {
    const all = [...this.#run.cloud.queues.peek(DEAD_LETTER_QUEUE)];
    const newestFrom = Math.max(0, all.length - LETTERS_PER_PAGE);
    from = Math.min(from ?? Infinity, newestFrom);
    const shown: DeadLetterView[] = [];
    for (const { id, body } of all.slice(Math.max(0, from), from + LETTERS_PER_PAGE).reverse()) {
      if (!this.#views.has(id)) this.#views.set(id, letterView(id, await this.#decode(body)));
      shown.push(this.#views.get(id)!);
    }
    return {
      count: all.length,
      shown,
      skipped: newestFrom - from,
      previous: from < newestFrom ? from + LETTERS_PER_PAGE : undefined,
      next: from > 0 ? from - LETTERS_PER_PAGE : undefined,
    };
  }

  async find(id: string): Promise<DecodedDeadLetter | undefined> {
    for (const message of this.#run.cloud.queues.peek(DEAD_LETTER_QUEUE))
      if (message.id === id) return this.#decode(message.body);
    return undefined;
  }

  #decode(body: string): Promise<DecodedDeadLetter> {
    return decodeDeadLetter(body, this.#run.stored.blobs);
  }
}
