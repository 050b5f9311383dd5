// Users' values, as text.
import { inspect } from 'node:util';

const MAX_VALUES_LENGTH = 300;
const MAX_MESSAGE_LENGTH = 2000;

/** The result is a copy, because a slice would keep all of a long text alive. */
export function clip(text: string, maxLength: number = MAX_MESSAGE_LENGTH): string {
  return text.length > maxLength ? `${structuredClone(text.slice(0, maxLength))}…` : text;
}

/** One line, of bounded length. */
export function valuesText(values: unknown): string {
  const limits = { depth: 3, maxArrayLength: 20, maxStringLength: MAX_VALUES_LENGTH };
  return clip(inspect(values, { ...limits, breakLength: Infinity, compact: true }), MAX_VALUES_LENGTH);
}

export function wholeText(value: unknown): string {
  // An array's limit does not reach a Buffer, which shows only its first bytes unless its own way is turned off.
  return inspect(value, { depth: null, maxArrayLength: null, maxStringLength: null, customInspect: false });
}

/** A window may end beyond the range of a `Date`. */
export function timeText(atMs: number): string {
  return new Date(atMs).toJSON() ?? `${atMs} ms`;
}
