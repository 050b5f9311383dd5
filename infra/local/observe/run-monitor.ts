import { inspect } from 'node:util';
import type { Activity, ErrorPhase, Monitor, Tap, TaskRef } from '../../../functions/runtime/ports.js';
import type { LoggedTupleEvent } from '../../../functions/runtime/tuple-events.js';
import type { LogLevel } from '../../../shared/model/context.js';
import type { Plan } from '../../../shared/plan/plan.js';
import { taskIndexesOf } from '../../../shared/plan/task-indexes.js';
import { thrownAt } from '../../common/frames.js';
import type { CloudMonitor } from '../cloud.js';
import { InjectedFault } from '../faults/faults.js';
import { Notices } from './notices.js';

const FATAL_PHASES: readonly ErrorPhase[] = ['open', 'prepare', 'state'];
const FATAL_NEXT_TUPLE_ERRORS = 5;
const KEPT_ERRORS = 10_000;

/** An error that a task threw or reported. */
export interface TaskError extends TaskRef {
  readonly phase: ErrorPhase;
  readonly error: unknown;
}

/** All that one task has done. `backlogMs` is the longest seen. */
export interface TaskTotals extends TaskRef, Activity {}

/** Each sees the events of its kind. `log` and `error` are then not printed. */
export type MonitorHooks = Partial<Omit<Monitor, 'tap'>>;

export interface RunMonitorOptions {
  readonly taps: readonly Tap[];
  readonly hooks: MonitorHooks;
  /** Unlike the hook, it leaves the error to be printed. */
  readonly onError?: (report: TaskError) => void;
  readonly write: (line: string) => void;
}

interface TaskRecord {
  readonly totals: TaskTotals;
  readonly isSpout: boolean;
  nextTupleErrors: number;
}

function newRecord(component: string, isSpout: boolean, taskIndex: number): TaskRecord {
  const counts = {
    executed: 0,
    acked: 0,
    failed: 0,
    deadLettered: 0,
    latencyMs: 0,
    backlogMs: 0,
    stateLoads: 0,
  };
  return {
    totals: { component, taskIndex, ...counts, emitted: new Map(), stepped: new Map(), received: new Map() },
    isSpout,
    nextTupleErrors: 0,
  };
}

function isInjected(error: unknown): boolean {
  return error instanceof InjectedFault || (error instanceof Error && error.cause instanceof InjectedFault);
}

/** Hears everything that the tasks of one run report. */
export class RunMonitor implements CloudMonitor {
  readonly tap: Tap | undefined;
  readonly notices: Notices;
  /** The first ten thousand. */
  readonly errors: TaskError[] = [];
  /** How many callers are there to be thrown a fatal error. With none, it is printed. */
  listeners = 0;
  /** Counted one by one if there is a tap, since a spout reports its activity only now and then. */
  spoutTuples = 0;
  readonly #tasks: Map<string, TaskRecord[]>;
  readonly #debugged: Set<string>;
  readonly #hooks: MonitorHooks;
  readonly #onError: RunMonitorOptions['onError'];
  #fatal: TaskError | undefined;

  constructor({ components }: Plan, { taps, hooks, onError, write }: RunMonitorOptions) {
    this.notices = new Notices(write);
    this.#hooks = hooks;
    this.#onError = onError;
    this.#debugged = new Set(components.filter(({ settings }) => settings.debug).map(({ id }) => id));
    this.#tasks = new Map(
      components.map((each) => [
        each.id,
        taskIndexesOf(each).map((index) => newRecord(each.id, each.kind === 'spout', index)),
      ]),
    );
    if (taps.length === 0) return;
    const tracing = taps.find((tap) => tap.traced !== undefined);
    this.tap = {
      follows: taps.length === 1 ? taps[0]!.follows?.bind(taps[0]) : undefined,
      emitted: (task, tuple, parents) => {
        if (parents.length === 0) this.#countEmits(task, 1);
        for (const tap of taps) tap.emitted?.(task, tuple, parents);
      },
      acked: (task, messageId) => taps.forEach((tap) => tap.acked?.(task, messageId)),
      failed: (task, messageId, reason) => taps.forEach((tap) => tap.failed?.(task, messageId, reason)),
      executing: tracing?.executing?.bind(tracing),
      traced: tracing?.traced?.bind(tracing),
    };
  }

  totals(): TaskTotals[] {
    return [...this.#tasks.values()].flat().map(({ totals }) => ({
      ...totals,
      emitted: new Map(totals.emitted),
      stepped: new Map(totals.stepped),
      received: new Map(totals.received),
    }));
  }

  /** Throws, once, the error that shows that the topology cannot work. */
  throwFatal(): void {
    const fatal = this.#fatal;
    this.#fatal = undefined;
    if (fatal) throw fatal.error;
  }

  warn(message: string): void {
    this.notices.say(`warning: ${message}`);
  }

  log(task: TaskRef, level: LogLevel, message: string, details?: unknown, event?: LoggedTupleEvent): void {
    if (this.#hooks.log) return this.#hooks.log(task, level, message, details, event);
    if (level === 'debug' && !this.#debugged.has(task.component)) return;
    const suffix = details === undefined ? '' : ` ${inspect(details, { breakLength: Infinity })}`;
    this.notices.say(`[${task.component}] ${level}: ${message}${suffix}`);
  }

  error(task: TaskRef, phase: ErrorPhase, error: unknown): void {
    if (isInjected(error)) return;
    const report = { component: task.component, taskIndex: task.taskIndex, phase, error };
    if (this.errors.length < KEPT_ERRORS) this.errors.push(report);
    this.#onError?.(report);
    const fatal = this.#isFatal(report);
    if (fatal) this.#fatal ??= report;
    if (this.#hooks.error) return this.#hooks.error(task, phase, error);
    if (!fatal || this.listeners === 0) this.#print(report);
  }

  metric(task: TaskRef, name: string, value: number): void {
    this.#hooks.metric?.(task, name, value);
  }

  activity(task: TaskRef, activity: Activity): void {
    this.#hooks.activity?.(task, activity);
    const totals = this.#record(task)?.totals;
    if (!totals) return;
    for (const count of ['executed', 'acked', 'failed', 'deadLettered', 'latencyMs'] as const) {
      totals[count] += activity[count];
    }
    totals.stateLoads += activity.stateLoads;
    totals.backlogMs = Math.max(totals.backlogMs, activity.backlogMs);
    for (const kind of ['emitted', 'stepped', 'received'] as const)
      for (const [name, count] of activity[kind])
        totals[kind].set(name, (totals[kind].get(name) ?? 0) + count);
    if (this.tap) return;
    for (const count of activity.emitted.values()) if (count > 0) this.#countEmits(task, count);
  }

  sentTuples(task: TaskRef): void {
    const record = this.#record(task);
    if (record) record.nextTupleErrors = 0;
  }

  #countEmits(task: TaskRef, count: number): void {
    if (!this.#record(task)?.isSpout) return;
    this.spoutTuples += count;
    this.sentTuples(task);
  }

  #record({ component, taskIndex }: TaskRef): TaskRecord | undefined {
    const records = this.#tasks.get(component);
    // A rescale adds tasks.
    while (records && records.length <= taskIndex) records.push(newRecord(component, false, records.length));
    return records?.[taskIndex];
  }

  #isFatal(report: TaskError): boolean {
    const { phase, error } = report;
    // By name, because the user's module may have been bundled with its own copy of the class.
    if (FATAL_PHASES.includes(phase) || (error as Error | undefined)?.name === 'TopologyError') return true;
    const record = this.#record(report);
    return (
      phase === 'nextTuple' && record !== undefined && ++record.nextTupleErrors >= FATAL_NEXT_TUPLE_ERRORS
    );
  }

  #print({ component, phase, error }: TaskError): void {
    const what = error instanceof Error ? `${error.name}: ${error.message}` : inspect(error);
    this.notices.sayError(component, `[${component}] error (${phase}): ${what}`, thrownAt(error));
  }
}
