import { TopologyError } from '../../../shared/api/errors.js';
import { NotDrainedError } from '../../local/drain.js';
import type { LocalRun } from '../../local/local-run.js';

/** What ended a run, as one message. A task's own exception is told with the place where it was thrown. */
export function explained(run: LocalRun, error: unknown): unknown {
  if (error instanceof NotDrainedError)
    return new TopologyError(
      `${error.finding} If a spout never runs dry, leave out --drain and end with Ctrl-C.`,
    );
  const report = run.errors().find((each) => each.error === error);
  if (!report || error instanceof TopologyError) return error;
  const thrownAt = (error instanceof Error && /\n\s+at .*/.exec(error.stack ?? '')?.[0]) || '';
  return new TopologyError(`"${report.component}" failed in ${report.phase}: ${String(error)}${thrownAt}`);
}
