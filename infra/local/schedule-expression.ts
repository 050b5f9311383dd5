import { Cron } from 'croner';
import { TopologyError } from '../../shared/base/errors.js';
import { parseSchedule } from '../../shared/plan/schedule.js';

/** Gives the firing that follows one at `lastMs`, if there is another. */
export type NextFiring = (lastMs: number) => number | undefined;

/** When EventBridge Scheduler would fire, in UTC. */
export function firingsOf(expression: string): NextFiring {
  const { rateMs, cron, fault } = parseSchedule(expression);
  if (rateMs) return (lastMs) => lastMs + rateMs;
  const refusal = `Cannot read the schedule "${expression}".`;
  if (!cron) throw new TopologyError(`${refusal} ${fault}`);
  try {
    // AWS counts weekdays from Sunday as 1, and writes steps as 0/15.
    const times = new Cron(`0 ${cron.join(' ')}`, {
      utcOffset: 0,
      alternativeWeekdays: true,
      sloppyRanges: true,
    });
    return (lastMs) => times.nextRun(new Date(lastMs))?.getTime();
  } catch (cause) {
    const advice =
      'Write it like rate(5 minutes), or like cron(0 8 ? * MON-FRI *): minute, hour, day of month, month, day of week, year.';
    throw new TopologyError(`${refusal} ${advice}`, { cause });
  }
}
