import { TopologyError } from '../../shared/base/errors.js';
import { show } from '../../shared/base/show.js';
import { mapKeyOf, type MapKey } from '../../shared/wire/keys.js';

/** A component's committed state, by task index. */
export type TaskStates = readonly ReadonlyMap<unknown, unknown>[];

/** One task's state, or that of all of them if no two hold the same key. */
export function stateIn(states: TaskStates, componentId: string, taskIndex?: number): Map<unknown, unknown> {
  if (taskIndex === undefined) return merged(states, componentId);
  if (Number.isInteger(taskIndex) && states[taskIndex]) return new Map(states[taskIndex]);
  throw new TopologyError(
    `"${componentId}" has no task ${show(taskIndex)}. Its task indexes run from 0 to ${states.length - 1}.`,
  );
}

function merged(states: TaskStates, componentId: string): Map<unknown, unknown> {
  const all = new Map<unknown, unknown>();
  // State compares composite keys by content, and a Map does not.
  const holders = new Map<MapKey, number>();
  states.forEach((state, taskIndex) => {
    for (const [key, value] of state) {
      const mapKey = mapKeyOf(key);
      if (holders.has(mapKey)) {
        throw new TopologyError(
          `Tasks ${holders.get(mapKey)} and ${taskIndex} of "${componentId}" both hold the key ${show(key)}, ` +
            `so one Map cannot show its state. Read each task with state("${componentId}", taskIndex). ` +
            'If a key should have one value, send its tuples to one task with fieldsGrouping.',
        );
      }
      holders.set(mapKey, taskIndex);
      all.set(key, value);
    }
  });
  return all;
}
