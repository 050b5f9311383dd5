import { TopologyError } from '../../../shared/api/errors.js';
import type { LocalRun } from '../../local/local-run.js';

/** Its own advice is for tests. */
const NOT_DRAINED = /^The topology has not drained .*?\. (?=If )/s;

/** What ended a run, as one message. A task's own exception is told with the place where it was thrown. */
export function explained(run: LocalRun, error: unknown): unknown {
  const report = run.errors().find((each) => each.error === error);
  const undrained = !report && error instanceof Error && NOT_DRAINED.exec(error.message)?.[0];
  if (undrained)
    return new TopologyError(`${undrained}If a spout never runs dry, leave out --drain and end with Ctrl-C.`);
  if (!report || error instanceof TopologyError) return error;
  const thrownAt = (error instanceof Error && /\n\s+at .*/.exec(error.stack ?? '')?.[0]) || '';
  return new TopologyError(`"${report.component}" failed in ${report.phase}: ${String(error)}${thrownAt}`);
}
