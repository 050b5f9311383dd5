// Refuses at synth what would fail halfway through a deployment, and names the quota.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Annotations, attachCustomSynthesis, CfnResource, Stack, Token } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { TopologyError } from '../../shared/base/errors.js';
import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';
import { executorCountOf } from '../../shared/plan/executors.js';
import type { Plan } from '../../shared/plan/plan.js';
import { concurrencyOf, DEFAULT_QUOTA, LEAST_UNRESERVED, NEW_ACCOUNT_QUOTA } from '../common/concurrency.js';
import { queuesOf } from '../common/plan-queries.js';
import { propsOf } from './overrides.js';
import type { TopologyProps } from './props.js';
import { VARIABLES } from '../../functions/aws/deployment.js';

const RESOURCES_PER_OPERATION = 2500;
/** A function, its role, policy, log group and alarm. */
const RESOURCES_PER_COMPONENT = 5;
/** A token's value is not known yet, so this stands for the length of a name or a URL. */
const TOKEN_BYTES = 100;

function countQueues(plan: Plan): number {
  return plan.components.reduce((sum, component) => sum + queuesOf(component).length, 0);
}

/** From the plan alone, so that a topology far too large is refused before its constructs are made. */
export function checkPlanSize(scope: Construct, plan: Plan): void {
  const queues = countQueues(plan);
  const schedules = plan.components.reduce((sum, { trigger, tasks }) => sum + (trigger ? tasks : 0), 0);
  const copies = plan.components.reduce((sum, each) => sum + Math.max(0, executorCountOf(each) - 1), 0);
  const resources = 2 * queues + schedules + copies + RESOURCES_PER_COMPONENT * plan.components.length;
  if (resources > RESOURCES_PER_OPERATION) {
    throw new TopologyError(
      `The topology needs ${queues} queues and about ${resources} resources, but CloudFormation's quota is ` +
        `${RESOURCES_PER_OPERATION} resources in one operation. Use fewer tasks or subscriptions` +
        (copies > 0 ? `, or lower "stormless.max.executors", as executors take ${copies}.` : '.'),
    );
  }
}

/** Synth cannot know the account's quota, so it compares the topology with the default and with a new account's. */
export function checkConcurrency(scope: Construct, plan: Plan, props: TopologyProps): void {
  const annotations = Annotations.of(scope);
  const { spouts, peak } = concurrencyOf(plan);
  if (peak > DEFAULT_QUOTA) {
    annotations.addWarningV2(
      'stormless:concurrency',
      `Up to ${peak} invocations can run at once, but Lambda's default quota of concurrent executions ` +
        `is ${DEFAULT_QUOTA}. Have it raised, or use fewer tasks.`,
    );
  } else if (spouts >= NEW_ACCOUNT_QUOTA) {
    annotations.addInfoV2(
      'stormless:new-account',
      `The spouts can take ${spouts} concurrent executions while they wait for the bolts, and a new account has only ` +
        `${NEW_ACCOUNT_QUOTA}. "stormless doctor" reads your quota.`,
    );
  }
  const reserving = plan.components.filter(({ id }) => propsOf(props, id).reservedConcurrency);
  if (reserving.length === 0) return;
  annotations.addInfoV2(
    'stormless:reserved-concurrency',
    `reservedConcurrency, as on "${reserving[0]!.id}", fails the deployment unless ${LEAST_UNRESERVED} of the account's ` +
      'executions stay unreserved. "stormless doctor" says how many you can reserve.',
  );
}

export function checkStackSize(scope: Construct): void {
  const stack = Stack.of(scope);
  const check = (count: number, quota: number, where: string): void => {
    if (count <= quota) return;
    throw new TopologyError(
      `Stack "${stack.node.path}" needs ${count} resources ${where}, but CloudFormation's quota is ${quota}. ` +
        'Use fewer components, tasks or executors ("stormless.max.executors"), or a stack for each topology.',
    );
  };
  const resources = stack.node.findAll().filter((each) => CfnResource.isCfnResource(each));
  const own = resources.filter((resource) => resource.stack === stack);
  check(own.length, AWS_LIMITS.cloudFormation.resources, 'in one template');
  check(resources.length, RESOURCES_PER_OPERATION, 'in one operation');
}

/** The size is known only once the template is written, and the CDK comes to a stack's next sibling after that. */
export function checkTemplateSize(scope: Construct): void {
  const stack = Stack.of(scope);
  const parent = stack.node.scope as Construct;
  const id = `${stack.node.id}.StormlessSizeCheck`;
  if (parent.node.tryFindChild(id)) return;
  attachCustomSynthesis(new Construct(parent, id), {
    onSynthesize({ outdir }) {
      const { templateBytes } = AWS_LIMITS.cloudFormation;
      const { size } = statSync(join(outdir, stack.templateFile));
      if (size <= templateBytes) return;
      throw new TopologyError(
        `The template of stack "${stack.node.path}" takes ${size} bytes, but CloudFormation's quota is ` +
          `${templateBytes}. Give the stack suppressTemplateIndentation: true, or use fewer components.`,
      );
    },
  });
}

export function checkEnvironment(
  owner: string,
  environment: Readonly<Record<string, string>>,
  locations: Readonly<Record<string, string>>,
): void {
  // The variable for resources is one token if any location in it is, so the locations are then sized one by one.
  const hidden = Token.isUnresolved(environment[VARIABLES.resources]) ? locations : {};
  const bytes = [...Object.entries(environment), ...Object.entries(hidden)]
    .flat()
    .reduce((sum, text) => sum + (Token.isUnresolved(text) ? TOKEN_BYTES : Buffer.byteLength(text)), 0);
  if (bytes <= AWS_LIMITS.lambda.environmentBytes) return;
  throw new TopologyError(
    `The environment of "${owner}" takes about ${bytes} bytes, but Lambda's quota is ` +
      `${AWS_LIMITS.lambda.environmentBytes}. Move long values into conf, or use fewer tokens there. A spout also has the resources of its inline bolts.`,
  );
}
