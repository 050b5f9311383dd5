// A function carries only the parts of the engine that the components that it runs can reach. The source puts each call
// into such a part under a label, and esbuild drops the statements of the labels that it is given.
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import { isEventSpout } from '../common/plan-queries.js';

import { componentsRunBy } from '../../shared/plan/inlining.js';

const PARTS: Readonly<Record<string, (running: ComponentPlan, own: ComponentPlan) => boolean>> = {
  STORMLESS_SCHEDULED_SPOUT: ({ trigger }) => trigger?.type === 'schedule',
  STORMLESS_EVENT_SPOUT: isEventSpout,
  STORMLESS_STATEFUL_BOLT: ({ kind, stateful }) => kind === 'bolt' && stateful,
  STORMLESS_WINDOWS: ({ windowed }) => windowed,
  STORMLESS_EVENT_TIME: ({ eventTime, windowed }) => eventTime !== undefined && !windowed,
  STORMLESS_STEPS: ({ ofStreams }) => ofStreams === true,
  STORMLESS_TWO_PHASE: ({ twoPhase }) => twoPhase === true,
  STORMLESS_BATCHES: ({ batched }) => batched === true,
  STORMLESS_RATE_LIMIT: ({ settings }) => settings.maxPerSecond !== undefined,
  STORMLESS_FUSED_BOLTS: ({ host }) => host !== undefined,
  STORMLESS_INLINE_BOLTS: ({ inlinedBy }, own) => inlinedBy?.includes(own.id) === true,
};

/** The labels of the parts that this component's function does without. */
export function unusedParts(plan: Plan, component: ComponentPlan): string[] {
  const running = componentsRunBy(plan, component.id);
  return Object.keys(PARTS).filter((label) => !running.some((each) => PARTS[label]!(each, component)));
}
