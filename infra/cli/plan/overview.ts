import { DEAD_LETTER_QUEUE, TIMER_QUEUE } from '../../../shared/plan/names.js';
import type { ComponentPlan, Plan } from '../../../shared/plan/plan.js';
import { upstreamFirst } from '../../../shared/plan/upstream-first.js';
import { queuesOf } from '../../common/plan-queries.js';
import { idleCostOf, type IdleCost } from '../../cost/idle-cost.js';

type Shown =
  | 'id'
  | 'kind'
  | 'tasks'
  | 'streams'
  | 'inputs'
  | 'stateful'
  | 'trigger'
  | 'needs'
  | 'resources'
  | 'host'
  | 'inlinedBy';

export interface ComponentOverview extends Pick<ComponentPlan, Shown> {
  readonly exactlyOnce: boolean;
  readonly tickMs?: number;
  readonly queues: readonly string[];
}

/** What `plan --json` prints. It leaves out the configuration, which may hold secrets. */
export interface Overview {
  readonly version: 1;
  readonly name: string;
  /** Each after those that feed it, as far as cycles allow. */
  readonly components: readonly ComponentOverview[];
  readonly sharedQueues: readonly string[];
  readonly warnings: readonly string[];
  readonly idleCost: IdleCost;
}

export function overviewOf(plan: Plan): Overview {
  const components = upstreamFirst(plan).map((component) => {
    const { id, kind, tasks, streams, inputs, stateful, trigger, needs, resources, host, inlinedBy } =
      component;
    const exactlyOnce = component.dedupHorizonMs !== undefined;
    const { tickMs } = component.settings;
    const queues = queuesOf(component);
    return {
      id,
      kind,
      tasks,
      streams,
      inputs,
      stateful,
      exactlyOnce,
      tickMs,
      trigger,
      needs,
      resources,
      host,
      inlinedBy,
      queues,
    };
  });
  return {
    version: 1,
    name: plan.settings.name,
    components,
    sharedQueues: [TIMER_QUEUE, DEAD_LETTER_QUEUE],
    warnings: plan.warnings,
    idleCost: idleCostOf(plan),
  };
}
