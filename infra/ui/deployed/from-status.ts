// CloudWatch keeps figures by component, not by task or stream. What that hides is left out.
import type { Plan } from '../../../shared/plan/plan.js';
import { upstreamFirst } from '../../../shared/plan/upstream-first.js';
import { edgeLabel } from '../../common/labels.js';
import type { Metrics } from '../../operate/metrics.js';
import type { Status } from '../../operate/status.js';
import { RecentErrors } from '../recent-errors.js';
import type { EdgeView, ErrorView, Figures } from '../snapshot.js';
import { clip } from '../text.js';
import { viewOfPrinted } from '../thrown.js';

function metricsOf({ components }: Status, componentId: string): Partial<Metrics> {
  return components.find(({ id }) => id === componentId)?.metrics ?? {};
}

export function figuresOf(status: Status, componentId: string): Figures {
  const { emitted, acked, failed, latencyMs } = metricsOf(status, componentId);
  return { emitted, acked, failed, latencyMs };
}

/** A stream's tuples are known if it is all that its source emits and is not direct, or all that its bolt takes in. */
export function edgesOf(plan: Plan, status: Status, spanMs: number): EdgeView[] {
  const streamCounts = new Map(plan.components.map(({ id, streams }) => [id, streams.length]));
  return upstreamFirst(plan).flatMap(({ id, inputs, tasks }) =>
    inputs.map((input) => {
      const { acked, failed = 0 } = metricsOf(status, id);
      const copies = input.grouping === 'all' ? tasks : 1;
      const taken = inputs.length === 1 && acked !== undefined ? (acked + failed) / copies : undefined;
      const getsAll = streamCounts.get(input.source) === 1 && input.grouping !== 'direct';
      const tuples = getsAll ? metricsOf(status, input.source).emitted : taken;
      const perSecond = tuples && (tuples * 1000) / spanMs;
      return { from: input.source, to: id, grouping: edgeLabel(plan, input), tuples, perSecond };
    }),
  );
}

export function errorsOf({ components, relayErrors }: Status): ErrorView[] {
  const errors = new RecentErrors();
  const newestFirst = [...components.flatMap((component) => component.errors ?? []), ...(relayErrors ?? [])];
  for (const { component, atMs, message, stack } of newestFirst.reverse()) {
    const printed = typeof stack === 'string' ? viewOfPrinted(stack) : { frames: [] };
    errors.add(component, undefined, { ...printed, message: clip(message) }, atMs);
  }
  return errors.views();
}
