import { systemClock } from '../../functions/aws/system.js';
import { readTaskState } from '../../functions/log/read-state.js';
import type { Ports } from '../../functions/runtime/ports.js';
import { TopologyError } from '../../shared/base/errors.js';
import { componentOf } from '../../shared/plan/lookup.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { taskIndexesOf } from '../../shared/plan/task-indexes.js';
import { FormatError } from '../../shared/wire/bytes.js';
import type { Deployed } from './find-topology.js';
import { admitUnknownClass, tagged } from './tagged.js';

/** The key and the value are tagged JSON. */
export interface StateEntry {
  readonly task: number;
  readonly key: unknown;
  readonly value: unknown;
}

export interface StateSearch {
  readonly task?: number;
  readonly wants?: (taggedKey: unknown) => boolean;
}

/** Holds one task's state at a time, as of that task's last commit. */
export async function* readState(
  topology: Deployed,
  componentId: string,
  { task: only, wants }: StateSearch = {},
): AsyncGenerator<StateEntry> {
  const component = componentOf(topology.plan, componentId);
  if (!component.stateful) {
    const stateful = topology.plan.components.filter((each) => each.stateful).map(({ id }) => id);
    throw new TopologyError(
      `"${componentId}" has no state. Stateful components: ${stateful.join(', ') || 'none'}.`,
    );
  }
  if (only !== undefined && only >= component.tasks)
    throw new TopologyError(`"${componentId}" has no task ${only}: its last is ${component.tasks - 1}.`);
  for (const task of only === undefined ? taskIndexesOf(component) : [only]) {
    for (const [stored, value] of await readTask(topology, component, task)) {
      const key = tagged(stored);
      if (wants?.(key) ?? true) yield { task, key, value: tagged(value) };
    }
  }
}

async function readTask(
  { state, blobs }: Deployed,
  component: ComponentPlan,
  task: number,
): Promise<Map<unknown, unknown>> {
  // Reading a log uses no other port.
  const ports = { state, blobs, clock: systemClock } as Ports;
  for (;;) {
    try {
      return await readTaskState(ports, component, task);
    } catch (error) {
      if (error instanceof FormatError)
        throw new TopologyError(`Task ${task} of "${component.id}": ${error.message}`);
      admitUnknownClass(error);
    }
  }
}
