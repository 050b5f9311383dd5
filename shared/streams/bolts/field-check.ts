// Rows have no declared fields, and a run checks no types. So a misspelt key or sum would give a wrong result in silence.
import { didYouMean } from '../../base/suggest.js';
import type { TopologyContext } from '../../model/context.js';
import type { Row } from '../../model/tuple.js';
import { lacks } from '../rows/lacks.js';

interface NamedFields {
  /** Any of these that a row lacks is worth a warning, since all such rows are taken for one key. */
  readonly key?: readonly string[];
  /** A row may well lack these, so only a name that is near one of its own is worth a warning. */
  readonly optional?: readonly string[];
}

/** Compares the fields that a step names with its first row. Later rows cost it nothing. */
export class FieldCheck {
  #unchecked: NamedFields | undefined;

  constructor(fields: NamedFields) {
    this.#unchecked = fields;
  }

  see(row: Row, context: TopologyContext): void {
    if (!this.#unchecked) return;
    const { key = [], optional = [] } = this.#unchecked;
    this.#unchecked = undefined;
    const named = new Set([...key, ...optional]);
    const others = Object.keys(row).filter((field) => !named.has(field));
    for (const field of named) {
      if (field in row) continue;
      const suggestion = didYouMean(field, others);
      if (key.includes(field))
        context.log.warn(`${lacks(row, field)} All rows without it share a key.${suggestion}`);
      else if (suggestion) context.log.warn(lacks(row, field) + suggestion);
    }
  }
}
