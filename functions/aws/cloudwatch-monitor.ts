// Writes one JSON object a line. Lambda sends the lines to CloudWatch Logs, which reads the metrics out.
import { inspect } from 'node:util';
import type { LogLevel } from '../../shared/model/context.js';
import type { Activity, ErrorPhase, Monitor, TaskRef } from '../runtime/ports.js';
import type { LoggedTupleEvent } from '../runtime/tuple-events.js';
import { metricsOf } from './activity-metrics.js';
import { ErrorLimiter } from './error-limiter.js';
import {
  dimensionsOf,
  embeddedMetrics,
  ENGINE_NAMESPACE,
  MAX_VALUES_PER_METRIC,
  METRIC_TEXT,
  STATE_FULL_METRIC,
  USER_NAMESPACE,
} from './metrics.js';

const MAX_USER_METRICS = 100;
const RESERVED_NAMES = ['_aws', 'Topology', 'Component'];

export interface MonitorOptions {
  readonly topology: string;
  readonly isDebugged: (component: string) => boolean;
  readonly now: () => number;
  readonly write: (line: string, component: string) => void;
}

interface Samples {
  readonly component: string;
  readonly name: string;
  readonly values: number[];
}

function jsonSafe(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return value.toString();
  if (value instanceof Map || value instanceof Set) return [...value];
  return value instanceof Error ? inspect(value) : value;
}

export class CloudWatchMonitor implements Monitor {
  readonly #options: MonitorOptions;
  readonly #limiter = new ErrorLimiter();
  /** By component and name. */
  readonly #samples = new Map<string, Samples>();
  /** By component: what its tasks have done inline since their host last reported. One line serves them all. */
  readonly #inline = new Map<string, Activity[]>();

  constructor(options: MonitorOptions) {
    this.#options = options;
  }

  log(task: TaskRef, level: LogLevel, message: string, details?: unknown, tuple?: LoggedTupleEvent): void {
    if (level !== 'debug' || this.#options.isDebugged(task.component))
      this.#log(task, level, message, { details, tuple });
  }

  error(task: TaskRef, phase: ErrorPhase, error: unknown): void {
    const message = error instanceof Error ? `${error.name}: ${error.message}` : inspect(error);
    const { topology, now, write } = this.#options;
    if (phase === 'full' || phase === 'stuck')
      write(
        JSON.stringify(
          embeddedMetrics(ENGINE_NAMESPACE, { Topology: topology }, { [STATE_FULL_METRIC]: 1 }, now()),
        ),
        task.component,
      );
    const thrownAt = error instanceof Error ? /^\s+at .*/m.exec(error.stack ?? '')?.[0] : undefined;
    if (!this.#limiter.admits(`${phase} ${thrownAt}`, message, now())) return;
    const suppressed = this.#limiter.takeSuppressed() || undefined;
    this.#log(task, 'error', message, {
      phase,
      stack: error instanceof Error ? error : undefined,
      suppressed,
    });
  }

  metric(task: TaskRef, name: string, value: number): void {
    const samples = this.#samples.get(`${task.component} ${name}`) ?? this.#openMetric(task, name);
    if (!samples || !Number.isFinite(value)) {
      const rule = `a finite value and one of at most ${MAX_USER_METRICS} ASCII names, not ${RESERVED_NAMES.join(', ')}`;
      this.error(
        task,
        'reported',
        new RangeError(`The metric "${name}" was dropped. A metric needs ${rule}.`),
      );
    } else if (samples.values.push(value) === MAX_VALUES_PER_METRIC) {
      this.#writeSamples(samples);
    }
  }

  activity({ component, taskIndex }: TaskRef, activity: Activity): void {
    if (activity.isInline) {
      if (!this.#inline.has(component)) this.#inline.set(component, []);
      return void this.#inline.get(component)!.push(activity);
    }
    for (const [guest, all] of this.#inline) this.#writeActivity(guest, all);
    this.#inline.clear();
    this.#writeActivity(component, [activity], taskIndex);
  }

  /** Lambda may freeze for good after any invocation, so each ends with this. */
  flush(): void {
    for (const samples of this.#samples.values()) if (samples.values.length > 0) this.#writeSamples(samples);
  }

  #writeActivity(component: string, all: readonly Activity[], task?: number): void {
    const values = metricsOf(all);
    const executed = all.reduce((sum, each) => sum + each.executed, 0);
    if (values) this.#writeMetrics(ENGINE_NAMESPACE, component, values, { task, executed });
  }

  #openMetric({ component }: TaskRef, name: string): Samples | undefined {
    if (this.#samples.size >= MAX_USER_METRICS || !METRIC_TEXT.test(name) || RESERVED_NAMES.includes(name))
      return;
    const samples = { component, name, values: [] };
    this.#samples.set(`${component} ${name}`, samples);
    return samples;
  }

  #writeSamples({ component, name, values }: Samples): void {
    this.#writeMetrics(USER_NAMESPACE, component, { [name]: values.splice(0) });
  }

  #writeMetrics(
    namespace: string,
    component: string,
    values: Record<string, number | number[]>,
    fields = {},
  ): void {
    const { topology, now, write } = this.#options;
    const metrics = embeddedMetrics(namespace, dimensionsOf(topology, component), values, now());
    write(JSON.stringify({ ...metrics, ...fields }), component);
  }

  #log({ component, taskIndex }: TaskRef, level: LogLevel, message: string, fields: object): void {
    const { topology, now, write } = this.#options;
    const timestamp = new Date(now()).toISOString();
    const head = { timestamp, level: level.toUpperCase(), topology, component, task: taskIndex, message };
    let line: string;
    try {
      line = JSON.stringify({ ...head, ...fields }, jsonSafe);
    } catch {
      // Circular details must not fail the tuple that logged them.
      line = JSON.stringify({ ...head, details: inspect(fields) });
    }
    write(line, component);
  }
}
