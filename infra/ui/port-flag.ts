import type { Flag, Given } from '../cli/command.js';
import { UsageError } from '../cli/program.js';

const MAX_PORT = 65_535;

export const PORT_FLAG: Flag = { value: 'PORT', help: "The live view's port. By default, a free one" };

export function portOf(given: Given): number {
  const text = given.get('port')?.at(-1) ?? '0';
  if (/^\d+$/.test(text) && Number(text) <= MAX_PORT) return Number(text);
  throw new UsageError(`--port takes a number from 0 to ${MAX_PORT}, but got "${text}".`);
}
