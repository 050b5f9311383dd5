import type { Flag, Given } from './command.js';
import { UsageError } from './program.js';

const MAX_PORT = 65_535;

export const PORT_FLAG: Flag = { value: 'PORT', help: "The live view's port. By default, a free one" };

export function parsePort(flag: string, text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return Number(text);
  throw new UsageError(`--${flag} takes a port from 0 to ${MAX_PORT}, but got "${text}".`);
}

export function portOf(given: Given): number {
  return parsePort('port', given.get('port')?.at(-1) ?? '0');
}
