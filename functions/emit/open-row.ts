// The rows of `stormless/streams`, which begin with their event time.
import { PermanentError, TopologyError } from '../../shared/base/errors.js';
import { show } from '../../shared/base/show.js';
import { isThenable } from '../../shared/base/thenable.js';
import type { Row } from '../../shared/model/tuple.js';
import type { StreamPlan } from '../../shared/plan/plan.js';
import { isTuple } from '../../shared/wire/base-tuple.js';
import { frozenSize, type Frozen } from '../../shared/wire/values.js';
import { RowFreezer } from './row.js';

/** Each field is a column of every envelope, so keys that are data would make them ever wider. */
const MAX_FIELDS = 1000;

/** For a hand-written bolt, which knows only the fields after the time. */
export class TimedRowFreezer extends RowFreezer {
  constructor(componentId: string, { id, fields }: StreamPlan, warn: (message: string) => void) {
    super(componentId, { id, fields: fields.slice(1) }, warn);
  }

  override freeze(given: unknown): Frozen[] {
    return [undefined, ...super.freeze(given)];
  }
}

/** For a stream whose fields are those that its rows have brought so far. It adds each new one to the stream's own list. */
export class OpenRowFreezer extends RowFreezer {
  readonly #fields: string[];
  /** The last row's keys and their columns. The next row most likely has the same. */
  readonly #keys: string[] = [];
  readonly #columns: number[] = [];

  constructor(componentId: string, stream: StreamPlan, warn: (message: string) => void) {
    super(componentId, stream, warn);
    this.#fields = stream.fields as string[];
  }

  override freeze(given: unknown): Frozen[] {
    const isPlain =
      typeof given === 'object' && given !== null && Object.getPrototypeOf(given) === Object.prototype;
    if (!isPlain) this.#checkIsRow(given);
    const values = new Array<Frozen>(this.#fields.length);
    const keys = this.#keys;
    const columns = this.#columns;
    let sizeBytes = 0;
    let at = 0;
    for (const key in given as Row) {
      if (keys[at] !== key) {
        columns[at] = this.#columnOf(key);
        keys[at] = key;
      }
      const value = (given as Row)[key];
      const frozen =
        typeof value === 'string' || typeof value === 'number' ? value : this.freezeField(value, key);
      sizeBytes += frozenSize(frozen);
      values[columns[at++]!] = frozen;
    }
    this.setSize(sizeBytes + values.length - at);
    return values;
  }

  override admit(fields: readonly string[]): void {
    for (const field of fields) this.#columnOf(field);
  }

  #columnOf(field: string): number {
    const column = this.#fields.indexOf(field);
    if (column >= 0) return column;
    if (this.#fields.length < MAX_FIELDS) return this.#fields.push(field) - 1;
    throw new PermanentError(
      `The rows on ${this.where} have had over ${MAX_FIELDS} different fields, such as ${show(field)}. Put keys that vary inside one field.`,
    );
  }

  /** A map, a tuple or a promise would otherwise be sent as a row with no fields, or with its internal ones. */
  #checkIsRow(given: unknown): void {
    const isRecord = Object.prototype.toString.call(given) === '[object Object]';
    if (isRecord && !isTuple(given) && !isThenable(given) && !(Symbol.iterator in (given as object))) return;
    throw new TopologyError(
      `A row must be a record, as in { word: 'a' }, but ${this.where} was given ${show(given)}.`,
    );
  }
}
