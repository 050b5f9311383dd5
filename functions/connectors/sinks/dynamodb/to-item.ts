// A row as a DynamoDB item. What DynamoDB cannot hold is refused, never changed into something else.
import { PermanentError } from '../../../../shared/base/errors.js';
import { show } from '../../../../shared/base/show.js';
import type { Row } from '../../../../shared/model/tuple.js';
import { AWS_LIMITS } from '../../../../shared/plan/aws-limits.js';
import { base64, simplified } from '../json.js';
import type { Attribute, TableItem } from '../targets.js';
import { significantDigits } from './attributes.js';

const { nestingLevels, numberDigits } = AWS_LIMITS.dynamodb;

type Path = readonly (string | number)[];

function unstorable([field, ...steps]: Path, problem: string): PermanentError {
  const place = [field, ...steps].join('.');
  return new PermanentError(`DynamoDB cannot store ${show(place)}: ${problem}.`);
}

function numberText(value: number | bigint, path: Path): string {
  const size = Math.abs(Number(value));
  if (!(size === 0 || (size >= 1e-130 && size < 1e126)))
    throw unstorable(
      path,
      `it is ${Number(value)}, and a number's size must be 0 or from 1e-130 to under 1e126`,
    );
  const text = String(value);
  if (significantDigits(text) <= numberDigits) return text;
  throw unstorable(path, `it has over ${numberDigits} digits. Make it a string`);
}

/** DynamoDB's sets have one type and are never empty, so any other set is a list. */
function setOf(members: Attribute[]): Attribute {
  if (members.length === 0) return { L: [] };
  if (members.every((member) => 'S' in member)) return { SS: [...new Set(members.map(({ S }) => S))] };
  if (members.every((member) => 'N' in member)) return { NS: [...new Set(members.map(({ N }) => N))] };
  if (!members.every((member) => 'B' in member)) return { L: members };
  return { BS: [...new Map(members.map(({ B }) => [base64(B), B])).values()] };
}

function objectAttribute(value: object, path: Path): Attribute {
  if (value instanceof Uint8Array) return { B: value };
  if (value instanceof Date && Number.isNaN(value.getTime())) throw unstorable(path, 'it is an invalid date');
  if (Array.isArray(value) || value instanceof Set) {
    const members = Array.from(value as Iterable<unknown>, (member, at) =>
      toAttribute(member, [...path, at]),
    );
    return value instanceof Set ? setOf(members) : { L: members };
  }
  const simple = simplified(value);
  return simple === value ? { M: toItem(value as Row, path) } : toAttribute(simple, path);
}

function toAttribute(value: unknown, path: Path): Attribute {
  if (path.length > nestingLevels)
    throw unstorable(path.slice(0, 1), `it is nested over ${nestingLevels} levels deep`);
  if (typeof value === 'string') return { S: value };
  if (typeof value === 'number' || typeof value === 'bigint') return { N: numberText(value, path) };
  if (typeof value === 'boolean') return { BOOL: value };
  return typeof value === 'object' && value !== null ? objectAttribute(value, path) : { NULL: true };
}

/** Throws `PermanentError`, naming the field. A member that is undefined is left out. */
export function toItem(row: Row, path: Path = []): TableItem {
  const members = Object.entries(row).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    members.map(([name, value]) => {
      if (name === '') throw unstorable([...path, name], 'a member has an empty name');
      return [name, toAttribute(value, [...path, name])];
    }),
  );
}
