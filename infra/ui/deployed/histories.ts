import type { Deployed } from '../../operate/find-topology.js';
import { engineMetric, readPoints } from '../../operate/metrics.js';
import type { History } from '../snapshot.js';

const MINUTE_MS = 60_000;
const MINUTES = 60;

/** By component: an hour, by whole minutes. The latest minute is left out, since its metrics may be yet to come. */
export async function readHistories(topology: Deployed): Promise<Map<string, History>> {
  const { components } = topology.plan;
  const endMs = (Math.floor(Date.now() / MINUTE_MS) - 1) * MINUTE_MS;
  const startMs = endMs - MINUTES * MINUTE_MS;
  const queries = components.flatMap(({ id, kind }, at) => [
    {
      Id: `rate${at}`,
      MetricStat: {
        Metric: engineMetric(topology, id, kind === 'spout' ? 'Emitted' : 'Acked'),
        Period: 60,
        Stat: 'Sum',
      },
    },
    {
      Id: `lag${at}`,
      MetricStat: { Metric: engineMetric(topology, id, 'Backlog'), Period: 60, Stat: 'Maximum' },
    },
  ]);
  const points = await readPoints(topology, queries, startMs, endMs);
  const byMinute = (queryId: string): (number | null)[] => {
    const values = new Map(points.get(queryId)?.map(({ atMs, value }) => [atMs, value]));
    return Array.from({ length: MINUTES }, (_, minute) => values.get(startMs + minute * MINUTE_MS) ?? null);
  };
  return new Map(
    components.map(({ id }, at) => {
      // A minute with no work has no point.
      const perSecond = byMinute(`rate${at}`).map((tuples) => (tuples ?? 0) / 60);
      return [id, { stepMs: MINUTE_MS, perSecond, lagMs: byMinute(`lag${at}`) }];
    }),
  );
}
