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

/** Why Scheduler would refuse the expression, if it would. */
export function scheduleFault(expression: string): string | undefined {
  if (expression.length > MAX_EXPRESSION_LENGTH)
    return `It may have at most ${MAX_EXPRESSION_LENGTH} characters.`;
  if (/^rate\([1-9]\d* (minute|hour|day)s?\)$/.test(expression)) return undefined;
  if (expression.startsWith('rate('))
    return 'A rate is a whole number of minutes, hours or days: rate(5 minutes).';

  const parts = /^cron\((.*)\)$/.exec(expression)?.[1]?.toUpperCase().split(' ');
  if (parts?.length !== CRON_FIELDS.length) {
    return 'Write rate(5 minutes), or cron(0 8 * * ? *) with six fields: minutes, hours, day-of-month, month, day-of-week, year.';
  }
  const wrong = CRON_FIELDS.find((field, index) => !isCronField(parts[index]!, field));
  if (wrong) return `Its ${wrong.name} field takes values from ${wrong.min} to ${wrong.max}.`;
  if ((parts[2] === '?') === (parts[4] === '?'))
    return 'Exactly one of day-of-month and day-of-week must be "?".';
  return undefined;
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
