// What `of.count()` and the rest stand for. As in SQL, a row whose field is null or missing is passed over.
import { types } from 'node:util';
import { PermanentError } from '../../base/errors.js';
import { show } from '../../base/show.js';
import { isThenable } from '../../base/thenable.js';
import type { Row } from '../../model/tuple.js';
import { mapKeyOf, type MapKey } from '../../wire/keys.js';
import { isAbsent } from './keys.js';
import { Site } from './site.js';

/** The fields of `R` that hold a `V`. */
export type Field<R, V = unknown> = { [F in keyof R]-?: R[F] extends V ? F : never }[keyof R] & string;
type Numeric = number | null | undefined;

declare const RESULT: unique symbol;

/** One result of an `aggregate` step: a `V`, from rows of type `R`. `Empty` is what it may be instead if no row counts. */
export interface Aggregate<R, V, Empty = never> {
  /** Carries a type. The property never exists. */
  readonly [RESULT]: V;
  /** Counts only the rows that pass. */
  where(test: (row: R) => boolean): Aggregate<R, V | Empty, Empty>;
}

/** A `V` that is made of a field's values, and is null if there are none. */
type OfValues<R, F extends keyof R, V> = Aggregate<R, R[F] extends NonNullable<unknown> ? V : V | null, null>;

export type Aggregates<R> = Record<string, Aggregate<R, unknown, unknown>>;
export type Results<A> = { [F in keyof A]: A[F] extends { [RESULT]: infer V } ? V : never };

/** The `of` that `aggregate` gives to its function. As in SQL, a field that is null or missing is passed over. */
export interface Aggregators<R> {
  count(): Aggregate<R, number>;
  countDistinct(field: Field<R>): Aggregate<R, number>;
  sum(field: Field<R, Numeric>): Aggregate<R, number>;
  avg<F extends Field<R, Numeric>>(field: F): OfValues<R, F, number>;
  min<F extends Field<R>>(field: F): OfValues<R, F, NonNullable<R[F]>>;
  max<F extends Field<R>>(field: F): OfValues<R, F, NonNullable<R[F]>>;
  /** The row with the least value. Of equals, the first that came. */
  minBy<F extends Field<R>>(field: F): OfValues<R, F, R>;
  maxBy<F extends Field<R>>(field: F): OfValues<R, F, R>;
  /** The rows with the greatest values, the greatest first. */
  top(count: number, field: Field<R>): Aggregate<R, R[]>;
  /** Your own. `add` may change and return the sum that it is given. `merge` joins the sums of two parts of a window. */
  fold<A, V = A>(fold: {
    init(): A;
    add(sum: A, row: R): A;
    merge(a: A, b: A): A;
    result?(sum: A): V;
  }): Aggregate<R, V>;
}

/** What `remove` returns if the sum can only be made anew from the rows that are left. */
export const RECOUNT: unique symbol = Symbol('recount');

/** Notes a value, and tells whether it is new. */
export type Members = (value: MapKey) => boolean;

/** Kept in memory. `isNew` is asked of each value the first time, for those that may have been seen before. */
export function newMembers(isNew: Members = () => true): Members {
  const seen = new Set<MapKey>();
  return (value) => {
    if (seen.has(value)) return false;
    seen.add(value);
    return isNew(value);
  };
}

export interface Accumulator<A = unknown> {
  /** `add` may change the sum in place, so that getting the same one back does not mean that nothing changed. */
  readonly mutates?: true;
  readonly hasMembers?: true;
  /** The one that it reads of each row, if it names one. */
  readonly field?: string;
  init(): A;
  /** False for a stored sum that another kind of aggregate must have left. */
  holds?(sum: unknown): boolean;
  /** `members` is given outside windows, where distinct values lie in the state one by one. */
  add(sum: A, row: Row, members?: Members): A;
  remove?(sum: A, row: Row): A | typeof RECOUNT;
  merge(earlier: A, later: A): A;
  result?(sum: A): unknown;
}

export class Aggregation {
  constructor(readonly accumulator: Accumulator) {}

  where(test: (row: Row) => boolean): Aggregation {
    const site = new Site('where');
    site.checkFunction(test);
    site.require(!types.isAsyncFunction(test), 'a function that is not async', test);
    const inner = this.accumulator;
    return new Aggregation({
      ...inner,
      add: (sum, row, members) => (test(row) ? inner.add(sum, row, members) : sum),
      remove: (sum, row) => (!test(row) ? sum : inner.remove ? inner.remove(sum, row) : RECOUNT),
    });
  }
}

function numberIn(row: Row, field: string): number | undefined {
  const value = row[field];
  if (Number.isFinite(value)) return value as number;
  if (isAbsent(value)) return undefined;
  throw new PermanentError(
    `The field "${field}" is ${show(value)}, which cannot be added. Make it a number in a map().`,
  );
}

/** Typed as a number, since `<` and `>` work alike on all that it returns. */
function comparableIn(row: Row, field: string): number | undefined {
  const value = row[field];
  if (typeof value === 'string' || typeof value === 'bigint') return value as unknown as number;
  if ((typeof value === 'number' || value instanceof Date) && !Number.isNaN(Number(value)))
    return value as number;
  if (isAbsent(value)) return undefined;
  throw new PermanentError(
    `The field "${field}" is ${show(value)}, which has no order. Give a number, text or a date.`,
  );
}

type Order = (value: number, best: number) => boolean;
const LESS: Order = (value, best) => value < best;
const GREATER: Order = (value, best) => value > best;

/** Keeps what `pick` takes of the best row. `valueOf` finds the field's value in that. */
function best<A>(
  field: string,
  beats: Order,
  pick: (row: Row) => A,
  valueOf: (kept: A) => unknown,
): Accumulator<A | undefined> {
  return {
    init: () => undefined,
    add(kept, row) {
      const value = comparableIn(row, field);
      return value !== undefined && (kept === undefined || beats(value, valueOf(kept) as number))
        ? pick(row)
        : kept;
    },
    remove(kept, row) {
      const value = comparableIn(row, field);
      return value === undefined || beats(valueOf(kept!) as number, value) ? kept : RECOUNT;
    },
    merge: (a, b) =>
      a === undefined || (b !== undefined && beats(valueOf(b) as number, valueOf(a) as number)) ? b : a,
    result: (kept) => kept ?? null,
  };
}

function bestValue(field: string, beats: Order): Accumulator {
  return best(
    field,
    beats,
    (row) => row[field],
    (kept) => kept,
  );
}

function bestRow(field: string, beats: Order): Accumulator {
  return best(
    field,
    beats,
    (row) => row,
    (kept) => kept[field],
  );
}

function top(count: number, field: string): Accumulator<readonly Row[]> {
  const add = (rows: readonly Row[], row: Row): readonly Row[] => {
    const value = comparableIn(row, field);
    let place = rows.length;
    while (value !== undefined && place > 0 && value > (rows[place - 1]![field] as number)) place--;
    return value === undefined || place >= count ? rows : rows.toSpliced(place, 0, row).slice(0, count);
  };
  return {
    init: () => [],
    holds: (sum) => Array.isArray(sum) && typeof sum[0] !== 'number',
    add,
    remove(rows, row) {
      const value = comparableIn(row, field);
      return value === undefined || value < (rows.at(-1)![field] as number) ? rows : RECOUNT;
    },
    merge: (earlier, later) => later.reduce(add, earlier),
  };
}

/** The sum is a count where there are `members`, and otherwise the values themselves. */
function countDistinct(field: string): Accumulator<number | Set<MapKey>> {
  const setOf = (sum: number | Set<MapKey>): Set<MapKey> => (typeof sum === 'number' ? new Set() : sum);
  return {
    hasMembers: true,
    init: () => 0,
    add(sum, row, members) {
      const value = row[field];
      if (isAbsent(value)) return sum;
      return members ? (sum as number) + Number(members(mapKeyOf(value))) : setOf(sum).add(mapKeyOf(value));
    },
    merge: (earlier, later) => [...setOf(later)].reduce((all, value) => all.add(value), setOf(earlier)),
    result: (sum) => (typeof sum === 'number' ? sum : sum.size),
  };
}

function avg(field: string): Accumulator<readonly [sum: number, count: number]> {
  const moved =
    (sign: number) =>
    (mean: readonly [number, number], row: Row): readonly [number, number] => {
      const value = numberIn(row, field);
      return value === undefined ? mean : [mean[0] + sign * value, mean[1] + sign];
    };
  return {
    init: () => [0, 0],
    holds: (sum) => Array.isArray(sum) && typeof sum[0] === 'number',
    add: moved(1),
    remove: moved(-1),
    merge: (a, b) => [a[0] + b[0], a[1] + b[1]],
    result: ([sum, count]) => (count === 0 ? null : sum / count),
  };
}

function total(valueOf: (row: Row) => number): Accumulator<number> {
  return {
    init: () => 0,
    holds: (sum) => typeof sum === 'number',
    add: (sum, row) => sum + valueOf(row),
    remove: (sum, row) => sum - valueOf(row),
    merge: (a, b) => a + b,
  };
}

function overField(method: string, make: (field: string) => Accumulator): (field: string) => Aggregation {
  return (field) => {
    if (typeof field !== 'string') new Site(method).require(false, "a field's name", field);
    return new Aggregation({ ...make(field), field });
  };
}

export const AGGREGATORS = {
  count: (): Aggregation => new Aggregation(total(() => 1)),
  countDistinct: overField('countDistinct', countDistinct),
  sum: overField('sum', (field) => total((row) => numberIn(row, field) ?? 0)),
  avg: overField('avg', avg),
  min: overField('min', (field) => bestValue(field, LESS)),
  max: overField('max', (field) => bestValue(field, GREATER)),
  minBy: overField('minBy', (field) => bestRow(field, LESS)),
  maxBy: overField('maxBy', (field) => bestRow(field, GREATER)),
  top(count: number, field: string): Aggregation {
    new Site('top').require(Number.isInteger(count) && count > 0, 'a count of 1 or more first', count);
    return overField('top', () => top(count, field))(field);
  },
  fold(fold: Accumulator): Aggregation {
    const site = new Site('fold');
    site.checkSpelling(fold, ['init', 'add', 'merge', 'result']);
    for (const name of ['init', 'add', 'merge'] as const)
      site.require(typeof fold?.[name] === 'function', `a function as "${name}"`, fold);
    return new Aggregation({
      mutates: true,
      init: () => fold.init(),
      add(sum, row) {
        const next = fold.add(sum, row);
        if (isThenable(next) || (next === undefined && sum !== undefined))
          throw site.error(`must return the new sum from add, but returned ${show(next)}.`);
        return next;
      },
      merge: (earlier, later) => fold.merge(earlier, later),
      result: fold.result?.bind(fold),
    });
  },
};
