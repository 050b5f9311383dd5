// All the aggregates of one step together. A key's sums are stored by name, so that an aggregate may be added or removed.
import type { Row } from '../../model/tuple.js';
import { Aggregation, AGGREGATORS, RECOUNT, type Accumulator, type Members } from './aggregators.js';
import type { Site } from './site.js';

export class Sums {
  readonly names: readonly string[];
  /** Those of a row that the aggregates name. */
  readonly fields: readonly string[];
  /** Some aggregate counts distinct values. */
  readonly hasMembers: boolean;
  readonly #accumulators: readonly Accumulator[];
  readonly #site: Site;

  /** `taken` are the other fields of the result. */
  constructor(site: Site, pick: unknown, taken: readonly string[]) {
    this.#site = site;
    site.checkFunction(pick);
    const picked: unknown = (pick as (of: unknown) => unknown)(AGGREGATORS);
    const entries = picked instanceof Aggregation ? [] : Object.entries(picked ?? {});
    const isValid = entries.length > 0 && entries.every(([, each]) => each instanceof Aggregation);
    site.require(isValid, 'a function that names aggregates, as in (of) => ({ count: of.count() })', picked);
    this.names = entries.map(([name]) => name);
    this.#accumulators = entries.map(([, each]) => (each as Aggregation).accumulator);
    this.fields = this.#accumulators.flatMap(({ field }) => field ?? []);
    this.hasMembers = this.#accumulators.some(({ hasMembers }) => hasMembers);
    const fields = [...taken, ...this.names];
    const twice = fields.find((field, at) => fields.indexOf(field) < at);
    if (twice !== undefined)
      throw site.error(
        `would give its rows the field "${twice}" twice. Rename a key's field or an aggregate.`,
      );
  }

  /** Gives `sums` those that it lacks. */
  complete(sums: Row = {}): Row {
    const { names } = this;
    for (let at = 0; at < names.length; at++) {
      const name = names[at]!;
      const accumulator = this.#accumulators[at]!;
      if (!Object.hasOwn(sums, name)) sums[name] = accumulator.init();
      else if (accumulator.holds?.(sums[name]) === false)
        throw this.#site.error(
          `finds another kind of aggregate stored as "${name}". Give this one a new name.`,
        );
    }
    return sums;
  }

  /** False if nothing has changed. `members` are in the order of `names`. */
  add(sums: Row, row: Row, members?: readonly Members[]): boolean {
    const { names } = this;
    let hasChanged = false;
    for (let at = 0; at < names.length; at++) {
      const accumulator = this.#accumulators[at]!;
      const before = sums[names[at]!];
      const after = accumulator.add(before, row, members?.[at]);
      if (after !== before) sums[names[at]!] = after;
      if (after !== before || accumulator.mutates) hasChanged = true;
    }
    return hasChanged;
  }

  /** False if the sums must be counted anew. */
  remove(sums: Row, row: Row): boolean {
    return this.names.every((name, at) => {
      const accumulator = this.#accumulators[at]!;
      return (
        accumulator.remove !== undefined && (sums[name] = accumulator.remove(sums[name], row)) !== RECOUNT
      );
    });
  }

  merge(earlier: Row, later: Row): Row {
    this.complete(earlier);
    this.complete(later);
    for (const [at, name] of this.names.entries())
      earlier[name] = this.#accumulators[at]!.merge(earlier[name], later[name]);
    return earlier;
  }

  /** Adds the results to `row`, and returns it. */
  results(sums: Row, row: Row): Row {
    const { names } = this;
    for (let at = 0; at < names.length; at++) {
      const accumulator = this.#accumulators[at]!;
      const sum = sums[names[at]!];
      row[names[at]!] = accumulator.result ? accumulator.result(sum) : sum;
    }
    return row;
  }
}
