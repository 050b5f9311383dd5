import { TopologyError } from '../base/errors.js';

/** The names of a stream's fields, in order. An array of names works wherever this does. */
export class Fields<const K extends string = string> implements Iterable<K> {
  readonly #names: readonly K[];

  constructor(...names: K[]);
  constructor(names: readonly K[]);
  constructor(...names: (K | readonly K[])[]) {
    this.#names = names.flat() as K[];
  }

  size(): number {
    return this.#names.length;
  }

  get(index: number): K {
    const name = this.#names[index];
    if (name === undefined) throw new TopologyError(`No field ${index} among: ${this.#names.join(', ')}.`);
    return name;
  }

  contains(field: string): boolean {
    return this.#names.includes(field as K);
  }

  fieldIndex(field: string): number {
    const index = this.#names.indexOf(field as K);
    if (index < 0) throw new TopologyError(`No field "${field}" among: ${this.#names.join(', ')}.`);
    return index;
  }

  toList(): K[] {
    return [...this.#names];
  }

  [Symbol.iterator](): Iterator<K> {
    return this.#names[Symbol.iterator]();
  }
}

/** A tuple's values by position. A plain array works wherever this does. */
export class Values extends Array<unknown> {
  constructor(...values: unknown[]) {
    // Array's own constructor would take a lone number for a length.
    super();
    this.push(...values);
  }

  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }
}
