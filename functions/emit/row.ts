import { types } from 'node:util';
import { TopologyError } from '../../shared/base/errors.js';
import { show } from '../../shared/base/show.js';
import { isThenable } from '../../shared/base/thenable.js';
import type { StreamPlan } from '../../shared/plan/plan.js';
import { isTuple } from '../../shared/wire/base-tuple.js';
import { MAX_TUPLE_BYTES } from '../../shared/wire/envelope.js';
import { freezeBriefly, frozenSize, ValueError, type Frozen } from '../../shared/wire/values.js';

/** Turns what was passed to `emit` into one stream's values, which later changes cannot reach. */
export class RowFreezer {
  /** Of the row last frozen. */
  sizeBytes = 0;
  protected readonly where: string;
  readonly #fields: readonly string[];
  /** Some field, such as `constructor`, would be found on any record's prototype. */
  readonly #shadowsPrototype: boolean;
  #warn: ((message: string) => void) | undefined;

  constructor(
    componentId: string,
    stream: Pick<StreamPlan, 'id' | 'fields'>,
    warn: (message: string) => void,
  ) {
    this.#fields = stream.fields;
    this.where = `stream "${stream.id}" of "${componentId}"`;
    this.#shadowsPrototype = stream.fields.some((field) => field in Object.prototype);
    this.#warn = warn;
  }

  freeze(given: unknown): Frozen[] {
    const fields = this.#fields;
    const positional = Array.isArray(given);
    if (positional ? given.length !== fields.length : typeof given !== 'object' || given === null) {
      throw this.#wrongShape(given);
    }
    if (!positional && isTuple(given))
      throw this.#noRecord('a tuple', 'To pass its values on, emit tuple.record.');
    const values = new Array<Frozen>(fields.length);
    let sizeBytes = 0;
    for (let at = 0; at < fields.length; at++) {
      const value = positional
        ? (given[at] as unknown)
        : this.#field(given as Record<string, unknown>, fields[at]!);
      const frozen =
        typeof value === 'string' || typeof value === 'number' ? value : this.freezeField(value, fields[at]!);
      sizeBytes += frozenSize(frozen);
      values[at] = frozen;
    }
    this.setSize(sizeBytes);
    return values;
  }

  /** Called before a stored row is sent, so that an open stream can add the fields that it lacks. */
  admit(_fields: readonly string[]): void {}

  protected setSize(sizeBytes: number): void {
    if (sizeBytes > MAX_TUPLE_BYTES) throw this.#tooLarge(sizeBytes);
    this.sizeBytes = sizeBytes;
  }

  #field(record: Record<string, unknown>, field: string): unknown {
    const value = this.#shadowsPrototype && !Object.hasOwn(record, field) ? undefined : record[field];
    if (value !== undefined) return value;
    if (!Object.hasOwn(record, field)) {
      this.#checkIsRecord(record);
      if (this.#warn) this.#warnIfMisspelt(record, field);
    }
    return undefined;
  }

  /** These keep their contents elsewhere than in properties, so they would make a row of undefined. */
  #checkIsRecord(given: object): void {
    if (isThenable(given)) {
      // Its own rejection must not end the process.
      if (types.isPromise(given)) given.catch(() => undefined);
      throw this.#noRecord('a promise', 'Await it first.');
    }
    if (!(Symbol.iterator in given || Symbol.asyncIterator in given || types.isDate(given))) return;
    if (types.isMap(given)) throw this.#noRecord('a Map', 'Emit Object.fromEntries(map).');
    throw this.#noRecord(show(given), 'Put it in one, or emit its items one by one.');
  }

  #warnIfMisspelt(record: object, field: string): void {
    const extra = Object.keys(record).find((key) => !this.#fields.includes(key));
    if (extra === undefined) return;
    this.#warn?.(
      `A record emitted on ${this.where} lacks "${field}" but has "${extra}", which is dropped. A typo?`,
    );
    this.#warn = undefined;
  }

  protected freezeField(value: unknown, field: string): Frozen {
    try {
      return freezeBriefly(value);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      throw new ValueError(`Cannot emit field "${field}" on ${this.where}. ${error.message}`);
    }
  }

  #wrongShape(given: unknown): TopologyError {
    const got = Array.isArray(given)
      ? `${given.length} value${given.length === 1 ? '' : 's'}`
      : String(given);
    return new TopologyError(
      `An emit on ${this.where} was given ${got}, but the stream declares ${this.#fields.length}: ` +
        `${this.#fields.join(', ')}. Pass a record, or an array with one value for each field.`,
    );
  }

  #noRecord(got: string, cure: string): TopologyError {
    return new TopologyError(
      `An emit on ${this.where} was given ${got}, which is not a record or an array. ${cure}`,
    );
  }

  #tooLarge(sizeBytes: number): ValueError {
    return new ValueError(
      `A tuple of ${Math.ceil(sizeBytes / 2 ** 20)} MB was emitted on ${this.where}, and the limit is ` +
        `${MAX_TUPLE_BYTES / 2 ** 20} MB. Store the data elsewhere and emit its address.`,
    );
  }
}
