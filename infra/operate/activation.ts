// Scheduled spouts obey the control item. Event sources are Lambda's to stop. Each step may be repeated,
// so a command that fails halfway is mended by running it again.
import { readActivation, updateActivation } from '../../functions/spout/scheduled/activation.js';
import { TopologyError } from '../../shared/base/errors.js';
import { componentKey } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { isEventSpout, isHttpSpout } from '../common/plan-queries.js';
import type { Deployed } from './find-topology.js';
import { functionNameOf } from './logs.js';
import { waitOut } from './polling.js';
import { mappingsOf, reservationOf } from './sources.js';

const SETTLED_STATES = ['Enabled', 'Disabled'];
const LONGEST_SWITCH_MS = 600_000;

/** Resolves to a warning for each spout that could not be stopped. */
export async function deactivate(topology: Deployed): Promise<string[]> {
  await updateActivation(topology.state, { active: 0 });
  const warnings: string[] = [];
  for (const spout of topology.plan.components.filter(isEventSpout)) {
    const mappings = await switchMappings(topology, spout, false);
    if (isHttpSpout(spout)) await closeUrl(topology, spout);
    else if (mappings === 0)
      warnings.push(
        `Spout "${spout.id}" has no event source mapping, so it still runs. Stop whatever invokes it.`,
      );
  }
  return warnings;
}

export async function activate(topology: Deployed): Promise<void> {
  const { plan, state, queues } = topology;
  await updateActivation(state, { active: 1 });
  for (const spout of plan.components.filter(({ kind }) => kind === 'spout')) {
    if (isHttpSpout(spout)) await openUrl(topology, spout);
    if (isEventSpout(spout)) await switchMappings(topology, spout, true);
    // Unlike a schedule's message, a poke does not make a nightly spout read at noon.
    else await queues.sendToTasks(spout, { kind: 'poke', atMs: Date.now() });
  }
}

/** Resolves to their number, when Lambda has switched them all. */
async function switchMappings(topology: Deployed, spout: ComponentPlan, Enabled: boolean): Promise<number> {
  const lambda = await topology.aws.lambda();
  let count = 0;
  const stuck = await waitOut(Date.now() + LONGEST_SWITCH_MS, async () => {
    // An HTTP spout is stopped whole, so messages from its wake queue would only be throttled.
    const mappings = (await mappingsOf(topology, spout)).filter(({ wakes }) => !wakes || isHttpSpout(spout));
    count = mappings.length;
    const behind = mappings.filter(({ state }) => state !== (Enabled ? 'Enabled' : 'Disabled'));
    // Lambda refuses to change a mapping that is changing.
    for (const { uuid } of behind.filter(({ state }) => SETTLED_STATES.includes(state)))
      await lambda.updateEventSourceMapping({ UUID: uuid, Enabled });
    return behind[0];
  });
  if (!stuck) return count;
  throw new TopologyError(
    `Lambda's mapping for spout "${spout.id}" is still ${stuck.state}. Try again later.`,
  );
}

/** Where the control item keeps the concurrency that the function had reserved; 0 for none. */
function reservationAttribute(spout: ComponentPlan): string {
  return `reserved-${componentKey(spout.id)}`;
}

/** A function URL has no switch. With no concurrency it answers 429, which tells callers to retry. */
async function closeUrl(topology: Deployed, spout: ComponentPlan): Promise<void> {
  const reserved = await reservationOf(topology, spout);
  if (reserved === 0) return;
  await updateActivation(topology.state, { [reservationAttribute(spout)]: reserved ?? 0 });
  await reserve(topology, spout, 0);
}

async function openUrl(topology: Deployed, spout: ComponentPlan): Promise<void> {
  if ((await reservationOf(topology, spout)) !== 0) return;
  const item = await readActivation(topology.state);
  await reserve(topology, spout, Number(item?.[reservationAttribute(spout)]) || undefined);
}

async function reserve(
  topology: Deployed,
  spout: ComponentPlan,
  executions: number | undefined,
): Promise<void> {
  const lambda = await topology.aws.lambda();
  const FunctionName = functionNameOf(topology, spout.id);
  if (executions === undefined) await lambda.deleteFunctionConcurrency({ FunctionName });
  else await lambda.putFunctionConcurrency({ FunctionName, ReservedConcurrentExecutions: executions });
}
