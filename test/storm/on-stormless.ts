/** Runs a scenario on Stormless, on a virtual clock. */
import { TopologyBuilder, TopologyError, type BoltDeclarer, type CustomStreamGrouping } from 'stormless';
import { LocalCluster } from 'stormless/local';
import type { Event, Outcome } from './answer.js';
import type { Component, Input, Scenario } from './scenario.js';
import {
  Script,
  ScriptedBasicBolt,
  ScriptedRichBolt,
  ScriptedSpout,
  ScriptedStatefulBolt,
  SpoutWithoutFail,
} from './scripted.js';

/** Longer than any scenario's trees take to settle. */
const RUN_MS = 120_000;
const BOLTS = { rich: ScriptedRichBolt, basic: ScriptedBasicBolt, stateful: ScriptedStatefulBolt };

class LastTasks implements CustomStreamGrouping {
  targets: readonly number[] = [];

  prepare(_context: unknown, _stream: unknown, targets: readonly number[]) {
    this.targets = targets;
  }

  chooseTasks(_sender: number, [count]: readonly unknown[]) {
    return this.targets.slice(this.targets.length - Number(count));
  }
}

function subscribe(bolt: BoltDeclarer, { from, stream = 'default', grouping, fields }: Input): void {
  if (grouping === 'custom') bolt.customGrouping(from, stream, LastTasks);
  else if (grouping === 'fields' || grouping === 'partialKey')
    bolt[`${grouping}Grouping`](from, stream, fields!);
  else bolt[`${grouping}Grouping`](from, stream);
}

function add(builder: TopologyBuilder, spec: Component, events: Event[]) {
  if (spec.kind === 'windowed') throw new Error('Window scenarios are recorded from Storm only.');
  if (spec.kind === 'spout') {
    const script = new Script(spec, events);
    const Class = spec.withoutFail ? SpoutWithoutFail : ScriptedSpout;
    return builder.setSpout(spec.id, () => new Class(script), spec.hint);
  }
  const script = new Script(spec, events);
  const bolt = builder.setBolt(spec.id, () => new BOLTS[spec.kind](script), spec.hint);
  for (const input of spec.inputs ?? []) subscribe(bolt, input);
  return bolt;
}

function submit(cluster: LocalCluster, scenario: Scenario, events: Event[]) {
  const { components, conf, opaqueConfKey, topologyName = 'scenario' } = scenario;
  const builder = new TopologyBuilder();
  for (const spec of components) {
    const declarer = add(builder, spec, events).addConfigurations(spec.conf ?? {});
    if (spec.tasks !== undefined) declarer.setNumTasks(spec.tasks);
  }
  const opaque = opaqueConfKey ? { [opaqueConfKey]: new WeakMap() } : {};
  return cluster.submitTopology(topologyName, { ...conf, ...opaque }, builder.createTopology());
}

export async function runOnStormless(scenario: Scenario): Promise<Outcome> {
  const events: Event[] = [];
  const cluster = new LocalCluster({ virtualTime: true });
  let running;
  try {
    running = await submit(cluster, scenario, events);
  } catch (error) {
    if (error instanceof TopologyError) return { events, refusal: error.message };
    throw error;
  }
  await running.advance(RUN_MS).finally(() => cluster.shutdown());
  return { events };
}
