import { TopologyError } from '../../../shared/base/errors.js';
import type { TableKey } from '../../../shared/plan/traits.js';
import { listOf } from './options.js';

/** The key and the version of a sink that keeps one row for each key: its own options, or else those of a stream's table. */
export class RowKey {
  fields: readonly string[];
  version: string | undefined;
  readonly #sink: string;
  #table: TableKey | undefined;

  constructor(
    sink: string,
    { key, version }: { readonly key?: string | readonly string[]; readonly version?: string },
  ) {
    this.#sink = sink;
    this.fields = listOf(key);
    this.version = version;
    if (version !== undefined && this.fields.includes(version))
      throw new TopologyError(
        `${sink} has "${version}" both in its key and as its version. Choose a version that changes.`,
      );
  }

  take(table: TableKey): void {
    this.#table = table;
    if (this.fields.length === 0) this.fields = table.key;
    // Under any other key, two of the table's keys may share a row, and their revisions say nothing of which is newer.
    if (table.key.every((field) => this.fields.includes(field))) this.version ??= table.version;
  }

  get numbers(): readonly string[] {
    return this.#table?.numbers ?? [];
  }

  /** To append to the error for a row that lacks a part of the key, which the user may never have named. */
  get origin(): string {
    if (this.fields !== this.#table?.key) return '';
    return (
      ` ${this.#sink} has the key of its stream's table: ${this.fields.join(', ')}. ` +
      'Keep those fields in each map(), or give it the option "key".'
    );
  }

  problems(mostFields: number = Infinity): string[] {
    const problem = this.#problem(mostFields);
    return problem === undefined ? [] : [`${this.#sink} ${problem}`];
  }

  #problem(mostFields: number): string | undefined {
    const { fields } = this;
    const table = this.#table;
    if (fields.length === 0)
      return `needs the option "key": the fields that tell its table's rows apart.${table ? ' For a single row, add a constant field in a map().' : ''}`;
    if (fields.length > mostFields)
      return `takes a key of up to ${mostFields} fields, and its rows have ${fields.join(', ')}. Join some in a map(), and give it the options "key" and "version".`;
    if (!table?.revises || this.version !== undefined) return undefined;
    return (
      `has the key ${fields.join(', ')}, which is not its stream's: ${table.key.join(', ')}. A retry could put an old result over a newer. ` +
      `If each of the one stands for one of the other, give it version: '${table.version}'. Or else choose a version of your own.`
    );
  }
}
