import { TopologyError } from '../../shared/base/errors.js';
import type { Config } from '../../shared/model/context.js';

function isJson(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (value === null || ['string', 'boolean', 'undefined'].includes(typeof value)) return true;
  const plain =
    Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value) as object);
  return plain && Object.values(value as object).every(isJson);
}

/** Configuration reaches a function as JSON, which would quietly change anything else. */
export function requirePortable(conf: Config): void {
  const key = Object.keys(conf).find((name) => !isJson(conf[name]));
  if (key === undefined) return;
  throw new TopologyError(
    `The config key "${key}" cannot be deployed. Use only strings, finite numbers, booleans, null, arrays and plain objects.`,
  );
}
