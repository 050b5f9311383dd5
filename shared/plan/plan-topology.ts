import { TopologyError } from '../base/errors.js';
import { show } from '../base/show.js';
import type { Config } from '../model/context.js';
import { isTopology, type ComponentSpec, type StormTopology } from '../model/topology.js';
import { MAX_TASKS, setting } from './config-schema.js';
import { topologyConfOf } from './config.js';
import { warnOfSpareBindings } from './declared-resources.js';
import { deduplicationOf } from './exactly-once.js';
import { Findings } from './findings.js';
import { withFusion } from './fusion.js';
import { Graph } from './graph.js';
import { checkInputs, streamTitle } from './inputs.js';
import { inspectComponent, isTimed, titleOf, type Inspected } from './inspect-component.js';
import { checkKeyRoutes } from './key-routes.js';
import { subscriptionsOf } from './lookup.js';
import { mobilityOf } from './mobility.js';
import { componentKey } from './names.js';
import type { ComponentPlan, Plan } from './plan.js';
import { sizingOf, topologySettingsOf } from './settings.js';
import { stateVersionOf } from './state-version.js';
import { TaskCounts } from './task-counts.js';
import { withInlining } from './inlining.js';

/** Storm's acker is a component too, and takes its turn when task ids are dealt. */
const ACKER = '__acker';

/**
 * Throws one `TopologyError` that lists every problem.
 * The deployer's task counts are part of its configuration: `{ 'stormless.tasks': { sum: 8 } }`.
 */
export function planTopology(topology: StormTopology, deployerConf: Config = {}): Plan {
  if (!isTopology(topology)) {
    throw new TopologyError(
      `Expected a topology but got ${show(topology)}. Pass what builder.createTopology() returns.`,
    );
  }
  return draw(topology, deployerConf, new Findings({ knowsDeployer: true }));
}

/** As `planTopology`, but silent about what the deployer's configuration may yet cure. */
export function checkTopology(topology: StormTopology): void {
  draw(topology, {}, new Findings({ knowsDeployer: false }));
}

function draw(topology: StormTopology, deployerConf: Config, findings: Findings): Plan {
  const conf = topologyConfOf(topology.conf, deployerConf, findings);
  const settings = topologySettingsOf(conf, findings);
  const specs = checkIds(topology.components, findings);
  const counts = new TaskCounts(conf, specs, findings);
  const inspected = new Map(
    specs.map((spec) => [spec.id, inspectComponent(counts.applyTo(spec), counts.conf, findings)]),
  );
  const graph = new Graph(
    new Map([...inspected].map(([id, bolt]) => [id, checkInputs(bolt, inspected, findings)])),
  );

  let tasksSoFar = 0;
  const ackers = setting(conf, 'topology.acker.executors');
  const numbered = [...inspected.values()].map((component) => {
    const { id } = component.spec;
    const downstream = [...graph.downstreamOf(id)].map((other) => inspected.get(other)!);
    const firstTaskId = 1 + tasksSoFar + (id > ACKER ? ackers : 0);
    const planned = { ...planComponent(component, downstream, graph, findings), firstTaskId };
    checkKeyRoutes(component, planned.tasks, graph.inputsOf(id), findings);
    tasksSoFar += planned.tasks;
    return planned;
  });
  const fused = withFusion(numbered, inspected, findings);
  const components = withInlining({ components: fused, settings }, inspected, findings);
  for (const component of components) counts.checkHonoured(component);
  if (tasksSoFar > MAX_TASKS) {
    const largest = components.reduce((a, b) => (b.tasks > a.tasks ? b : a));
    findings.refuse(
      `The topology has ${tasksSoFar} tasks, but the limit is ${MAX_TASKS}. Lower the parallelism of ${show(largest.id)}, which has ${largest.tasks}.`,
    );
  }
  findings.throwIfRefused();

  const plan = { components, settings, warnings: [] };
  warnAboutWiring(plan, findings);
  warnOfSpareBindings(components, conf, findings);
  return { ...plan, warnings: findings.warnings };
}

/** Returns the components that can be told apart, in Storm's order: by UTF-16 code unit. */
function checkIds(specs: readonly ComponentSpec[], findings: Findings): ComponentSpec[] {
  if (specs.length > MAX_TASKS) {
    throw new TopologyError(
      `The topology has ${specs.length} components, but the limit is ${MAX_TASKS} tasks. Split it.`,
    );
  }
  if (!specs.some(({ kind }) => kind === 'spout'))
    findings.refuse('The topology has no spout. Add one with setSpout.');

  const byKey = new Map<string, ComponentSpec>();
  for (const spec of specs) {
    const title = titleOf(spec);
    if (typeof spec.id !== 'string') {
      findings.refuse(`${title} needs text as its id, which is the first argument.`);
      continue;
    }
    if (spec.id.startsWith('__'))
      findings.refuse(`${title} has an id that begins with "__", which is reserved. Rename it.`);
    const key = componentKey(spec.id);
    const other = byKey.get(key);
    if (!other) byKey.set(key, spec);
    else if (other.id === spec.id)
      findings.refuse(`${title} has an id that a ${other.kind} already has. Rename one.`);
    else findings.refuse(`${title} would get the same queue names as ${show(other.id)}. Rename one.`);
  }
  return [...byKey.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

function planComponent(
  component: Inspected,
  downstream: readonly Inspected[],
  graph: Graph,
  findings: Findings,
): Omit<ComponentPlan, 'firstTaskId'> {
  const { spec, conf, stateful, hasOnTimer, traits, resources } = component;
  const { replayStable, horizonMs } = deduplicationOf(component, downstream, graph, findings);
  const stateVersion = stateVersionOf(component, findings);
  const mobility = mobilityOf(component, graph.inputsOf(spec.id), findings);
  return {
    id: spec.id,
    kind: spec.kind,
    ...sizingOf(component, findings),
    streams: component.streams ?? [],
    inputs: graph
      .inputsOf(spec.id)
      .map((input) => ({ ...input, replayStable, backEdge: graph.isBackEdge(input) })),
    conf,
    stateful,
    ...(horizonMs && { dedupHorizonMs: horizonMs }),
    ...(mobility && { mobility }),
    ...(stateVersion && { stateVersion }),
    windowed: component.windowed,
    ...(spec.steps && { ofStreams: true }),
    ...(component.batched && { batched: true }),
    ...(traits.twoPhase && { twoPhase: true }),
    timed: isTimed(component),
    ...(traits.eventTime && { eventTime: traits.eventTime }),
    ...(spec.eventTime && !hasOnTimer && { eventTimeOnly: true }),
    marked: (spec.kind === 'spout' || stateful) && downstream.some(isTimed),
    onCycle: downstream.includes(component),
    globalIds: traits.globalIds ?? false,
    needs: traits.needs ?? [],
    ...(resources.length > 0 && { resources }),
  };
}

function warnAboutWiring(plan: Plan, findings: Findings): void {
  for (const { id, kind, inputs, settings } of plan.components) {
    if (kind === 'bolt' && inputs.length === 0 && !settings.tickMs) {
      findings.warn(`Bolt ${show(id)} has no input and no ticks, so it never runs. Give it a grouping.`);
    }
    for (const { source, stream, grouping, backEdge } of inputs) {
      const from = streamTitle(source, stream);
      if (backEdge) {
        findings.warn(
          `Bolt ${show(id)} closes a cycle by taking ${from}. A tuple fails after ${plan.settings.maxHops} hops ("stormless.max.hops").`,
        );
      }
      if (
        grouping === 'direct' &&
        subscriptionsOf(plan, source, stream).some(({ input }) => input.grouping !== 'direct')
      ) {
        findings.warn(
          `Bolt ${show(id)} takes ${from} by directGrouping, so its other subscribers can get nothing. Give them a stream of their own.`,
        );
      }
    }
  }
}
