// Turns marks into what each input's origins can vouch for.
import { nearestOrigins } from '../../shared/plan/lookup.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import { UNORDERED, type OriginProgress } from '../../shared/windows/event-clock.js';
import { longestHoldMs, type WindowSpec } from '../../shared/windows/spec.js';
import { groupBy } from '../runtime/collections.js';
import { originsOf, type Progress } from './origins.js';

export interface ProgressView {
  readonly plan: Plan;
  readonly bolt: ComponentPlan;
  readonly progress: readonly Progress[];
  readonly nowMs: number;
  /** A source may have shards whose first batches are still on their way. */
  readonly justBegun: boolean;
  windowsOf(componentId: string): WindowSpec | undefined;
}

/** Stored, and shown in the log. */
export function inputName(source: string, stream: string): string {
  return `stream "${stream}" of "${source}"`;
}

export function progressOfInput(view: ProgressView, name: string): OriginProgress[] {
  const { plan, bolt } = view;
  const inputs = bolt.inputs.filter(({ source, stream }) => inputName(source, stream) === name);
  const progress = groupBy(view.progress, ({ component }) => component);
  return nearestOrigins(plan, inputs, new Set([bolt.id])).flatMap((origin) => {
    const own = progress.get(origin.id) ?? [];
    if (origin.kind === 'spout') return spoutProgress(view, own);
    const above = originsOf(plan, origin).flatMap(({ id }) => progress.get(id) ?? []);
    return boltProgress(view, origin, own, above);
  });
}

function spoutProgress({ justBegun }: ProgressView, progress: readonly Progress[]): OriginProgress[] {
  const hasShards = progress.some(({ origin }) => origin !== UNORDERED);
  return progress
    .filter(({ origin }) => origin !== UNORDERED || !hasShards || justBegun)
    .map((mark) => ({ ...mark, reason: reasonOf(mark) }));
}

/**
 * A windowed bolt emits in order of time, so its settled batches count, and while it has a window open it is not
 * caught up. Any other stateful bolt passes replays on as new batches, so it counts only when all above it is caught up.
 */
function boltProgress(
  view: ProgressView,
  bolt: ComponentPlan,
  own: readonly Progress[],
  above: readonly Progress[],
): OriginProgress[] {
  const windowed = view.windowsOf(bolt.id) !== undefined;
  const slowestAbove = above.map((mark) => allowingForWindows(view, mark)).reduce(slower, undefined);
  return own.map((mark) => {
    const { origin, settled } = mark;
    if (windowed && mark.caughtUpAtMs < Infinity)
      return { origin, settled, caughtUpAtMs: -Infinity, reason: `"${bolt.id}" has windows yet to deliver` };
    const slowest = slower(slowestAbove, mark);
    return {
      origin,
      settled: windowed ? settled : undefined,
      caughtUpAtMs: slowest.caughtUpAtMs,
      reason: reasonOf(slowest),
    };
  });
}

function allowingForWindows(view: ProgressView, mark: Progress): Progress {
  const spec = mark.caughtUpAtMs < Infinity ? view.windowsOf(mark.component) : undefined;
  return spec
    ? { ...mark, caughtUpAtMs: Math.min(mark.caughtUpAtMs, view.nowMs) - longestHoldMs(spec) }
    : mark;
}

function slower(left: Progress | undefined, right: Progress): Progress {
  return left && left.caughtUpAtMs <= right.caughtUpAtMs ? left : right;
}

function reasonOf({ component, caughtUpAtMs }: Progress): string {
  const known = caughtUpAtMs > 0 && caughtUpAtMs < Infinity;
  const when = known ? `was last caught up at ${new Date(caughtUpAtMs).toISOString()}` : 'is not caught up';
  return `"${component}" ${when}: it has a backlog or failing tuples, or is not running`;
}
