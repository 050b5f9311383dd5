// What a windowed bolt's methods have said, as data for the plan and the engine.
import type { Extent } from '../base/sizes.js';
import type { EventTime } from '../model/event-time.js';
import type { Tuple } from '../model/tuple.js';

/** A windowed bolt has its `WindowSpec` under this key. */
export const WINDOW: unique symbol = Symbol.for('stormless.window');

export type CalendarUnit = 'day' | 'week' | 'month';

export interface CalendarShape {
  readonly calendar: CalendarUnit;
  readonly timeZone: string;
}

export type Shape =
  { readonly length: Extent; readonly slide: Extent } | { readonly gapMs: number } | CalendarShape;

/** With the two hours by which a change of daylight saving time may lengthen it. */
const LONGEST_HOURS: Record<CalendarUnit, number> = { day: 24 + 2, week: 7 * 24 + 2, month: 31 * 24 + 2 };

/** Folds a window's tuples into one value, which may be anything that a tuple can hold. */
export interface Aggregator<I, A> {
  init(): A;
  /** Returns the new value. It may change and return the old one. */
  add(value: A, tuple: Tuple<I>): A;
  /** Joins the values of two stretches of time, the earlier first. Sliding and session windows need it. */
  merge?(earlier: A, later: A): A;
}

export interface WindowSpec extends EventTime {
  shape?: Shape;
  startClosed: boolean;
  lateStream?: string;
  /** How long after its end a window is retained for late tuples. */
  latenessMs: number;
  /** How long after a change an open window fires early. */
  earlyMs?: number;
  keyFields: readonly string[];
  aggregator?: Aggregator<Record<string, unknown>, unknown>;
  /** Tuples stay after their last window, for the next one's `getExpired`. */
  keepsExpired: boolean;
}

export function specOf(bolt: object | undefined): WindowSpec | undefined {
  return (bolt as { [WINDOW]?: WindowSpec } | undefined)?.[WINDOW];
}

export function msOf(extent: Extent): number | undefined {
  return 'ms' in extent ? extent.ms : undefined;
}

export function hasCount(shape: Shape): boolean {
  return 'length' in shape && ('count' in shape.length || 'count' in shape.slide);
}

/** Everything that gives stored windows their meaning, in words. It is stored, so the wording is fixed. */
export function definitionOf({ shape, startClosed, timestamp, keyFields, aggregator }: WindowSpec): string {
  return [
    wordsFor(shape!),
    timestamp === undefined ? 'in processing time' : 'in event time',
    ...(startClosed && !('calendar' in shape!) ? ['closed at the start'] : []),
    ...(keyFields.length > 0 ? [`keyed by ${JSON.stringify(keyFields)}`] : []),
    ...(aggregator ? ['aggregated'] : []),
  ].join(', ');
}

/** Whether the windows of this definition go by a count, for a reader that has their state and not their bolt. */
export function definesCount(definition: string): boolean {
  return /^windows of [^,]* tuples/.test(definition);
}

export function definesSessions(definition: string): boolean {
  return definition.startsWith('sessions');
}

function wordsFor(shape: Shape): string {
  if ('gapMs' in shape) return `sessions with a gap of ${shape.gapMs} ms`;
  if ('calendar' in shape) return `windows of a calendar ${shape.calendar} in ${shape.timeZone}`;
  const show = (extent: Extent): string => ('ms' in extent ? `${extent.ms} ms` : `${extent.count} tuples`);
  return `windows of ${show(shape.length)} every ${show(shape.slide)}`;
}

/** What is wrong with the settings taken together. */
export function problemsOf(spec: WindowSpec): string[] {
  const { shape, timestamp, aggregator } = spec;
  if (!shape)
    return [
      'it has no window. Call withTumblingWindow, withWindow, withSessionWindow or withCalendarWindow.',
    ];
  const problems = (timestamp === undefined ? eventTimeMethodsOf(spec) : []).map(
    (method) =>
      `${method} is for event time. Add withTimestampField or withTimestampExtractor, or remove it.`,
  );
  for (const method of hasCount(shape) ? revisingMethodsOf(spec) : []) {
    problems.push(
      `${method} is for windows of time, and this one has a count as its length or slide. Give both as ` +
        'durations, as in withWindow({ minutes: 5 }, { minutes: 1 }), or remove it.',
    );
  }
  const merges =
    'gapMs' in shape || ('length' in shape && (msOf(shape.length) ?? 0) > (msOf(shape.slide) ?? Infinity));
  if (aggregator && merges && typeof aggregator.merge !== 'function')
    problems.push(
      'sliding and session windows are put together from parts. Give aggregate a merge function.',
    );
  return problems;
}

/** The methods that were called and that mean nothing in processing time. */
function eventTimeMethodsOf({ lagMs, lateStream, maxLeadMs, latenessMs }: WindowSpec): string[] {
  return [
    ...(lagMs > 0 ? ['withLag'] : []),
    ...(lateStream !== undefined ? ['withLateTupleStream'] : []),
    ...(maxLeadMs !== undefined ? ['withMaxLead'] : []),
    ...(latenessMs > 0 ? ['withAllowedLateness'] : []),
  ];
}

/** The methods that were called and that let a window fire more than once. */
export function revisingMethodsOf({ latenessMs, earlyMs }: WindowSpec): string[] {
  return [
    ...(latenessMs > 0 ? ['withAllowedLateness'] : []),
    ...(earlyMs !== undefined ? ['withEarlyFiring'] : []),
  ];
}

/** The longest that a task with no further input keeps a window open, by the clock. */
export function longestHoldMs({ shape, lagMs, idleMs }: WindowSpec): number {
  return longestSpanMs(shape!) + lagMs + idleMs;
}

/** The furthest that a window's end may lie beyond its newest tuple. */
export function longestSpanMs(shape: Shape): number {
  if ('gapMs' in shape) return shape.gapMs;
  if ('calendar' in shape) return LONGEST_HOURS[shape.calendar] * 3_600_000;
  return msOf(shape.length) ?? msOf(shape.slide) ?? 0;
}
