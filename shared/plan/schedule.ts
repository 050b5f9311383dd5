// The schedule expressions that EventBridge Scheduler accepts.

interface CronField {
  readonly name: string;
  readonly min: number;
  readonly max: number;
  /** Words for the numbers from `min` up. */
  readonly words?: string;
  /** Forms that only this field has. A captured number must be in range. */
  readonly special?: RegExp;
}

const CRON_FIELDS: readonly CronField[] = [
  { name: 'minutes', min: 0, max: 59 },
  { name: 'hours', min: 0, max: 23 },
  { name: 'day-of-month', min: 1, max: 31, special: /^(?:\?|LW?|L-(\d+)|(\d+)W)$/ },
  { name: 'month', min: 1, max: 12, words: 'JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC' },
  {
    name: 'day-of-week',
    min: 1,
    max: 7,
    words: 'SUN MON TUE WED THU FRI SAT',
    special: /^(?:\?|L|(\w+)(?:L|#[1-5]))$/,
  },
  { name: 'year', min: 1970, max: 2199 },
];

const MAX_EXPRESSION_LENGTH = 256;
const UNIT_MS = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

/** A rate, the six fields of a cron expression in upper case, or why Scheduler would refuse the expression. */
type Schedule = { readonly rateMs?: number; readonly cron?: readonly string[]; readonly fault?: string };

export function parseSchedule(expression: string): Schedule {
  if (expression.length > MAX_EXPRESSION_LENGTH)
    return { fault: `It may have at most ${MAX_EXPRESSION_LENGTH} characters.` };
  const rate = /^rate\(([1-9]\d*) (minute|hour|day)s?\)$/.exec(expression);
  if (rate) return { rateMs: Number(rate[1]) * UNIT_MS[rate[2] as keyof typeof UNIT_MS] };
  if (expression.startsWith('rate('))
    return { fault: 'A rate is a whole number of minutes, hours or days: rate(5 minutes).' };

  const cron = /^cron\((.*)\)$/.exec(expression)?.[1]?.toUpperCase().split(' ');
  if (cron?.length !== CRON_FIELDS.length) {
    const names = CRON_FIELDS.map(({ name }) => name).join(', ');
    return { fault: `Write rate(5 minutes), or cron(0 8 * * ? *) with six fields: ${names}.` };
  }
  const wrong = CRON_FIELDS.find((field, index) => !isCronField(cron[index]!, field));
  if (wrong) return { fault: `Its ${wrong.name} field takes values from ${wrong.min} to ${wrong.max}.` };
  if ((cron[2] === '?') === (cron[4] === '?'))
    return { fault: 'Exactly one of day-of-month and day-of-week must be "?".' };
  return { cron };
}

function isCronField(text: string, { min, max, words, special }: CronField): boolean {
  const inRange = (value: string | undefined): boolean =>
    value === undefined ||
    (/^\d+$/.test(value) ? +value >= min && +value <= max : !!words?.split(' ').includes(value));
  return text.split(',').every((item) => {
    const match = special?.exec(item) ?? /^(?:\*|(\w+)(?:-(\w+))?)(?:\/[1-9]\d*)?$/.exec(item);
    return match !== null && match.slice(1).every(inRange);
  });
}
