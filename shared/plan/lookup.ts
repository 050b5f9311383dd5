import { TopologyError } from '../base/errors.js';
import { didYouMean } from '../base/suggest.js';
import type { ComponentPlan, InputPlan, Plan } from './plan.js';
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

/** Whether a spout or a stateful bolt says how far it has got: to a timed bolt, or to one that remembers ids. */
export function publishesProgress({ components }: Plan, { id, marked }: ComponentPlan): boolean {
  const remembersIt = ({ source, replayStable }: InputPlan): boolean => replayStable && source === id;
  return marked || components.some(({ inputs }) => inputs.some(remembersIt));
}

/** Whether a bolt's own code is called by the clock, at ticks or in `onTimer`. */
export function hasClockHooks({ windowed, timed, eventTimeOnly, settings }: ComponentPlan): boolean {
  return !windowed && (settings.tickMs !== undefined || (timed && !eventTimeOnly));
}

/** The spouts and stateful bolts whose roots reach these inputs, through any stateless bolts. */
export function nearestOrigins(
  plan: Plan,
  inputs: readonly InputPlan[],
  visited: Set<string> = new Set(),
): ComponentPlan[] {
  return inputs.flatMap(({ source }) => {
    if (visited.has(source)) return [];
    visited.add(source);
    const component = componentOf(plan, source);
    const isOrigin = component.kind === 'spout' || component.stateful;
    return isOrigin ? [component] : nearestOrigins(plan, component.inputs, visited);
  });
}

export function downstreamOf({ components }: Plan, { id }: Pick<ComponentPlan, 'id'>): ComponentPlan[] {
  const readersOf = (from: string): ComponentPlan[] =>
    components.filter(({ inputs }) => inputs.some(({ source }) => source === from));
  const found = new Set(readersOf(id));
  for (const bolt of found) for (const reader of readersOf(bolt.id)) found.add(reader);
  return [...found];
}

export function leadsToWindow(plan: Plan, component: ComponentPlan): boolean {
  return [component, ...downstreamOf(plan, component)].some(({ windowed }) => windowed);
}

/** False for an id that is no component's, such as the relay's. */
export function isDebugged({ components }: Plan, componentId: string): boolean {
  return components.some(({ id, settings }) => id === componentId && settings.debug);
}
