// Reads a row's event time, once, where `withTime` stands. From there it travels beside the row.
import { PermanentError } from '../../base/errors.js';
import { show } from '../../base/show.js';
import { DAY_MS, MAX_DATE_MS, type Duration } from '../../base/sizes.js';
import { didYouMean } from '../../base/suggest.js';
import type { TimeUnit } from '../../model/event-time.js';
import type { StepOutput } from '../../model/steps.js';
import type { Row } from '../../model/tuple.js';
import {
  isCount,
  likelyUnit,
  MISREAD_BELOW_MS,
  readTimestamp,
  UNIT_NAMES,
} from '../../windows/timestamps.js';
import { lacks } from './lacks.js';
import type { Site } from './site.js';

/** How `withTime` reads a timestamp, and how far it trusts one. */
export interface TimeOptions {
  /** How far out of order the source's timestamps may be. None by default. */
  readonly lag?: Duration;
  /** What a timestamp that is a number counts. Milliseconds by default. */
  readonly unit?: TimeUnit;
  /** A row that is further ahead of the clock is dead-lettered. A day by default. */
  readonly maxLead?: Duration;
}

export class Timestamp {
  readonly lagMs: number;
  readonly maxLeadMs: number;
  readonly unit: TimeUnit | undefined;
  /** That of a calendar window below, in which a date with no time names a day. */
  dayZone: string | undefined;

  constructor(
    site: Site,
    readonly field: string,
    options: TimeOptions,
  ) {
    site.require(typeof field === 'string', "a field's name", field);
    site.checkOptions(options, ['lag', 'unit', 'maxLead']);
    const { unit } = options;
    site.require(
      unit === undefined || Object.hasOwn(UNIT_NAMES, unit),
      "'seconds', 'ms', 'micros' or 'nanos' as its unit",
      unit,
    );
    this.lagMs = site.ms('lag', options.lag) ?? 0;
    this.maxLeadMs = site.ms('maxLead', options.maxLead) ?? DAY_MS;
    this.unit = unit;
  }

  /** Throws `PermanentError` for a row with no time that can be trusted. */
  read(row: Row, clock: Pick<StepOutput, 'now'>): number {
    const value = row[this.field];
    if (value === undefined)
      throw new PermanentError(lacks(row, this.field) + didYouMean(this.field, Object.keys(row)));
    const atMs = readTimestamp(value, this.unit, this.dayZone);
    // Only a bolt of the user's own can have an extractor.
    if (typeof atMs === 'string') throw this.#refusal(value, atMs.replace('in an extractor', 'in a map()'));
    if (!(atMs >= -MAX_DATE_MS))
      throw this.#refusal(value, 'Give a number since 1970, a Date, or a date as text, such as ISO 8601.');
    const nowMs = clock.now();
    const isAhead = atMs > nowMs + this.maxLeadMs;
    // Small made-up numbers are taken at their word.
    const unit =
      (isAhead || (atMs < MISREAD_BELOW_MS && this.unit !== 'ms')) && isCount(value)
        ? likelyUnit(atMs, this.unit ?? 'ms', nowMs)
        : undefined;
    if (unit !== undefined && unit !== (this.unit ?? 'ms'))
      throw this.#refusal(
        value,
        `It looks like epoch ${UNIT_NAMES[unit]}: give withTime the option { unit: '${unit}' }.`,
      );
    if (isAhead)
      throw this.#refusal(
        value,
        'That is further ahead of the clock than maxLead allows. If it is right, give withTime a longer maxLead.',
      );
    return atMs;
  }

  #refusal(value: unknown, why: string): PermanentError {
    return new PermanentError(`The field "${this.field}" is ${show(value)}. ${why}`);
  }
}
