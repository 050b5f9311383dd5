import { TopologyError } from '../../../shared/base/errors.js';
import { NotDrainedError } from '../../local/drain.js';
import type { LocalRun } from '../../local/local-run.js';
import { framesOf } from '../../ui/thrown.js';

/** What ended a run, as one message. A task's exception is told with its place in the user's code. */
export function explained(run: LocalRun, error: unknown): unknown {
  if (error instanceof NotDrainedError)
    return new TopologyError(
      `${error.finding} If a spout never runs dry, leave out --drain and end with Ctrl-C.`,
    );
  const report = run.errors().find((each) => each.error === error);
  if (!report) return error;
  if (error instanceof TopologyError) {
    const misusedAt = framesOf(error.stack).find(({ inUserCode }) => inUserCode);
    return misusedAt ? new TopologyError(`${error.message}\n    ${misusedAt.text}`) : error;
  }
  const thrownAt = (error instanceof Error && /\n\s+at .*/.exec(error.stack ?? '')?.[0]) || '';
  return new TopologyError(`"${report.component}" failed in ${report.phase}: ${String(error)}${thrownAt}`);
}
