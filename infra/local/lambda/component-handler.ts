import { createBoltHandler } from '../../../functions/bolt/handler.js';
import type { Environment, Handler } from '../../../functions/runtime/handler.js';
import { createSpoutHandler } from '../../../functions/spout/handler.js';
import type { UserSpout } from '../../../functions/spout/task.js';
import { StormTopology } from '../../../shared/model/topology.js';
import { StoppableSpout } from './stoppable-spout.js';

/** The engine's handler for a component, as any thread of a local run makes it. */
export function createComponentHandler(environment: Environment): Handler {
  const { kind, trigger } = environment.component;
  if (kind === 'bolt') return createBoltHandler(environment);
  return trigger?.type === 'schedule' ? closingOnShutdown(environment) : createSpoutHandler(environment);
}

/** Lambda lets a spout's run end by itself, so only local mode can stop one halfway. */
function closingOnShutdown(environment: Environment): Handler {
  const { topology, ports, component } = environment;
  const stoppables = new WeakMap<object, StoppableSpout>();
  const make = (): UserSpout => {
    const stoppable = new StoppableSpout(topology.instantiate(component.id) as UserSpout, ports.clock);
    stoppables.set(stoppable.face, stoppable);
    return stoppable.face;
  };
  const specs = topology.components.map((spec) => (spec.id === component.id ? { ...spec, make } : spec));
  const handler = createSpoutHandler({ ...environment, topology: new StormTopology(specs, topology.conf) });
  return {
    handle: (delivery) => handler.handle(delivery),
    instances: () => handler.instances(),
    guests: () => handler.guests!(),
    async shutdown() {
      for (const face of handler.instances().values()) await stoppables.get(face)?.stop();
      await handler.shutdown();
    },
  };
}
