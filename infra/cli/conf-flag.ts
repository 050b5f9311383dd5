import type { Config } from '../../shared/model/context.js';
import type { Flag, Given } from './command.js';
import { UsageError } from './program.js';

export const CONF_FLAG: Flag = {
  short: 'c',
  value: 'KEY=VALUE',
  help: 'Set a config key, as JSON if the value is JSON. May be repeated',
};

/** The configuration that the `conf` flags add up to. */
export function confOf(given: Given): Config {
  return Object.fromEntries(
    (given.get('conf') ?? []).map((pair) => {
      const at = pair.indexOf('=');
      if (at < 1)
        throw new UsageError(`-c takes KEY=VALUE, but got "${pair}". For example: -c input=book.txt`);
      return [pair.slice(0, at), valueOf(pair.slice(at + 1))];
    }),
  );
}

function valueOf(text: string): unknown {
  // An id of twenty digits would lose its last ones as a number.
  if (/^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text))) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
