// Each scenario runs in one of three ways: through queues alone, inline wherever it can be, or going back and forth.
import { Dice } from '../../infra/local/dice.js';
import { StormTopology } from '../../shared/model/topology.js';
import { pick } from './draw.js';

export const INLINING = ['off', 'on', 'switching'];

/** Long enough for an inline step to leave the rest of its tuples to the queue, and the next batches too. */
const STALL_MS = 600;

/** From dice of its own, so that a seed's scenario is the same in all three ways. */
export const drawInlining = (seed) => pick(new Dice(seed, 5_000_000), INLINING);

function stalling(bolt, dice) {
  const { prepare, execute } = bolt;
  let context;
  return Object.assign(bolt, {
    prepare(...given) {
      context = given[1];
      return prepare?.apply(this, given);
    },
    execute(...given) {
      if (!dice.chance(0.04)) return execute.apply(this, given);
      return context.sleep(STALL_MS).then(() => execute.apply(this, given));
    },
  });
}

/** While `switching`, some bolts are never inline, and the others stall now and then. */
export function withInlining(topology, inlining, seed) {
  if (inlining === 'off') return topology;
  const dice = new Dice(seed, 6_000_000);
  const specs = topology.components.map((spec) => {
    if (inlining === 'on' || spec.kind !== 'bolt') return spec;
    if (dice.chance(0.15)) return { ...spec, confs: [...spec.confs, { 'stormless.inline': false }] };
    return { ...spec, make: () => stalling(topology.instantiate(spec.id), dice) };
  });
  return new StormTopology(specs, { ...topology.conf, 'stormless.inline': true });
}

/** Give its `monitor` to a run. It counts the tuples that bolts have run inline. */
export function inlineCounter() {
  const counter = {
    tuples: 0,
    monitor: {
      activity: (_task, { isInline, executed }) => void (counter.tuples += isInline ? executed : 0),
    },
  };
  return counter;
}
