import { Duration } from 'aws-cdk-lib';
import { Metric, type MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { Grant, IGrantable, IPrincipal, IRole } from 'aws-cdk-lib/aws-iam';
import type { Function as LambdaFunction, FunctionUrl, IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import {
  dimensionsOf,
  ENGINE_METRICS,
  ENGINE_NAMESPACE,
  USER_NAMESPACE,
} from '../../functions/aws/metrics.js';
import type { Dimensions, EngineMetric } from '../../functions/aws/metrics.js';
import { componentKey } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import type { BuiltFunction } from '../bundle/build-topology.js';
import { locationsOf } from './bindings.js';
import { grantDeclared } from './declared-resources.js';
import { engineFunction } from './engine-function.js';
import { Executors, reservedShareOf } from './executors.js';
import type { Foundation } from './foundation.js';
import { grantComponent } from './grants.js';
import { withoutConf } from './manifest.js';
import { grantNeeds } from './needs.js';
import { propsOf } from './overrides.js';
import type { TopologyComponent } from './props.js';
import { grantReadState, stateLocationOf } from './state-readers.js';
import { neededIn } from '../../shared/plan/declared-resources.js';
import { functionsRunning } from '../../shared/plan/inlining.js';
import { SharedPrincipal, variablesMissingFrom } from './guests.js';

export class Component extends Construct implements TopologyComponent {
  readonly plan: ComponentPlan;
  readonly function: LambdaFunction;
  readonly executors: Executors;
  /** Its own function, and those of the spouts that may run it inline. */
  readonly runners: LambdaFunction[];
  grantPrincipal: IPrincipal;
  functionUrl: FunctionUrl | undefined;
  readonly #dimensions: Dimensions;
  readonly #foundation: Foundation;

  /** `runs` is its code, or for a fused bolt, the component whose function it shares. */
  constructor(
    scope: Construct,
    foundation: Foundation,
    plan: ComponentPlan,
    runs: BuiltFunction | Component,
  ) {
    super(scope, componentKey(plan.id));
    this.plan = plan;
    this.#foundation = foundation;
    this.#dimensions = dimensionsOf(foundation.naming.topology, plan.id);
    this.executors =
      runs instanceof Component
        ? runs.executors
        : new Executors(this, foundation, plan, this.#ownFunction(foundation, runs));
    this.function = this.executors.functions[0];
    this.runners = [this.function];
    this.grantPrincipal = this.function.grantPrincipal;
  }

  /** `hosts` are the spouts that may run it inline. */
  shareWith(hosts: readonly Component[]): void {
    if (hosts.length === 0) return;
    this.runners.push(...hosts.map((host) => host.function));
    this.grantPrincipal = new SharedPrincipal(this.runners.map(({ role }) => role!));
    const problemsWith = ({ plan, function: lambda }: Component): string[] =>
      variablesMissingFrom(lambda, this.function).map(
        (name) =>
          `"${this.plan.id}" may run inline in "${plan.id}", which lacks its variable ${name}. Add that to both ` +
          `functions, or give it under the construct's "components", which keeps the bolt to its own function.`,
      );
    this.node.addValidation({ validate: () => hosts.flatMap(problemsWith) });
  }

  #ownFunction(foundation: Foundation, built: BuiltFunction): LambdaFunction {
    const { plan } = this;
    const props = propsOf(foundation.props, plan.id);
    const lambda = engineFunction(this, foundation, {
      name: componentKey(plan.id),
      built,
      // Another component's configuration stays out, so a change to it does not redeploy this one.
      deployment: { plan: withoutConf(foundation.plan, plan.id), component: plan.id },
      memoryMb: plan.settings.memoryMb,
      timeoutMs: plan.settings.timeoutMs,
      locations: locationsOf(foundation, plan),
      props: {
        ...props,
        environment: { ...props.environment, ...foundation.tokens.environment },
        reservedConcurrency: reservedShareOf(plan, 0, props.reservedConcurrency),
      },
    });
    grantComponent(lambda.role as IRole, foundation, plan);
    grantNeeds(lambda.role as IRole, foundation, neededIn(foundation.plan, plan.id));
    grantDeclared(lambda.role as IRole, foundation, plan);
    return lambda;
  }

  get functions(): readonly IFunction[] {
    return this.executors.functions;
  }

  get stateLocation(): string {
    return stateLocationOf(this.#foundation, this.plan);
  }

  grantReadState(grantee: IGrantable): Grant {
    return grantReadState(grantee, this.#foundation, this.plan);
  }

  metricEmitted(options?: MetricOptions): Metric {
    return this.#engineMetric('Emitted', options);
  }

  metricAcked(options?: MetricOptions): Metric {
    return this.#engineMetric('Acked', options);
  }

  metricFailed(options?: MetricOptions): Metric {
    return this.#engineMetric('Failed', options);
  }

  metricLatency(options?: MetricOptions): Metric {
    return this.#engineMetric('Latency', options);
  }

  metricBacklog(options?: MetricOptions): Metric {
    return this.#engineMetric('Backlog', options);
  }

  metricWatermarkLag(options?: MetricOptions): Metric {
    return this.#engineMetric('WatermarkLag', options);
  }

  metricStateShare(options?: MetricOptions): Metric {
    return this.#engineMetric('StateShare', options);
  }

  metric(name: string, options?: MetricOptions): Metric {
    return this.#metric(USER_NAMESPACE, name, { statistic: 'Sum', ...options });
  }

  #engineMetric(name: EngineMetric, options?: MetricOptions): Metric {
    return this.#metric(ENGINE_NAMESPACE, name, { statistic: ENGINE_METRICS[name].statistic, ...options });
  }

  #metric(namespace: string, metricName: string, options: MetricOptions): Metric {
    const period = Duration.minutes(1);
    return new Metric({
      namespace,
      metricName,
      dimensionsMap: this.#dimensions,
      period,
      ...options,
    }).attachTo(this);
  }
}

/** In the plan's order, as is `built`. */
export function addComponents(
  scope: Construct,
  foundation: Foundation,
  built: readonly BuiltFunction[],
): Component[] {
  const { components } = foundation.plan;
  const withFunctions = new Map<string, Component>();
  components.forEach((plan, index) => {
    if (plan.host === undefined)
      withFunctions.set(plan.id, new Component(scope, foundation, plan, built[index]!));
  });
  return components.map((plan) => {
    const [own, ...hosts] = functionsRunning(foundation.plan, plan.id).map((id) => withFunctions.get(id)!);
    const component = plan.host === undefined ? own! : new Component(scope, foundation, plan, own!);
    component.shareWith(hosts);
    return component;
  });
}
