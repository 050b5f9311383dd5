import { TopologyError } from '../base/errors.js';
import { show } from '../base/show.js';
import { extentOf, type Duration, type Extent, type WindowSize } from '../base/sizes.js';
import type { BasicOutputCollector, OutputFieldsDeclarer } from '../model/collectors.js';
import { Bolt, KIND } from '../model/components.js';
import type { Config, TopologyContext } from '../model/context.js';
import { DEFAULT_EVENT_TIME, type TimeUnit } from '../model/event-time.js';
import type { FieldList, FieldOf, Streams } from '../model/streams.js';
import type { Row, Tuple } from '../model/tuple.js';
import { missingFields } from '../plan/input-fields.js';
import { TRAITS, type Traits } from '../plan/traits.js';
import { msOf, problemsOf, WINDOW, type Aggregator, type CalendarUnit, type WindowSpec } from './spec.js';
import type { TupleWindow } from './tuple-window.js';

export const CALENDAR_UNITS: readonly CalendarUnit[] = ['day', 'week', 'month'];
const TIME_UNITS: readonly TimeUnit[] = ['seconds', 'ms', 'micros', 'nanos'];

/** A row of the stream named by `withLateTupleStream`. */
export type LateTuple<I = Row> = { late_tuple: Tuple<I> };

/**
 * A bolt that is given its input a window at a time. Tuples are acked once they are in the task's state, so a
 * window may outlast the message timeout, and a replay enters no window twice. If `execute` throws, its emits
 * and puts are undone and the window is tried again; one that keeps failing is dead-lettered with its contents.
 *
 * @example
 * builder.setBolt('hourly', () => new Sum().withTumblingWindow({ hours: 1 }).withTimestampField('at'));
 */
export abstract class WindowedBolt<I = Row, O = Row, A = unknown> extends Bolt<I, O> {
  readonly #problems: string[] = [];
  readonly #spec: WindowSpec = {
    ...DEFAULT_EVENT_TIME,
    startClosed: false,
    latenessMs: 0,
    keyFields: [],
    keepsExpired: true,
  };

  get [KIND](): 'windowed' {
    return 'windowed';
  }

  /** @internal */
  get [WINDOW](): WindowSpec {
    return this.#spec;
  }

  /** @internal */
  [TRAITS](): Traits {
    const problems = [...this.#problems, ...problemsOf(this.#spec)];
    if ('onTimer' in this) problems.push('a windowed bolt has no timers. Move onTimer to a bolt after it.');
    const { keyFields, timestamp, unit, maxLeadMs } = this.#spec;
    const field = typeof timestamp === 'string' ? timestamp : undefined;
    return {
      windowed: true,
      eventTime: timestamp === undefined ? undefined : { field, unit, maxLeadMs },
      keyFields,
      problems,
      inputFaults: (inputs) => [
        ...missingFields(inputs, 'keyBy', keyFields),
        ...missingFields(inputs, 'withTimestampField', field === undefined ? [] : [field]),
      ],
    };
  }

  prepare?(conf: Config, context: TopologyContext): unknown;
  /** Never called with an empty window. */
  abstract execute(window: TupleWindow<I, A>, collector: BasicOutputCollector<O>): unknown;

  /** A sliding window. As in Storm, it slides by one tuple unless told otherwise. */
  withWindow(length: WindowSize, slide: WindowSize = { count: 1 }): this {
    this.#spec.shape = {
      length: this.#extent('withWindow', length),
      slide: this.#extent('withWindow', slide),
    };
    return this;
  }

  withTumblingWindow(length: WindowSize): this {
    const extent = this.#extent('withTumblingWindow', length);
    this.#spec.shape = { length: extent, slide: extent };
    return this;
  }

  /** A window that ends when `gap` passes with no tuple. */
  withSessionWindow(gap: Duration): this {
    this.#spec.shape = { gapMs: this.#ms('withSessionWindow', gap, 1) };
    return this;
  }

  /** A day, a week from Monday or a month, with its start included. `timeZone` is an IANA name, by default UTC. */
  withCalendarWindow(unit: 'day' | 'week' | 'month', options: { readonly timeZone?: string } = {}): this {
    const { timeZone = 'UTC' } = { ...options };
    if (!CALENDAR_UNITS.includes(unit))
      throw new TopologyError(misuse('withCalendarWindow', "'day', 'week' or 'month'", unit));
    if (!hasOnly(options, 'timeZone') || !isTimeZone(timeZone))
      throw new TopologyError(
        misuse('withCalendarWindow', "an IANA time zone, as in { timeZone: 'Europe/Berlin' }", options),
      );
    this.#spec.shape = { calendar: unit, timeZone };
    return this;
  }

  /** Puts 10:00:00 sharp in the hour that starts then. Storm puts it in the hour that ends then. */
  withClosedStart(): this {
    this.#spec.startClosed = true;
    return this;
  }

  /**
   * Event time: a `Date`, text such as ISO 8601, or a number of `unit` since 1970, by default milliseconds.
   * A tuple with anything else is dead-lettered.
   */
  withTimestampField(field: FieldOf<I>, options?: { readonly unit?: TimeUnit }): this {
    this.#spec.timestamp = field;
    this.#spec.unit = this.#unit('withTimestampField', options);
    return this.#require(typeof field === 'string', 'withTimestampField', "a field's name", field);
  }

  withTimestampExtractor(
    extract: (tuple: Tuple<I>) => number | bigint | Date | string,
    options?: { readonly unit?: TimeUnit },
  ): this {
    this.#spec.timestamp = extract as (tuple: unknown) => unknown;
    this.#spec.unit = this.#unit('withTimestampExtractor', options);
    return this.#require(typeof extract === 'function', 'withTimestampExtractor', 'a function', extract);
  }

  /** How far out of order the source's timestamps may be. None by default. */
  withLag(lag: Duration): this {
    this.#spec.lagMs = this.#ms('withLag', lag, 0);
    return this;
  }

  /** Retains a window until the watermark is this far past its end. Until then a late tuple fires it again. */
  withAllowedLateness(lateness: Duration): this {
    this.#spec.latenessMs = this.#ms('withAllowedLateness', lateness, 0);
    return this;
  }

  /** Also fires a window before its end if it has changed, at most once in this time by the clock. */
  withEarlyFiring(interval: Duration): this {
    this.#spec.earlyMs = this.#ms('withEarlyFiring', interval, 1);
    return this;
  }

  /** A tuple whose timestamp is further ahead of the clock than this is dead-lettered, and moves no watermark. */
  withMaxLead(lead: Duration): this {
    this.#spec.maxLeadMs = this.#ms('withMaxLead', lead, 0);
    return this;
  }

  /** Once the input has been caught up and silent for this long, event time follows the clock. A minute by default. */
  withIdleTime(idle: Duration): this {
    this.#spec.idleMs = this.#ms('withIdleTime', idle, 0);
    return this;
  }

  /** The watermark moves at most this often. A second by default. */
  withWatermarkInterval(interval: Duration): this {
    this.#spec.watermarkIntervalMs = this.#ms('withWatermarkInterval', interval, 1);
    return this;
  }

  /** Declares a stream that gets each late tuple in its field `late_tuple`. Without one, they are dead-lettered. */
  withLateTupleStream<S extends string>(streamId: S): this & Streams<Record<S, LateTuple<I>>> {
    if (this.#spec.lateStream === undefined) this.#declareLateStream();
    this.#spec.lateStream = streamId;
    this.#require(typeof streamId === 'string', 'withLateTupleStream', 'a stream id', streamId);
    return this as this & Streams<Record<S, LateTuple<I>>>;
  }

  /** Gives each value of these fields its own windows. With several tasks, group the input by them too. */
  keyBy(fields: FieldList<FieldOf<I>>): this {
    const names: unknown[] =
      Symbol.iterator in Object(fields) && typeof fields !== 'string' ? [...fields] : [];
    const valid = names.length > 0 && names.every((name) => typeof name === 'string');
    this.#spec.keyFields = valid ? names : [];
    return this.#require(valid, 'keyBy', "a list of fields, as in ['customer']", fields);
  }

  /** Keeps one value for a window instead of its tuples. `execute` reads it as `window.value`. */
  aggregate(aggregator: Aggregator<I, A>): this {
    this.#spec.aggregator = aggregator;
    const valid = typeof aggregator?.init === 'function' && typeof aggregator.add === 'function';
    return this.#require(valid, 'aggregate', 'the functions init and add', aggregator);
  }

  #extent(method: string, size: WindowSize): Extent {
    const extent = extentOf(size, 1);
    const wanted =
      'one of { count }, { ms }, { seconds }, { minutes }, { hours } and { days }, positive and whole in tuples or milliseconds';
    this.#require(extent !== undefined, method, wanted, size);
    return extent ?? { count: 1 };
  }

  #ms(method: string, duration: Duration, least: number): number {
    const extent = extentOf(duration, least);
    const ms = extent && msOf(extent);
    const wanted = `one of { ms }, { seconds }, { minutes }, { hours } and { days }, whole in milliseconds and at least ${least}`;
    this.#require(ms !== undefined, method, wanted, duration);
    return ms ?? least;
  }

  #unit(method: string, options: { readonly unit?: TimeUnit } = {}): TimeUnit | undefined {
    const valid = hasOnly(options, 'unit') && TIME_UNITS.includes(options.unit ?? 'ms');
    this.#require(
      valid,
      method,
      "the option { unit }, which is 'seconds', 'ms', 'micros' or 'nanos'",
      options,
    );
    return valid ? options.unit : undefined;
  }

  #require(holds: boolean, method: string, wanted: string, given: unknown): this {
    if (!holds) this.#problems.push(misuse(method, wanted, given));
    return this;
  }

  /** `declareOutputFields` is the subclass's, and as in Storm it need not mention the late stream. */
  #declareLateStream(): void {
    const declareOwn = this.declareOutputFields?.bind(this);
    this.declareOutputFields = (declarer): void => {
      const { lateStream } = this.#spec;
      const untyped = declarer as unknown as OutputFieldsDeclarer;
      untyped.declareStream(lateStream!, ['late_tuple']);
      const declareStream = (id: string, ...rest: [string[]]): void => {
        if (id !== lateStream || String([...rest.at(-1)!]) !== 'late_tuple')
          untyped.declareStream(id, ...rest);
      };
      return declareOwn?.({ ...declarer, declareStream } as OutputFieldsDeclarer<O>);
    };
  }
}

function misuse(method: string, wanted: string, given: unknown): string {
  return `${method} takes ${wanted}, but was given ${show(given)}.`;
}

export function isTimeZone(timeZone: unknown): boolean {
  if (typeof timeZone !== 'string') return false;
  try {
    new Intl.DateTimeFormat('en-US', { timeZone });
    return true;
  } catch {
    return false;
  }
}

/** A misspelt option would otherwise be ignored in silence. */
function hasOnly(options: unknown, name: string): boolean {
  return typeof options === 'object' && options !== null && Object.keys(options).every((key) => key === name);
}
