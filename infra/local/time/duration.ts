import { TopologyError } from '../../../shared/api/errors.js';
import { show } from '../../../shared/plan/findings.js';
import { extentOf, type Duration } from '../../../shared/windows/sizes.js';

/** What `advance` was given, in milliseconds. */
export function msToAdvance(time: number | Duration): number {
  if (typeof time === 'number' && time >= 0) return time;
  const extent = extentOf(time, 0);
  if (extent && 'ms' in extent) return extent.ms;
  throw new TopologyError(
    'advance() takes milliseconds, 0 or more, or one of { seconds }, { minutes } and { hours }, ' +
      `but got ${show(time)}.`,
  );
}
