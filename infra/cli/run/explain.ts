import { TopologyError } from '../../../shared/base/errors.js';
import { thrownAt } from '../../common/frames.js';
import { NotDrainedError } from '../../local/drain.js';
import type { LocalRun } from '../../local/local-run.js';

/** What ended a run, as one message. A task's exception is told with its place in the user's code. */
export function explained(run: LocalRun, error: unknown): unknown {
  if (error instanceof NotDrainedError)
    return new TopologyError(
      `${error.finding} If a spout never runs dry, leave out --drain and end with Ctrl-C.`,
    );
  const report = run.errors().find((each) => each.error === error);
  if (!report) return error;
  const what =
    error instanceof TopologyError
      ? error.message
      : `"${report.component}" failed in ${report.phase}: ${String(error)}`;
  const frame = thrownAt(error);
  return new TopologyError(frame ? `${what}\n${frame}` : what);
}
