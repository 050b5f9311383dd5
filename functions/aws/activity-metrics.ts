import type { Activity } from '../runtime/ports.js';
import type { EngineMetric } from './metrics.js';

/** A task that has done nothing writes no metrics, which keeps an idle topology cheap, unless input has waited this long. */
const STALLED_MS = 60_000;

/** For some tasks of one component. Undefined if there is nothing worth a line. */
export function metricsOf(all: readonly Activity[]): Partial<Record<EngineMetric, number>> | undefined {
  const sum = (of: (each: Activity) => number): number => all.reduce((total, each) => total + of(each), 0);
  const most = (name: 'backlogMs' | 'watermarkLagMs' | 'stateShare'): number | undefined => {
    const known = all.flatMap((each) => each[name] ?? []);
    return known.length > 0 ? Math.max(...known) : undefined;
  };
  const counts = {
    Emitted: sum(({ emitted }) => [...emitted.values()].reduce((total, count) => total + count, 0)),
    Acked: sum(({ acked }) => acked),
    Failed: sum(({ failed }) => failed),
    DeadLettered: sum(({ deadLettered }) => deadLettered),
  };
  const counted = Object.entries(counts).filter(([, count]) => count > 0);
  const [backlogMs = 0, watermarkLagMs, stateShare] = [
    most('backlogMs'),
    most('watermarkLagMs'),
    most('stateShare'),
  ];
  const isIdle = counted.length === 0 && sum(({ executed }) => executed) === 0;
  if (isIdle && backlogMs < STALLED_MS && watermarkLagMs === undefined) return undefined;
  return {
    ...Object.fromEntries(counted),
    ...(counts.Acked > 0 && { Latency: sum(({ latencyMs }) => latencyMs) / counts.Acked }),
    // An inline step has no queue to have waited in.
    ...(!all[0]!.isInline && { Backlog: backlogMs }),
    ...(watermarkLagMs !== undefined && { WatermarkLag: watermarkLagMs }),
    ...(stateShare !== undefined && { StateShare: Math.round(1000 * stateShare) / 10 }),
  };
}
