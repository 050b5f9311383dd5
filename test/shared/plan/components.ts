import { BasicBolt, Spout, TopologyBuilder } from '../../../shared/api/index.js';
import { construct } from '../../../shared/model/instances.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { TRAITS } from '../../../shared/plan/traits.js';

export class Words extends Spout {
  declareOutputFields(declarer) {
    declarer.declare(['word']);
    declarer.declareStream('errors', ['reason']);
  }
  nextTuple() {}
}

export class Relay extends BasicBolt {
  declareOutputFields(declarer) {
    declarer.declare(['word']);
  }
  execute() {}
}

export class Keeper extends Relay {
  initState() {}
}

/** A factory of what `make` makes, with these members as well. */
export const having = (make, members) => () => Object.assign(construct(make), members);
export const withTraits = (Base, traits) => having(Base, { [TRAITS]: () => traits });
export const windowed = withTraits(Relay, { windowed: true });

/** A topology with the spout "words", and whatever `wire` adds. */
export function topologyOf(wire, conf?) {
  const builder = new TopologyBuilder();
  wire(builder, builder.setSpout('words', Words));
  return builder.createTopology(conf);
}

export function planOf(wire, conf?, deployerConf?) {
  const plan = planTopology(topologyOf(wire, conf), deployerConf);
  return { ...plan, of: Object.fromEntries(plan.components.map((component) => [component.id, component])) };
}
