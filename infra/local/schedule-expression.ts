import { Cron } from 'croner';
import { TopologyError } from '../../shared/base/errors.js';

const UNIT_MS = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

/** Gives the firing that follows one at `lastMs`, if there is another. */
export type NextFiring = (lastMs: number) => number | undefined;

/** Reads `rate(...)` and `cron(...)` as EventBridge Scheduler does, in UTC. */
export function parseSchedule(expression: string): NextFiring {
  const rate = /^rate\(\s*([1-9]\d*)\s+(minute|hour|day)s?\s*\)$/.exec(expression);
  if (rate) return (lastMs) => lastMs + Number(rate[1]) * UNIT_MS[rate[2] as keyof typeof UNIT_MS];

  const refusal =
    `Cannot read the schedule "${expression}". Write it like rate(5 minutes), or like cron(0 8 ? * MON-FRI *): ` +
    'minute, hour, day of month, month, day of week, year.';
  const fields = /^cron\((.*)\)$/.exec(expression)?.[1]?.trim().split(/\s+/);
  if (fields?.length !== 6) throw new TopologyError(refusal);
  try {
    // AWS counts weekdays from Sunday as 1, and writes steps as 0/15.
    const cron = new Cron(['0', ...fields].join(' '), {
      utcOffset: 0,
      alternativeWeekdays: true,
      sloppyRanges: true,
    });
    return (lastMs) => cron.nextRun(new Date(lastMs))?.getTime();
  } catch (cause) {
    throw new TopologyError(refusal, { cause });
  }
}
