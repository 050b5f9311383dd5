// What a user of `stormless/client` needs: leave to read one component's log, and word of where that is.
import { Stack } from 'aws-cdk-lib';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { locationVariable, SEVERAL_LOCATIONS, type StateLocation } from '../../functions/client/location.js';
import { TopologyError } from '../../shared/base/errors.js';
import { componentKey } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import type { Foundation } from './foundation.js';
import { inPartitions } from './grants.js';
import { encryptionKeysOf } from './storage.js';

/** By function and component id: the topology whose state it was first told of. */
const told = new WeakMap<LambdaFunction, Map<string, Foundation>>();

function requireState({ plan }: Foundation, { id, stateful }: ComponentPlan): void {
  if (stateful) return;
  const others = plan.components.filter((each) => each.stateful).map((each) => each.id);
  throw new TopologyError(
    `"${id}" has no state to read. Stateful components: ${others.join(', ') || 'none'}.`,
  );
}

export function stateLocationOf(foundation: Foundation, component: ComponentPlan): string {
  requireState(foundation, component);
  const { state, bucket } = foundation.storage;
  const location: StateLocation = {
    component: component.id,
    table: state.tableName,
    bucket: bucket.bucketName,
  };
  return Stack.of(state).toJsonString(location);
}

export function grantReadState(grantee: IGrantable, foundation: Foundation, component: ComponentPlan): Grant {
  requireState(foundation, component);
  const { storage, props } = foundation;
  const key = componentKey(component.id);
  const items = Grant.addToPrincipal({
    grantee,
    actions: ['dynamodb:Query'],
    resourceArns: [storage.state.tableArn],
    conditions: inPartitions([`${key}/*`]),
  });
  const blobs = Grant.addToPrincipal({
    grantee,
    actions: ['s3:GetObject'],
    resourceArns: [storage.bucket.arnForObjects(`state/${key}/*`)],
  });
  for (const key of encryptionKeysOf(props)) key.grantDecrypt(grantee);
  // A topology's component stands for all the functions that may run it.
  const lambdas =
    'runners' in grantee
      ? (grantee.runners as unknown[])
      : ['function' in grantee ? grantee.function : grantee];
  for (const lambda of lambdas) if (lambda instanceof LambdaFunction) tell(lambda, foundation, component);
  return items.combine(blobs);
}

function tell(lambda: LambdaFunction, foundation: Foundation, component: ComponentPlan): void {
  const topologies = told.get(lambda) ?? new Map<string, Foundation>();
  told.set(lambda, topologies);
  const first = topologies.get(component.id);
  if (first === foundation) return;
  if (!first) topologies.set(component.id, foundation);
  const location = first ? SEVERAL_LOCATIONS : stateLocationOf(foundation, component);
  lambda.addEnvironment(locationVariable(component.id), location);
}
