import { TopologyError } from '../../shared/api/errors.js';
import type { StreamPlan } from '../../shared/plan/plan.js';
import { MAX_TUPLE_BYTES } from '../../shared/wire/envelope.js';
import { freeze, frozenSize, ValueError } from '../../shared/wire/values.js';
import type { Frozen } from '../../shared/wire/values.js';

/** Turns what was passed to `emit` into one stream's values, which later changes cannot reach. */
export class RowFreezer {
  /** Of the row last frozen. */
  sizeBytes = 0;
  readonly #fields: readonly string[];
  readonly #where: string;
  /** Some field, such as `constructor`, would be found on any record's prototype. */
  readonly #shadowsPrototype: boolean;
  #warn: ((message: string) => void) | undefined;

  constructor(componentId: string, stream: StreamPlan, warn: (message: string) => void) {
    this.#fields = stream.fields;
    this.#where = `stream "${stream.id}" of "${componentId}"`;
    this.#shadowsPrototype = stream.fields.some((field) => field in Object.prototype);
    this.#warn = warn;
  }

  freeze(given: unknown): Frozen[] {
    const fields = this.#fields;
    const positional = Array.isArray(given);
    if (positional ? given.length !== fields.length : typeof given !== 'object' || given === null) {
      throw this.#wrongShape(given);
    }
    const values = new Array<Frozen>(fields.length);
    let sizeBytes = 0;
    for (let at = 0; at < fields.length; at++) {
      const value = positional
        ? (given[at] as unknown)
        : this.#field(given as Record<string, unknown>, fields[at]!);
      const frozen = typeof value === 'string' || typeof value === 'number' ? value : this.#freeze(value, at);
      sizeBytes += frozenSize(frozen);
      values[at] = frozen;
    }
    if (sizeBytes > MAX_TUPLE_BYTES) throw this.#tooLarge(sizeBytes);
    this.sizeBytes = sizeBytes;
    return values;
  }

  #field(record: Record<string, unknown>, field: string): unknown {
    const value = this.#shadowsPrototype && !Object.hasOwn(record, field) ? undefined : record[field];
    if (value === undefined && this.#warn) this.#warnIfMisspelt(record, field);
    return value;
  }

  #warnIfMisspelt(record: object, field: string): void {
    const extra = Object.keys(record).find((key) => !this.#fields.includes(key));
    if (extra === undefined || Object.hasOwn(record, field)) return;
    this.#warn?.(
      `A record emitted on ${this.#where} lacks "${field}" but has "${extra}", which is dropped. A typo?`,
    );
    this.#warn = undefined;
  }

  #freeze(value: unknown, at: number): Frozen {
    try {
      return freeze(value);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      throw new ValueError(`Cannot emit field "${this.#fields[at]}" on ${this.#where}. ${error.message}`);
    }
  }

  #wrongShape(given: unknown): TopologyError {
    const got = Array.isArray(given)
      ? `${given.length} value${given.length === 1 ? '' : 's'}`
      : String(given);
    return new TopologyError(
      `An emit on ${this.#where} was given ${got}, but the stream declares ${this.#fields.length}: ` +
        `${this.#fields.join(', ')}. Pass a record, or an array with one value for each field.`,
    );
  }

  #tooLarge(sizeBytes: number): ValueError {
    return new ValueError(
      `A tuple of ${Math.ceil(sizeBytes / 2 ** 20)} MB was emitted on ${this.#where}, and the limit is ` +
        `${MAX_TUPLE_BYTES / 2 ** 20} MB. Store the data elsewhere and emit its address.`,
    );
  }
}
