// How a deployed topology is doing. A part that cannot be read is null, never zero, and `unknown` says why.
import { mapLimited } from '../../functions/runtime/collections.js';
import { isActive } from '../../functions/spout/scheduled/activation.js';
import { DEAD_LETTER_QUEUE, TIMER_QUEUE } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { queuesOf, RELAY_ID } from '../common/plan-queries.js';
import type { Deployed } from './find-topology.js';
import { readSourceLagMs, readStateShares, readWatermarkLag, type WatermarkLag } from './lag.js';
import type { LogLine } from './log-line.js';
import { recentErrors, SEARCHES_AT_ONCE } from './logs.js';
import { readMetrics, type Metrics } from './metrics.js';
import { totalOf, type Depth } from './queues.js';
import { readRescaling, type Rescaling } from './rescaling.js';
import { readSources, type Source } from './sources.js';

export const DEFAULT_WINDOW_MS = 600_000;

export interface Status {
  readonly name: string;
  readonly id: string;
  readonly stack: string;
  readonly stackStatus: string;
  readonly region: string;
  /** Metrics and errors cover this long before now. */
  readonly windowMs: number;
  readonly active: boolean | null;
  readonly components: readonly ComponentStatus[];
  readonly deadLetters: number | null;
  readonly timers: Depth | null;
  readonly relayErrors: readonly LogLine[] | null;
  /** Each reason once, with the parts that it hides. */
  readonly unknown: readonly { readonly parts: readonly string[]; readonly reason: string }[];
}

export interface ComponentStatus extends Pick<ComponentPlan, 'id' | 'kind' | 'tasks'> {
  readonly queued: Depth | null;
  readonly metrics: Metrics | null;
  /** Newest first. */
  readonly errors: readonly LogLine[] | null;
  /** What feeds an event-source spout. Empty for every other component. */
  readonly sources: readonly Source[] | null;
  /** Missing unless its state is on its way to another task count. */
  readonly rescaling?: Rescaling | null;
  /** Each of these is missing where it does not apply, or nothing has been reported. */
  readonly sourceLagMs?: number | null;
  readonly watermarkLag?: WatermarkLag | null;
  /** By task, from 0 to 1. */
  readonly stateShares?: readonly number[] | null;
}

export interface StatusDepth {
  /** Lag takes a read of every stateful task. */
  readonly withLag?: boolean;
  readonly errorsPerComponent?: number;
}

export async function readStatus(
  topology: Deployed,
  windowMs: number = DEFAULT_WINDOW_MS,
  { withLag = true, errorsPerComponent = 5 }: StatusDepth = {},
): Promise<Status> {
  const { name, id, stack, region, plan, queues } = topology;
  const hidden = new Map<string, Set<string>>();
  const attempt = <T>(part: string, reading: Promise<T>): Promise<T | null> =>
    reading.catch((error: unknown) => {
      const reason = error instanceof Error ? error.message : String(error);
      hidden.set(reason, (hidden.get(reason) ?? new Set<string>()).add(part));
      return null;
    });
  const errorsOf = (component: string): Promise<LogLine[] | null> =>
    attempt('errors', recentErrors(topology, component, Date.now() - windowMs, errorsPerComponent));
  const lagOf = async (
    component: ComponentPlan,
    sources: readonly Source[],
  ): Promise<Partial<ComponentStatus>> => ({
    sourceLagMs: await attempt('sourceLagMs', readSourceLagMs(topology, component, sources)),
    watermarkLag: await attempt('watermarkLag', readWatermarkLag(topology, component)),
    stateShares: await attempt('stateShares', readStateShares(topology, component)),
  });

  const [active, metrics, deadLetters, timers, relayErrors, components] = await Promise.all([
    attempt('active', isActive(topology.state)),
    attempt('metrics', readMetrics(topology, windowMs)),
    attempt('deadLetters', queues.depth([DEAD_LETTER_QUEUE]).then(totalOf)),
    attempt('timers', queues.depth([TIMER_QUEUE])),
    errorsOf(RELAY_ID),
    mapLimited(plan.components, SEARCHES_AT_ONCE, async (component) => {
      const [queued, errors, sources, rescaling] = await Promise.all([
        attempt('queued', queues.depth(queuesOf(component))),
        errorsOf(component.id),
        attempt('sources', readSources(topology, component)),
        attempt('rescaling', readRescaling(topology.state, component)),
      ]);
      const { id, kind, tasks } = component;
      const lag = withLag ? await lagOf(component, sources ?? []) : {};
      return { id, kind, tasks, queued, errors, sources, rescaling, ...lag };
    }),
  ]);
  return {
    ...{ name, id, stack: stack.StackName, stackStatus: stack.StackStatus ?? '', region, windowMs, active },
    components: components.map((component, at) => ({ ...component, metrics: metrics?.[at] ?? null })),
    ...{ deadLetters, timers, relayErrors },
    unknown: Array.from(hidden, ([reason, parts]) => ({ parts: [...parts].sort(), reason })),
  };
}
