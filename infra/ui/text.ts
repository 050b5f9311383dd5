// Users' values, as text.
import buffer from 'node:buffer';
import { inspect, type InspectOptions } from 'node:util';

const MAX_VALUES_LENGTH = 300;
const MAX_MESSAGE_LENGTH = 2000;

/** The result is a copy, because a slice would keep all of a long text alive. */
export function clip(text: string, maxLength: number = MAX_MESSAGE_LENGTH): string {
  return text.length > maxLength ? `${structuredClone(text.slice(0, maxLength))}…` : text;
}

/** A class of the user's may print itself, and may throw as it does. */
function printed(value: unknown, options: InspectOptions): string {
  try {
    return inspect(value, options);
  } catch {
    return inspect(value, { ...options, customInspect: false });
  }
}

/** One line, of bounded length. */
export function valuesText(values: unknown): string {
  const limits = { depth: 3, maxArrayLength: 20, maxStringLength: MAX_VALUES_LENGTH };
  return clip(printed(values, { ...limits, breakLength: Infinity, compact: true }), MAX_VALUES_LENGTH);
}

export function wholeText(value: unknown): string {
  // No option says how much of a Buffer to print.
  const { INSPECT_MAX_BYTES } = buffer;
  Object.assign(buffer, { INSPECT_MAX_BYTES: Infinity });
  const text = printed(value, { depth: null, maxArrayLength: null, maxStringLength: null });
  Object.assign(buffer, { INSPECT_MAX_BYTES });
  return text;
}
