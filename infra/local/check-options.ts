import { TopologyError } from '../../shared/api/errors.js';
import { show } from '../../shared/plan/findings.js';
import { didYouMean } from '../../shared/plan/suggest.js';

export function checkIsRecord(what: string, value: unknown): asserts value is object {
  if (Object.prototype.toString.call(value) === '[object Object]') return;
  throw new TopologyError(`The ${what} must be given as a record, but got ${show(value)}.`);
}

/** A misspelt option would otherwise be ignored, and a test would pass without testing. */
export function checkOptionNames(noun: string, options: unknown, known: readonly string[]): void {
  checkIsRecord(`${noun}s`, options);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new TopologyError(
    `There is no ${noun} "${unknown}", only: ${known.join(', ')}.${didYouMean(unknown, known)}`,
  );
}
