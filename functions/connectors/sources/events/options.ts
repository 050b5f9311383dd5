import { types } from 'node:util';
import { TopologyError } from '../../../../shared/base/errors.js';
import { show } from '../../../../shared/base/show.js';
import { checkOptionNames } from '../../../../shared/model/option-names.js';
import { isResource, type Resource } from '../../../../shared/model/resource.js';
import type { StreamStart } from '../../../../shared/plan/traits.js';
import { ONE_RECEIVE } from '../../../spout/events/trigger-problems.js';

export interface BatchOptions {
  /** The most records in one invocation. 1,000 by default; 10,000 above inline bolts; 10 for a FIFO queue and for S3. */
  readonly batchSize?: number;
  /** How long Lambda may wait for a batch to fill. 1 by default; 0 with a batch size of 10 or less. */
  readonly batchWindowSecs?: number;
}

export interface StreamOptions<Position = Date> extends BatchOptions {
  /**
   * Where a new spout starts: by default `TRIM_HORIZON`, the oldest record, or else at a time. `LATEST` can miss some.
   * It cannot change once deployed.
   */
  readonly startingPosition?: 'TRIM_HORIZON' | 'LATEST' | Position;
}

export const ROW_OPTIONS = ['schema', 'fields', 'messageId'];
export const DECODING_OPTIONS = [...ROW_OPTIONS, 'decode'];
export const BATCH_OPTIONS = ['batchSize', 'batchWindowSecs'];
export const STREAM_OPTIONS = [...DECODING_OPTIONS, ...BATCH_OPTIONS, 'startingPosition'];

const FUNCTION_EXAMPLES = { messageId: '(value) => value.id', decode: '(body) => JSON.parse(body)' };
const DEFAULT_BATCH_SIZE = 1000;

/** Returns the options, so that it can be called on the way to `super`. */
export function checked<O extends object>(options: O, known: readonly string[]): O {
  checkOptionNames('option', options, known, 'The spout');
  for (const [name, example] of Object.entries(FUNCTION_EXAMPLES)) {
    const given = (options as Record<string, unknown>)[name];
    if (given === undefined || typeof given === 'function') continue;
    throw new TopologyError(`"${name}" is ${show(given)}. Give a function, as in ${name}: ${example}.`);
  }
  const { maxUnpackedBytes = 1 } = options as { maxUnpackedBytes?: number };
  if (!Number.isInteger(maxUnpackedBytes) || maxUnpackedBytes < 1)
    throw new TopologyError(`"maxUnpackedBytes" is ${show(maxUnpackedBytes)}. Give a whole number above 0.`);
  return options;
}

export function nameOf(option: string, given: Resource): string {
  if (isResource(given)) return given.name;
  throw new TopologyError(`"${option}" is ${show(given)}. Name it, as in ${option}: resource('orders').`);
}

export function batchingOf(options: BatchOptions, defaultSize = DEFAULT_BATCH_SIZE): Required<BatchOptions> {
  const { batchSize = defaultSize, batchWindowSecs = batchSize > ONE_RECEIVE ? 1 : 0 } = options;
  return { batchSize, batchWindowSecs };
}

export function streamingOf(options: StreamOptions): Required<BatchOptions> & StreamStart {
  const { startingPosition = 'TRIM_HORIZON' } = options;
  const start: StreamStart = types.isDate(startingPosition)
    ? { startingPosition: 'AT_TIMESTAMP', startAtMs: startingPosition.getTime() }
    : { startingPosition };
  return { ...batchingOf(options), ...start };
}
