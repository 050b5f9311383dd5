// CloudWatch keeps figures by component, not by task or stream. What that hides is left out.
import type { Plan } from '../../../shared/plan/plan.js';
import { upstreamFirst } from '../../../shared/plan/upstream-first.js';
import { groupingLabel } from '../../common/labels.js';
import type { Metrics } from '../../operate/metrics.js';
import type { Status } from '../../operate/status.js';
import { RecentErrors } from '../recent-errors.js';
import type { ComponentView, EdgeView, ErrorView } from '../snapshot.js';
import { clip } from '../text.js';

function metricsOf({ components }: Status, componentId: string): Partial<Metrics> {
  return components.find(({ id }) => id === componentId)?.metrics ?? {};
}

export function componentsOf(
  plan: Plan,
  status: Status,
  backlogs: Map<string, number[]> | undefined,
): ComponentView[] {
  return upstreamFirst(plan).map(({ id, kind, stateful, tasks }) => {
    const { emitted, acked, failed, latencyMs } = metricsOf(status, id);
    const byTask = backlogs?.get(id);
    return {
      ...{ id, kind, stateful, emitted, acked, failed, latencyMs },
      backlog: byTask?.reduce((sum, backlog) => sum + backlog, 0),
      tasks: Array.from({ length: tasks }, (_, index) => ({ backlog: byTask?.[index] })),
    };
  });
}

/** A stream's tuples are known if it is all that its source emits, or all that its bolt takes in. */
export function edgesOf(plan: Plan, status: Status, spanMs: number): EdgeView[] {
  const streamCounts = new Map(plan.components.map(({ id, streams }) => [id, streams.length]));
  return upstreamFirst(plan).flatMap(({ id, inputs, tasks }) =>
    inputs.map((input) => {
      const { acked, failed = 0 } = metricsOf(status, id);
      const copies = input.grouping === 'all' ? tasks : 1;
      const taken = inputs.length === 1 && acked !== undefined ? (acked + failed) / copies : undefined;
      const tuples = streamCounts.get(input.source) === 1 ? metricsOf(status, input.source).emitted : taken;
      const perSecond = tuples && (tuples * 1000) / spanMs;
      return { from: input.source, to: id, grouping: groupingLabel(input), tuples, perSecond };
    }),
  );
}

export function errorsOf({ components, relayErrors }: Status): ErrorView[] {
  const errors = new RecentErrors();
  const newestFirst = [...components.flatMap((component) => component.errors ?? []), ...(relayErrors ?? [])];
  for (const { component, atMs, message, stack } of newestFirst.reverse())
    errors.add({
      component,
      atMs,
      message: clip(message),
      stack: () => (typeof stack === 'string' ? stack : undefined),
    });
  return errors.views();
}
