// State belongs to a task, so it holds only while the same keys reach the same task.
import type { ComponentPlan } from './plan.js';

export interface StateShape {
  readonly tasks: number;
  /** Each input and how it is grouped. */
  readonly groupings: readonly (readonly [input: string, grouping: string])[];
}

export function stateShapeOf({ tasks, inputs }: ComponentPlan): StateShape {
  return {
    tasks,
    groupings: inputs.map(({ source, stream, grouping, fields }) => [
      `stream "${stream}" of "${source}"`,
      fields.length > 0 ? `${grouping} (${fields.join(', ')})` : grouping,
    ]),
  };
}

/** Why state stored under `before` cannot serve `now`; undefined if it can. Inputs may come and go. */
export function shapeConflict(componentId: string, before: StateShape, now: StateShape): string | undefined {
  const refusal = (was: string, is: string): string =>
    `The state of "${componentId}" was stored with ${was}, and the topology now has ${is}, which would send ` +
    `keys to tasks that do not hold them. The state is untouched. Go back to ${was}, or give the component ` +
    `a new id to start it empty.`;
  if (before.tasks !== now.tasks) return refusal(`${before.tasks} task(s)`, String(now.tasks));
  const groupings = new Map(now.groupings);
  for (const [input, was] of before.groupings) {
    const is = groupings.get(input) ?? was;
    if (is !== was) return refusal(`the grouping ${was} on ${input}`, is);
  }
  return undefined;
}
