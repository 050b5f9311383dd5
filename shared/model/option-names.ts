// A misspelt option would otherwise be ignored in silence.
import { TopologyError } from '../base/errors.js';
import { show } from '../base/show.js';
import { didYouMean } from '../base/suggest.js';
import { isResource } from './resource.js';

function isRecord(value: unknown): value is object {
  return Object.prototype.toString.call(value) === '[object Object]' && !isResource(value);
}

export function checkIsRecord(what: string, value: unknown): asserts value is object {
  if (!isRecord(value))
    throw new TopologyError(`The ${what} must be given as a record, but got ${show(value)}.`);
}

/** `owner` is what takes the options, and opens the message: `FileSpout`, `state.put`. */
export function checkOptionNames(
  noun: string,
  options: unknown,
  known: readonly string[],
  owner?: string,
): void {
  if (owner && !isRecord(options)) {
    throw new TopologyError(
      `${owner} takes a record of ${noun}s, { ${known.join(', ')} }, but got ${show(options)}.`,
    );
  }
  checkIsRecord(`${noun}s`, options);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new TopologyError(
    `${owner ? `${owner} has` : 'There is'} no ${noun} ${show(unknown)}, only: ${known.join(', ')}.` +
      didYouMean(unknown, known),
  );
}
