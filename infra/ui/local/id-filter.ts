import type { Lineage } from '../../../shared/wire/lineage.js';

const MASK = 0xfffff;

/** A counting Bloom filter of tuple ids. It rules most tuples out by their lineage, which spares making their ids. */
export class IdFilter {
  readonly #counts = new Uint16Array(MASK + 1);

  mayHave({ a, b, slot }: Lineage): boolean {
    return this.#counts[(a ^ slot) & MASK] !== 0 && this.#counts[(b ^ slot) & MASK] !== 0;
  }

  add(id: string): void {
    this.#count(id, 1);
  }

  delete(id: string): void {
    this.#count(id, -1);
  }

  /** An id is its lineage's words and slot, in hexadecimal. */
  #count(id: string, change: number): void {
    const slot = parseInt(id.slice(-2), 16);
    for (const word of [id.slice(0, 8), id.slice(8, 16)])
      this.#counts[(parseInt(word, 16) ^ slot) & MASK]! += change;
  }
}
