import { visitLetters, type Letter } from '../../operate/dead-letters.js';
import type { Target } from '../../operate/target.js';
import { LETTERS_PER_PAGE, letterView } from '../letters.js';
import type { LetterPage } from '../snapshot.js';

/** To reach a page, a reader must hold all the letters before it. */
const MOST_LETTERS = 500;

/** A deployed topology's dead letters, in the order that SQS gave them. Reading hides them for a moment, so each is read once. */
export class LetterPages {
  readonly #target: Target;
  readonly #read = new Map<string, Letter>();
  #count = 0;

  constructor(target: Target) {
    this.#target = target;
  }

  /** Once some have been redriven or purged, those read so far may be among them. */
  recount(count: number): void {
    if (count < this.#count) this.#read.clear();
    this.#count = count;
  }

  async page(asked: number): Promise<LetterPage> {
    const reachable = Math.min(this.#count, MOST_LETTERS);
    const from = asked > 0 && asked < reachable ? asked : 0;
    const to = Math.min(from + LETTERS_PER_PAGE, reachable);
    await visitLetters(
      this.#target,
      { selects: ({ id }) => !this.#read.has(id), limit: to - this.#read.size },
      (letters) => {
        for (const letter of letters) this.#read.set(letter.id, letter);
        return [];
      },
    );
    return {
      count: this.#count,
      shown: [...this.#read.values()].slice(from, to).map((letter) => letterView(letter.id, letter)),
      skipped: from,
      previous: from > 0 ? from - LETTERS_PER_PAGE : undefined,
      next: to < reachable ? to : undefined,
    };
  }

  find(id: string): Letter | undefined {
    return this.#read.get(id);
  }
}
