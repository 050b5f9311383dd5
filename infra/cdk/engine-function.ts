import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import {
  Architecture,
  Code,
  Function as LambdaFunction,
  RecursiveLoop,
  Runtime,
} from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import {
  DEPLOYMENT_FILE,
  DEPLOYMENT_VERSION,
  VARIABLES,
  type Deployment,
} from '../../functions/aws/deployment.js';
import type { BuiltFunction } from '../bundle/build-topology.js';
import { acknowledge } from './acknowledge.js';
import type { Foundation } from './foundation.js';
import type { ComponentProps } from './props.js';
import { checkEnvironment } from './quotas.js';

export interface FunctionSpec {
  /** Follows the prefix in the function's name. */
  readonly name: string;
  readonly built: BuiltFunction;
  readonly deployment: Pick<Deployment, 'plan' | 'component'>;
  readonly memoryMb: number;
  readonly timeoutMs: number;
  /** Its messages can come back to it, which Lambda would stop after 16 rounds. */
  readonly feedsItself: boolean;
  readonly locations?: Readonly<Record<string, string>>;
  readonly props?: ComponentProps;
}

const VPC_ACTIONS = [
  'ec2:CreateNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:DeleteNetworkInterface',
  'ec2:AssignPrivateIpAddresses',
  'ec2:UnassignPrivateIpAddresses',
];

function codeOf({ built, deployment }: FunctionSpec): Code {
  const contents: Deployment = { version: DEPLOYMENT_VERSION, ...deployment, files: built.files };
  writeFileSync(join(built.folder, DEPLOYMENT_FILE), JSON.stringify(contents));
  return Code.fromAsset(built.folder);
}

function environmentOf(
  scope: Construct,
  { naming, storage }: Foundation,
  spec: FunctionSpec,
): Record<string, string> {
  const { NODE_OPTIONS = '', ...own } = spec.props?.environment ?? {};
  const environment = {
    ...own,
    NODE_OPTIONS: `--enable-source-maps ${NODE_OPTIONS}`.trim(),
    [VARIABLES.topology]: naming.topology,
    [VARIABLES.queueUrlPrefix]: naming.queueUrl(''),
    [VARIABLES.queueArnPrefix]: naming.queueArn(''),
    [VARIABLES.ackerTable]: storage.acker.tableName,
    [VARIABLES.stateTable]: storage.state.tableName,
    [VARIABLES.bucket]: storage.bucket.bucketName,
    [VARIABLES.resources]: Stack.of(scope).toJsonString(spec.locations ?? {}),
  };
  checkEnvironment(spec.deployment.component ?? spec.name, environment);
  return environment;
}

/** A function with a log group and a role of its own. The role can do nothing yet but log. */
export function engineFunction(scope: Construct, foundation: Foundation, spec: FunctionSpec): LambdaFunction {
  const { naming, props, queues } = foundation;
  const functionName = naming.prefix + spec.name;
  const logGroup = new LogGroup(scope, 'Logs', {
    logGroupName: `/aws/lambda/${functionName}`,
    retention: props.logRetention ?? RetentionDays.ONE_MONTH,
    removalPolicy: RemovalPolicy.DESTROY,
  });
  const role = new Role(scope, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
  logGroup.grantWrite(role);
  if (props.encryptionKey) props.encryptionKey.grant(role, 'kms:Decrypt', 'kms:GenerateDataKey');
  const { vpc, vpcSubnets, securityGroups, layers } = spec.props ?? {};
  if (vpc) {
    role.addToPolicy(new PolicyStatement({ actions: VPC_ACTIONS, resources: ['*'] }));
    acknowledge(role, 'IAM5[Resource::*]', 'Lambda needs these actions on every resource to join a VPC.');
  }
  const lambda = new LambdaFunction(scope, 'Function', {
    functionName,
    description: `Stormless: ${spec.deployment.component ?? 'the timer relay'}`.slice(0, 256),
    code: codeOf(spec),
    handler: 'index.handler',
    runtime: props.runtime ?? Runtime.NODEJS_26_X,
    architecture: props.architecture ?? Architecture.ARM_64,
    memorySize: spec.memoryMb,
    timeout: Duration.millis(spec.timeoutMs),
    recursiveLoop: spec.feedsItself ? RecursiveLoop.ALLOW : undefined,
    environment: environmentOf(scope, foundation, spec),
    ...{ role, logGroup, vpc, vpcSubnets, securityGroups, layers },
  });
  // New code must not start before the queues that it sends to exist.
  lambda.node.addDependency(queues);
  return lambda;
}
