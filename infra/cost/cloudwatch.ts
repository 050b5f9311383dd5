// What a deployment would send to CloudWatch. The lines come from the deployed monitor itself.
import { CloudWatchMonitor } from '../../functions/aws/cloudwatch-monitor.js';
import { isDebugged } from '../../shared/plan/lookup.js';
import type { Plan } from '../../shared/plan/plan.js';
import type { MonitorHooks } from '../local/observe/run-monitor.js';
import type { Prices } from '../local/prices.js';

/** CloudWatch Logs adds this to the size of each line. */
export const LINE_OVERHEAD_BYTES = 26;
/** Lambda's own START, END and REPORT lines. */
export const INVOCATION_LOG_BYTES = 270 + 3 * LINE_OVERHEAD_BYTES;

/** The price of taking logs in, and of keeping them a month, as the construct does by default. */
export function logDollars(bytes: number, prices: Prices): number {
  return (bytes / 2 ** 30) * (prices.logGb + prices.logGbMonth);
}

interface EmbeddedMetrics {
  readonly _aws?: { CloudWatchMetrics: { Namespace: string; Metrics: { Name: string }[] }[] };
}

export interface Written {
  logBytes: number;
  /** Each is billed by the hour for as long as it gets data. */
  readonly metrics: Set<string>;
}

export class Telemetry {
  /** By component. */
  readonly written = new Map<string, Written>();
  readonly hooks: MonitorHooks;

  constructor(plan: Plan, now: () => number) {
    const monitor = new CloudWatchMonitor({
      topology: plan.settings.name,
      isDebugged: (id) => isDebugged(plan, id),
      now,
      write: (line, component) => this.#count(line, component),
    });
    this.hooks = {
      log: (...given) => monitor.log(...given),
      error: (...given) => monitor.error(...given),
      metric: (...given) => monitor.metric(...given),
      activity(task, activity) {
        monitor.activity(task, activity);
        if (!activity.isInline) monitor.flush();
      },
    };
  }

  #count(line: string, component: string): void {
    const written = this.written.get(component) ?? { logBytes: 0, metrics: new Set() };
    this.written.set(component, written);
    written.logBytes += Buffer.byteLength(line) + LINE_OVERHEAD_BYTES;
    for (const { Namespace, Metrics } of (JSON.parse(line) as EmbeddedMetrics)._aws?.CloudWatchMetrics ?? [])
      for (const { Name } of Metrics) written.metrics.add(`${Namespace} ${Name}`);
  }
}
