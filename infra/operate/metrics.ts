import type { Metric, MetricDataQuery } from '@aws-sdk/client-cloudwatch';
import {
  dimensionsOf,
  ENGINE_METRICS,
  ENGINE_NAMESPACE,
  type EngineMetric,
} from '../../functions/aws/metrics.js';
import { chunk } from '../../functions/runtime/collections.js';
import { TopologyError } from '../../shared/base/errors.js';
import type { Deployed } from './find-topology.js';

/** A run that finds no work writes no metric, so no data means a count of zero, and no latency or backlog. */
export interface Metrics {
  readonly emitted: number;
  readonly acked: number;
  readonly failed: number;
  readonly deadLettered: number;
  /** The mean of the steps' means. */
  readonly latencyMs?: number;
  /** The longest that a message had waited. */
  readonly backlogMs?: number;
}

const SHOWN = ['Emitted', 'Acked', 'Failed', 'DeadLettered', 'Latency', 'Backlog'] as const;
const MAX_QUERIES_PER_REQUEST = 500;
const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
/** After 15 days CloudWatch no longer keeps single minutes. */
const BY_MINUTE_UP_TO_MS = 14 * 24 * HOUR_MS;

export function engineMetric(topology: Deployed, componentId: string, MetricName: EngineMetric): Metric {
  const Dimensions = Object.entries(dimensionsOf(topology.id, componentId)).map(([Name, Value]) => ({
    Name,
    Value,
  }));
  return { Namespace: ENGINE_NAMESPACE, MetricName, Dimensions };
}

/** In the order of the plan's components. CloudWatch bills six metrics for each. */
export async function readMetrics(topology: Deployed, windowMs: number): Promise<Metrics[]> {
  const grainMs = windowMs > BY_MINUTE_UP_TO_MS ? HOUR_MS : MINUTE_MS;
  const endMs = Math.ceil(Date.now() / grainMs) * grainMs;
  const startMs = Math.floor((Date.now() - windowMs) / grainMs) * grainMs;
  const queries = topology.plan.components.flatMap(({ id }, at) =>
    SHOWN.map((name) => ({
      Id: `c${at}${name}`,
      MetricStat: {
        Metric: engineMetric(topology, id, name),
        Period: (endMs - startMs) / 1000,
        Stat: ENGINE_METRICS[name].statistic,
      },
    })),
  );
  const points = await readPoints(topology, queries, startMs, endMs);
  return topology.plan.components.map((_, at) => {
    const values = (name: EngineMetric): number[] =>
      points.get(`c${at}${name}`)?.map(({ value }) => value) ?? [];
    const sum = (name: EngineMetric): number => values(name).reduce((a, b) => a + b, 0);
    return {
      emitted: sum('Emitted'),
      acked: sum('Acked'),
      failed: sum('Failed'),
      deadLettered: sum('DeadLettered'),
      ...(values('Latency').length > 0 && { latencyMs: sum('Latency') / values('Latency').length }),
      ...(values('Backlog').length > 0 && { backlogMs: Math.max(...values('Backlog')) }),
    };
  });
}

export interface Point {
  /** When its period began. */
  readonly atMs: number;
  readonly value: number;
}

/** By the id of each query, newest first. */
export async function readPoints(
  { aws }: Deployed,
  queries: readonly MetricDataQuery[],
  startMs: number,
  endMs: number,
): Promise<Map<string, Point[]>> {
  const cloudWatch = await aws.cloudWatch();
  const span = { StartTime: new Date(startMs), EndTime: new Date(endMs) };
  const points = new Map<string, Point[]>();
  for (const MetricDataQueries of chunk(queries, MAX_QUERIES_PER_REQUEST)) {
    let NextToken: string | undefined;
    do {
      const page = await cloudWatch.getMetricData({ ...span, MetricDataQueries, NextToken });
      for (const { Id = '', Values = [], Timestamps = [], StatusCode } of page.MetricDataResults ?? []) {
        if (StatusCode === 'Forbidden' || StatusCode === 'InternalError')
          throw new TopologyError(`CloudWatch answered ${StatusCode} for a metric.`);
        const more = Values.map((value, at) => ({ atMs: Number(Timestamps[at]), value }));
        points.set(Id, [...(points.get(Id) ?? []), ...more]);
      }
      NextToken = page.NextToken;
    } while (NextToken);
  }
  return points;
}
