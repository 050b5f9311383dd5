// An inline bolt keeps its function and its queues, but a spout upstream may run its steps instead of sending to them.
// That spout is its host, and the bolt is the spout's guest.
import { show } from '../base/show.js';
import { AWS_LIMITS } from './aws-limits.js';
import { isSet, setting } from './config-schema.js';
import type { Findings } from './findings.js';
import type { Inspected } from './inspect-component.js';
import type { ComponentPlan, Plan } from './plan.js';
import { DEFAULT_MEMORY_MB } from './settings.js';
import { upstreamFirst } from './upstream-first.js';

type Components = Pick<Plan, 'components'>;

/** The bolts that a spout may run inline, each after those that feed it. */
export function guestsOf(plan: Components, spoutId: string): ComponentPlan[] {
  return upstreamFirst(plan).filter(({ inlinedBy }) => inlinedBy?.includes(spoutId));
}

/** The components whose code a function runs: its own, its guests, and the bolts that are fused into those. */
export function componentsRunBy(plan: Components, componentId: string): ComponentPlan[] {
  const ids = [componentId, ...guestsOf(plan, componentId).map(({ id }) => id)];
  return plan.components.filter(({ id, host }) => ids.includes(host ?? id));
}

/** The components whose functions may run this one's code. The first always does. */
export function functionsRunning({ components }: Components, componentId: string): string[] {
  const byId = (wanted: string): ComponentPlan | undefined => components.find(({ id }) => id === wanted);
  const own = byId(componentId)?.host ?? componentId;
  return [own, ...(byId(own)?.inlinedBy ?? [])];
}

/** Makes each bolt a guest of the spouts that it `fits`, and that reach it through guests and fused bolts alone. */
export function withHosts(
  plan: Components,
  fits: (bolt: ComponentPlan, spout: ComponentPlan) => boolean,
): ComponentPlan[] {
  const hosts = new Map<string, ComponentPlan[]>();
  for (const component of upstreamFirst(plan)) {
    const { id, kind, host, inputs } = component;
    const above = [...new Set(inputs.flatMap(({ source }) => hosts.get(source) ?? []))];
    const own = above.filter((spout) => host !== undefined || fits(component, spout));
    hosts.set(id, kind === 'spout' ? [component] : own);
  }
  return plan.components.map(({ inlinedBy: _, ...component }) => {
    const inlinedBy = hosts.get(component.id)!.map(({ id }) => id);
    const isGuest = component.kind === 'bolt' && component.host === undefined && inlinedBy.length > 0;
    return isGuest ? { ...component, inlinedBy } : component;
  });
}

function obstacleTo(bolt: ComponentPlan, acking: boolean): string | undefined {
  if (!acking) return 'acking is off, so no sender can tell whether its earlier tuples are still in a queue';
  if (bolt.host !== undefined) return 'it is fused';
  if (bolt.onCycle) return 'it is on a cycle';
  if (bolt.settings.maxPerSecond !== undefined)
    return 'it has a rate limit, and its tuples need a queue to wait in';
  if (bolt.settings.tickMs !== undefined && !bolt.stateful)
    return 'it takes ticks, which would not reach what it holds in another function';
  return undefined;
}

/** A guest that has asked for memory needs a host with as much. */
export function hasRoomFor(spout: ComponentPlan, bolt: ComponentPlan): boolean {
  return !isSet(bolt.conf, 'stormless.memory.mb') || bolt.settings.memoryMb <= spout.settings.memoryMb;
}

/** Asked of the whole topology, inlining applies where it can. Asked of one bolt, it applies or is refused. */
export function withInlining(
  plan: Omit<Plan, 'warnings'>,
  inspected: ReadonlyMap<string, Inspected>,
  findings: Findings,
): ComponentPlan[] {
  const { acking } = plan.settings;
  const isWanted = ({ conf, ofStreams }: ComponentPlan): boolean =>
    setting(conf, 'stormless.inline') ?? ofStreams ?? false;
  const possible = { components: withHosts(plan, (bolt) => isWanted(bolt) && !obstacleTo(bolt, acking)) };
  const sized = possible.components.map((each) =>
    asHost(each, guestsOf(possible, each.id), inspected.get(each.id)!),
  );
  const components = withHosts(
    { components: sized },
    (bolt, spout) => bolt.inlinedBy?.includes(spout.id) === true && hasRoomFor(spout, bolt),
  );
  for (const bolt of components.filter(({ kind, inlinedBy }) => kind === 'bolt' && !inlinedBy)) {
    const { title, ownConf } = inspected.get(bolt.id)!;
    if (!setting(ownConf, 'stormless.inline')) continue;
    const obstacle =
      obstacleTo(bolt, acking) ??
      `no spout with as much memory reaches ${show(bolt.id)} through inline and fused bolts alone`;
    findings.refuse(`${title} cannot be inline, because ${obstacle}. Change that, or remove inline().`);
  }
  return components;
}

/**
 * An event source that hosts is billed by the batch and little else, so it takes the largest batches, and a bolt's
 * memory for its guests' state. A scheduled spout is billed while it waits for its source, so it keeps its size.
 */
function asHost(
  spout: ComponentPlan,
  guests: readonly ComponentPlan[],
  { traits }: Inspected,
): ComponentPlan {
  const { conf, settings, trigger } = spout;
  if (guests.length === 0 || !trigger || trigger.type === 'schedule') return spout;
  const takesMemory = guests.some(({ stateful }) => stateful) && !isSet(conf, 'stormless.memory.mb');
  return {
    ...spout,
    settings: takesMemory ? { ...settings, memoryMb: DEFAULT_MEMORY_MB.bolt } : settings,
    trigger:
      traits.hasDefaultBatchSize && 'batchSize' in trigger
        ? { ...trigger, batchSize: AWS_LIMITS.lambda.batchRecords }
        : trigger,
  };
}
