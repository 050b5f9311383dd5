import type { StormTopology } from '../../shared/model/topology.js';
import type { Plan } from '../../shared/plan/plan.js';
import { TRAITS, type HasTraits, type SinkKey } from '../../shared/plan/traits.js';

/** By component id, the key under which each sink writes to a table. Only a synth needs them, so no plan stores them. */
export function sinkKeysOf(topology: StormTopology, plan: Plan): Record<string, SinkKey> {
  const writers = plan.components.filter(({ needs }) => needs.some(({ type }) => type === 'table'));
  return Object.fromEntries(
    writers.flatMap(({ id, conf }) => {
      const key = (topology.instantiate(id) as HasTraits)[TRAITS]?.(conf).sinkKey;
      return key ? [[id, key]] : [];
    }),
  );
}
