// The text that stands for a window's key in state. Its first letter says how the rest is to be read.
import type { Row, Tuple } from '../model/tuple.js';
import { mapKeyOf, valueOfMapKey } from '../wire/keys.js';

/** What the last line of `keyTextOf` would give, for each row of a stream that has one key. */
const NO_VALUE = `l${mapKeyOf([undefined]) as string}`;

export function keyTextOf(fields: readonly string[], tuple: Tuple): string {
  if (fields.length === 0) return '';
  const value = fields.length === 1 ? tuple.get(fields[0]!) : undefined;
  if (typeof value === 'string') return `s${value}`;
  if (typeof value === 'number') return `n${value}`;
  if (value === undefined && fields.length === 1) return NO_VALUE;
  return `l${mapKeyOf(tuple.select(fields)) as string}`;
}

/** The values of the key's fields. */
export function valuesOfKeyText(text: string): unknown[] {
  const rest = text.slice(1);
  if (text === '') return [];
  return text.startsWith('l')
    ? (valueOfMapKey(rest) as unknown[])
    : [text.startsWith('n') ? Number(rest) : rest];
}

export function keyOfText(fields: readonly string[], text: string): Row {
  const values = valuesOfKeyText(text);
  return Object.fromEntries(fields.map((field, at) => [field, values[at]]));
}
