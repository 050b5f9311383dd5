import { TopologyError } from '../api/errors.js';
import type { ComponentPlan, InputPlan, Plan } from './plan.js';
import { didYouMean } from './suggest.js';
import { DEFAULT_SCHEDULE } from './traits.js';

export interface Subscription {
  readonly bolt: ComponentPlan;
  readonly input: InputPlan;
  readonly inputIndex: number;
}

export function componentOf(plan: Plan, id: string): ComponentPlan {
  const component = plan.components.find((candidate) => candidate.id === id);
  if (component) return component;
  const ids = plan.components.map((candidate) => candidate.id);
  throw new TopologyError(
    `The topology has no component "${id}", only: ${ids.join(', ')}.${didYouMean(id, ids)}`,
  );
}

/** In the order of the subscribers' ids. */
export function subscriptionsOf(plan: Plan, sourceId: string, streamId: string): Subscription[] {
  return plan.components.flatMap((bolt) =>
    bolt.inputs.flatMap((input, inputIndex) =>
      input.source === sourceId && input.stream === streamId ? [{ bolt, input, inputIndex }] : [],
    ),
  );
}

/** A spout with a schedule of its own is read when that says so, and at no other time. */
export function keepsItsOwnTime({ trigger, conf }: ComponentPlan): boolean {
  return (
    'stormless.spout.schedule' in conf ||
    (trigger?.type === 'schedule' && trigger.expression !== DEFAULT_SCHEDULE)
  );
}
