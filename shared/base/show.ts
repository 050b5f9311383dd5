import { inspect } from 'node:util';

/** A user's value, short and on one line, for a message. */
export function show(value: unknown): string {
  if (typeof value === 'string')
    return JSON.stringify(value.length > 200 ? `${value.slice(0, 200)}...` : value);
  return inspect(value, { depth: 0, breakLength: Infinity, maxArrayLength: 8, maxStringLength: 40 });
}

export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : show(error);
  return /[.?!]$/.test(message) ? message : `${message}.`;
}
