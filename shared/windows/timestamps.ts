import { types } from 'node:util';

/** The range of a `Date`. */
const MAX_MS = 8.64e15;
const ISO_8601 = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

/** Whole epoch milliseconds, or undefined if the value is not a time. */
export function timestampOf(value: unknown): number | undefined {
  const ms = typeof value === 'number' ? value : convert(value);
  return Math.abs(ms) <= MAX_MS ? Math.floor(ms) : undefined;
}

function convert(value: unknown): number {
  if (typeof value === 'bigint' || types.isDate(value)) return Number(value);
  if (typeof value !== 'string') return NaN;
  const text = value.trim();
  // A CSV file gives its numbers as text.
  return /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : parseIso(text);
}

/** `Date.parse` alone would read a time with no zone as local, and guess at any other text. */
function parseIso(text: string): number {
  const [, day, time = '00:00', zone = 'Z'] = ISO_8601.exec(text) ?? [];
  // It would also take 30 February for a day in March.
  if (day === undefined || new Date(day).getUTCDate() !== Number(day.slice(8))) return NaN;
  const offset = zone.length === 1 ? 'Z' : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
  return Date.parse(`${day}T${time.replace(',', '.')}${offset}`);
}
