// Folders in Hive's style, `day=2030-01-01/`, which Athena and Glue read as partitions.
import { PermanentError } from '../../../../shared/base/errors.js';
import { show } from '../../../../shared/base/show.js';
import type { Tuple } from '../../../../shared/model/tuple.js';
import { scalarText } from '../json.js';

const NO_VALUE = '__HIVE_DEFAULT_PARTITION__';

/** A value has no slash left, and comes after `name=`, so it can neither add a folder nor be `..`. */
function escaped(text: string): string {
  return text.replace(/[^\w.-]+/g, (run) =>
    Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
}

function valueText(field: string, value: unknown): string {
  if (value === undefined || value === null || value === '') return NO_VALUE;
  const text = scalarText(value);
  if (text !== undefined) return escaped(text);
  throw new PermanentError(
    `The partition "${field}" is ${show(value)}, but must be text, a number or a date.`,
  );
}

export function folderOf(tuple: Tuple, fields: readonly string[]): string {
  return fields.map((field) => `${escaped(field)}=${valueText(field, tuple.get(field))}/`).join('');
}
