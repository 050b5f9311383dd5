import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Duration, Stack } from 'aws-cdk-lib';
import { Code, RecursiveLoop, type Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { DEPLOYMENT_FILE, DEPLOYMENT_VERSION, VARIABLES } from '../../functions/aws/deployment.js';
import type { Deployment } from '../../functions/aws/deployment.js';
import type { BuiltFunction } from '../bundle/build-topology.js';
import { NODE_FLAGS } from '../bundle/source-maps.js';
import { bareFunction } from './bare-function.js';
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
  readonly locations?: Readonly<Record<string, string>>;
  readonly props?: ComponentProps;
}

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
    NODE_OPTIONS: `${NODE_FLAGS} ${NODE_OPTIONS}`.trim(),
    [VARIABLES.topology]: naming.topology,
    [VARIABLES.queueUrlPrefix]: naming.queueUrl(''),
    [VARIABLES.queueArnPrefix]: naming.queueArn(''),
    [VARIABLES.ackerTable]: storage.acker.tableName,
    [VARIABLES.stateTable]: storage.state.tableName,
    [VARIABLES.bucket]: storage.bucket.bucketName,
    [VARIABLES.resources]: Stack.of(scope).toJsonString(spec.locations ?? {}),
  };
  checkEnvironment(spec.deployment.component ?? spec.name, environment, spec.locations ?? {});
  return environment;
}

export function descriptionOf(subject: string): string {
  return `Stormless: ${subject}`.slice(0, 256);
}

/** A function that runs the engine: a component, or the relay. */
export function engineFunction(scope: Construct, foundation: Foundation, spec: FunctionSpec): LambdaFunction {
  const { vpc, vpcSubnets, securityGroups, layers } = spec.props ?? {};
  const lambda = bareFunction(scope, foundation, spec.name, {
    description: descriptionOf(spec.deployment.component ?? 'the timer relay'),
    code: codeOf(spec),
    memorySize: spec.memoryMb,
    timeout: Duration.millis(spec.timeoutMs),
    // Wake-ups and a window's pokes lead back upstream, and Lambda would stop any function on that way after
    // 16 rounds. The cap on hops bounds a real cycle.
    recursiveLoop: RecursiveLoop.ALLOW,
    environment: environmentOf(scope, foundation, spec),
    reservedConcurrentExecutions: spec.props?.reservedConcurrency,
    ...{ vpc, vpcSubnets, securityGroups, layers },
  });
  // New code must not start before the queues that it sends to exist.
  lambda.node.addDependency(foundation.queues);
  return lambda;
}
