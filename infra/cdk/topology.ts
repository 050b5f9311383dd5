import { resolve } from 'node:path';
import { Annotations, Stage, Tags } from 'aws-cdk-lib';
import type { Alarm, Dashboard, Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { componentOf } from '../../shared/plan/lookup.js';
import { buildTopologySync } from '../bundle/build-sync.js';
import { addAlarms, depthOfQueue } from './alarms.js';
import { checkBindings } from './bindings.js';
import { addComponents, type Component } from './component.js';
import { ConfTokens } from './conf-tokens.js';
import { addDashboard } from './dashboard.js';
import type { Foundation } from './foundation.js';
import { addManifest } from './manifest.js';
import { Mappings } from './mappings.js';
import { Naming } from './naming.js';
import { deployerConfOf, withOverrides } from './overrides.js';
import { checkPropNames } from './prop-names.js';
import type { TopologyComponent, TopologyProps } from './props.js';
import { Queues } from './queues.js';
import { checkConcurrency, checkPlanSize, checkStackSize, checkTemplateSize } from './quotas.js';
import { addRelay } from './relay.js';
import { Storage } from './storage.js';
import { checkTableKeys } from './table-keys.js';
import { addUpgradeGuard } from './upgrade-guard.js';

/**
 * Deploys a topology module. Throws a `TopologyError` if the module is wrong or would not fit AWS.
 * Queue names follow from the stack's name and this construct's path, so keep both once deployed.
 *
 * @example
 * const billing = new Topology(stack, 'Billing', { entry: 'topology.ts', resources: { bills: table } });
 * secret.grantRead(billing.component('meter'));
 */
export class Topology extends Construct {
  /** Holds the tuples that ran out of retries, each with its reason, for 14 days. */
  readonly deadLetterQueue: IQueue;
  /** They notify nobody until you add an action to each. */
  readonly alarms: readonly Alarm[];
  readonly dashboard: Dashboard | undefined;
  readonly #foundation: Foundation;
  readonly #components: readonly Component[];

  constructor(scope: Construct, id: string, props: TopologyProps) {
    super(scope, id);
    checkPropNames(props);
    const naming = new Naming(this);
    const tokens = new ConfTokens(deployerConfOf(props));
    const outdir = resolve(Stage.of(this)?.outdir ?? 'cdk.out', `stormless.${naming.topology}`);
    const built = buildTopologySync({
      entry: props.entry,
      conf: tokens.conf,
      outdir,
      bundling: props.defaults?.bundling,
      componentBundling: Object.fromEntries(
        Object.entries(props.components ?? {}).map(([component, { bundling }]) => [component, bundling]),
      ),
    });
    const plan = withOverrides(built.plan, props);
    checkPlanSize(this, plan);
    checkConcurrency(this, plan, props);
    checkBindings(this, plan, props);
    for (const warning of plan.warnings) Annotations.of(this).addWarningV2('stormless:plan', warning);

    const storage = new Storage(this, props);
    const queues = new Queues(this, plan, naming, props.encryptionKey);
    const foundation = { props, plan, naming, tokens, storage, queues };
    checkTableKeys(this, foundation, built.sinkKeys);
    const components = addComponents(this, foundation, built.components);
    const relay = addRelay(this, foundation, built.relay);
    // An old relay would drop the timers of a task that it has not heard of.
    for (const component of components) component.function.node.addDependency(relay.function);
    const mappings = new Mappings(this, foundation, components, relay.mapping);
    addManifest(this, foundation, outdir);

    this.#foundation = foundation;
    this.#components = components;
    this.deadLetterQueue = queues.deadLetters;
    this.alarms = props.alarms === false ? [] : addAlarms(this, foundation, components);
    this.dashboard = props.dashboard ? addDashboard(this, components, this.metricDeadLetters()) : undefined;
    addUpgradeGuard(this, foundation, built.guard, mappings);
    Tags.of(this).add('stormless:topology', naming.topology);
    checkStackSize(this);
    checkTemplateSize(this);
  }

  /** Throws if the topology has no spout or bolt with this id. */
  component(id: string): TopologyComponent {
    const wanted = componentOf(this.#foundation.plan, id);
    return this.#components.find(({ plan }) => plan === wanted) as Component;
  }

  /** How many messages wait in the dead-letter queue. */
  metricDeadLetters(options?: MetricOptions): Metric {
    return depthOfQueue(this.deadLetterQueue, options);
  }
}
