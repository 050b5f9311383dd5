import type { Plan } from '../../shared/plan/plan.js';
import type { ConfTokens } from './conf-tokens.js';
import type { Naming } from './naming.js';
import type { TopologyProps } from './props.js';
import type { Queues } from './queues.js';
import type { Storage } from './storage.js';

/** What every function of a topology is built on. */
export interface Foundation {
  readonly props: TopologyProps;
  readonly plan: Plan;
  readonly naming: Naming;
  readonly tokens: ConfTokens;
  readonly storage: Storage;
  readonly queues: Queues;
}
