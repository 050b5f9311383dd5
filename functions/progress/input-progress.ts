// Turns marks into what each input's origins can vouch for.
import { nearestOrigins } from '../../shared/plan/lookup.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import { UNORDERED, type Reach } from '../../shared/windows/event-clock.js';
import { longestHoldMs, type WindowSpec } from '../../shared/windows/spec.js';
import { groupBy } from '../runtime/collections.js';
import { originsOf, type Mark } from './origins.js';

export interface Survey {
  readonly plan: Plan;
  readonly bolt: ComponentPlan;
  readonly marks: readonly Mark[];
  readonly nowMs: number;
  /** A source may have shards whose first batches are still on their way. */
  readonly justBegun: boolean;
  windowsOf(componentId: string): WindowSpec | undefined;
}

/** Stored, and shown in the log. */
export function inputName(source: string, stream: string): string {
  return `stream "${stream}" of "${source}"`;
}

export function reachesOf(survey: Survey, name: string): Reach[] {
  const { plan, bolt } = survey;
  const inputs = bolt.inputs.filter(({ source, stream }) => inputName(source, stream) === name);
  const marks = groupBy(survey.marks, ({ component }) => component);
  return nearestOrigins(plan, inputs, new Set([bolt.id])).flatMap((origin) => {
    const own = marks.get(origin.id) ?? [];
    if (origin.kind === 'spout') return spoutReaches(survey, own);
    const above = originsOf(plan, origin).flatMap(({ id }) => marks.get(id) ?? []);
    return boltReaches(survey, origin, own, above);
  });
}

function spoutReaches({ justBegun }: Survey, marks: readonly Mark[]): Reach[] {
  const hasShards = marks.some(({ origin }) => origin !== UNORDERED);
  return marks
    .filter(({ origin }) => origin !== UNORDERED || !hasShards || justBegun)
    .map((mark) => ({ ...mark, excuse: excuseOf(mark) }));
}

/**
 * A windowed bolt emits in order of time, so its settled batches count, and while it has a window open it is not
 * caught up. Any other stateful bolt passes replays on as new batches, so it counts only when all above it is caught up.
 */
function boltReaches(
  survey: Survey,
  bolt: ComponentPlan,
  own: readonly Mark[],
  above: readonly Mark[],
): Reach[] {
  const windowed = survey.windowsOf(bolt.id) !== undefined;
  const slowestAbove = above.map((mark) => allowingForWindows(survey, mark)).reduce(slower, undefined);
  return own.map((mark) => {
    const { origin, settled } = mark;
    if (windowed && mark.caughtUpAtMs < Infinity)
      return { origin, settled, caughtUpAtMs: -Infinity, excuse: `"${bolt.id}" has windows yet to deliver` };
    const slowest = slower(slowestAbove, mark);
    return {
      origin,
      settled: windowed ? settled : undefined,
      caughtUpAtMs: slowest.caughtUpAtMs,
      excuse: excuseOf(slowest),
    };
  });
}

function allowingForWindows(survey: Survey, mark: Mark): Mark {
  const spec = mark.caughtUpAtMs < Infinity ? survey.windowsOf(mark.component) : undefined;
  return spec
    ? { ...mark, caughtUpAtMs: Math.min(mark.caughtUpAtMs, survey.nowMs) - longestHoldMs(spec) }
    : mark;
}

function slower(left: Mark | undefined, right: Mark): Mark {
  return left && left.caughtUpAtMs <= right.caughtUpAtMs ? left : right;
}

function excuseOf({ component, caughtUpAtMs }: Mark): string {
  const known = caughtUpAtMs > 0 && caughtUpAtMs < Infinity;
  const when = known ? `was last caught up at ${new Date(caughtUpAtMs).toISOString()}` : 'is not caught up';
  return `"${component}" ${when}: it has a backlog or failing tuples, or is not running`;
}
