// How far a component is behind its source or the clock, and how near to its state's limit.

import type { Metric } from '@aws-sdk/client-cloudwatch';
import { readHead } from '../../functions/log/log-item.js';
import { TaskLog } from '../../functions/log/log.js';
import { mapLimited } from '../../functions/runtime/collections.js';
import { logPartition } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { taskIndexesOf } from '../../shared/plan/task-indexes.js';
import { isHttpSpout } from '../common/plan-queries.js';
import { readWatermarks, type Stored, type TaskWatermark } from '../common/watermarks.js';
import type { Deployed } from './find-topology.js';
import { engineMetric, readPoints } from './metrics.js';
import type { Source } from './sources.js';

/** Metrics come a few minutes late. */
const RECENT_MS = 300_000;
const READS_AT_ONCE = 8;

export interface WatermarkLag extends Pick<TaskWatermark, 'task' | 'held'> {
  readonly behindMs: number;
}

/** The age of a queue's oldest message, in seconds. It shows even while the spout does not run. */
function queueAgesOf(sources: readonly Source[]): Metric[] {
  return sources.flatMap(({ source }) => {
    const [, , service, , , Value] = source.split(':');
    const Dimensions = [{ Name: 'QueueName', Value }];
    return service === 'sqs'
      ? { Namespace: 'AWS/SQS', MetricName: 'ApproximateAgeOfOldestMessage', Dimensions }
      : [];
  });
}

/** By the newest recent metrics. Undefined if there are none, or the component has no source that can wait. */
export async function readSourceLagMs(
  topology: Deployed,
  spout: ComponentPlan,
  sources: readonly Source[],
): Promise<number | undefined> {
  if (spout.kind !== 'spout' || isHttpSpout(spout)) return undefined;
  const gauges = [
    { Metric: engineMetric(topology, spout.id, 'Backlog'), unitMs: 1 },
    ...queueAgesOf(sources).map((Metric) => ({ Metric, unitMs: 1000 })),
  ];
  const queries = gauges.map(({ Metric }, at) => ({
    Id: `m${at}`,
    MetricStat: { Metric, Period: 60, Stat: 'Maximum' },
  }));
  const nowMs = Date.now();
  const points = await readPoints(topology, queries, nowMs - RECENT_MS, nowMs + 1000);
  const newest = gauges.flatMap(({ unitMs }, at) => {
    const [point] = points.get(`m${at}`) ?? [];
    return point ? point.value * unitMs : [];
  });
  return newest.length > 0 ? Math.max(...newest) : undefined;
}

/** Of the task that is furthest behind. Undefined until one has a watermark. */
export async function readWatermarkLag(
  topology: Deployed,
  bolt: ComponentPlan,
): Promise<WatermarkLag | undefined> {
  if (!bolt.eventTime) return undefined;
  const lags = (await readWatermarks(topology, bolt.id)).flatMap(({ task, watermarkMs, held }) =>
    watermarkMs === undefined ? [] : { task, held, behindMs: Date.now() - watermarkMs },
  );
  // A watermark moves only when something is due, so an old one matters only if it is held back.
  const held = lags.filter((each) => each.held);
  return (held.length > 0 ? held : lags).sort((a, b) => b.behindMs - a.behindMs)[0];
}

/** By task: how much of the limit is in use, from 0 to 1. */
export async function readStateShares(
  topology: Deployed,
  component: ComponentPlan,
): Promise<number[] | undefined> {
  if (!component.stateful) return undefined;
  return mapLimited(taskIndexesOf(component), READS_AT_ONCE, async (task) => {
    const sizeBytes = await readStateBytes(topology, logPartition(component.id, task));
    return sizeBytes / component.settings.maxStateBytes;
  });
}

/** A bolt's step notes the size in its entry. After any other entry, the state itself must be read. */
export async function readStateBytes(stored: Stored, partition: string): Promise<number> {
  const head = await readHead(stored.state, partition);
  if (!head) return 0;
  if (head.item.stateBytes !== undefined) return head.item.stateBytes;
  const log = new TaskLog(partition);
  await log.refresh(stored);
  return log.ledger.countedBytes;
}
