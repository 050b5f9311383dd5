// What the engine itself may do. Queues go by the stems of their names, so no policy grows with the tasks.
import { Stack } from 'aws-cdk-lib';
import { PolicyStatement, type IRole } from 'aws-cdk-lib/aws-iam';
import { originsOf } from '../../functions/progress/origins.js';
import { ACTIVATION_KEY } from '../../functions/spout/scheduled/activation.js';
import { nearestOrigins } from '../../shared/plan/lookup.js';
import { componentKey, controlQueue, TIMER_QUEUE } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { acknowledge } from './acknowledge.js';
import type { Foundation } from './foundation.js';
import { guestsOf } from '../../shared/plan/inlining.js';

export const SEND = ['sqs:SendMessage'];
export const CONSUME = [
  'sqs:ReceiveMessage',
  'sqs:DeleteMessage',
  'sqs:GetQueueAttributes',
  'sqs:ChangeMessageVisibility',
];
export const READ_ITEMS = ['dynamodb:BatchGetItem', 'dynamodb:Query'];
const WRITE_ITEMS = ['dynamodb:PutItem', 'dynamodb:UpdateItem'];
/** The CDK moves whole statements out of a policy that is too long, so none may be too long by itself. */
const RESOURCES_PER_STATEMENT = 20;

/** An ARN as cdk-nag writes it in a finding. */
function findingText(resolved: unknown): string {
  if (typeof resolved === 'string') return resolved;
  const [name, argument] = Object.entries(resolved as object)[0] as [string, unknown];
  if (name === 'Ref') return `<${findingText(argument)}>`;
  if (name === 'Fn::GetAtt') return `<${(argument as unknown[]).map(findingText).join('.')}>`;
  if (name === 'Fn::ImportValue') return findingText(argument);
  if (name !== 'Fn::Join') return JSON.stringify(resolved);
  const [separator, parts] = argument as [string, unknown[]];
  return parts.map(findingText).join(separator);
}

export function allow(
  role: IRole,
  actions: string[],
  resources: string[],
  conditions?: Record<string, unknown>,
): void {
  for (let start = 0; start < resources.length; start += RESOURCES_PER_STATEMENT) {
    const some = resources.slice(start, start + RESOURCES_PER_STATEMENT);
    role.addToPrincipalPolicy(new PolicyStatement({ actions, resources: some, conditions }));
  }
  // One by one, so that a wildcard in a grant of the user's is still reported.
  for (const arn of resources.filter((resource) => resource.includes('*'))) {
    const finding = `IAM5[Resource::${findingText(Stack.of(role).resolve(arn))}]`;
    acknowledge(
      role,
      finding,
      "The wildcard stands for a task's queue or an object key under a fixed prefix.",
    );
  }
}

export function inPartitions(patterns: string[]): Record<string, Record<string, unknown>> {
  return { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': patterns } };
}

export function controlQueues(component: ComponentPlan): string {
  return controlQueue(component, 0).replace(/0\.fifo$/, '*');
}

/**
 * A function may send to every task's queue. A policy changes before the code that it serves, and takes a while to
 * apply, so one that named only today's subscribers would refuse the sends of any deployment that adds or removes one.
 */
const ANY_TASK = '*.fifo';

function grantQueues(role: IRole, foundation: Foundation, component: ComponentPlan): void {
  grantSend(role, foundation, [ANY_TASK, TIMER_QUEUE]);
  allow(role, CONSUME, [foundation.naming.queueArn(`${componentKey(component.id)}-*`)]);
}

/** `owners` are the components whose state the function keeps: its own, and a spout's guests. */
function grantTables(role: IRole, { plan, storage }: Foundation, owners: readonly ComponentPlan[]): void {
  const state = [storage.state.tableArn];
  const partitionsOf = ({ id }: ComponentPlan): string => `${componentKey(id)}/*`;
  const readBy = (component: ComponentPlan): string[] => {
    if (component.kind === 'spout') return [ACTIVATION_KEY.partition];
    const remembered = component.dedupHorizonMs === undefined ? [] : nearestOrigins(plan, component.inputs);
    return (component.timed ? originsOf(plan, component) : remembered).map(partitionsOf);
  };
  allow(role, ['dynamodb:BatchGetItem', ...WRITE_ITEMS], [storage.acker.tableArn]);
  allow(
    role,
    [...READ_ITEMS, ...WRITE_ITEMS, 'dynamodb:DeleteItem'],
    state,
    inPartitions(owners.map(partitionsOf)),
  );
  const readable = [...new Set(owners.flatMap(readBy))];
  if (readable.length > 0) allow(role, READ_ITEMS, state, inPartitions(readable));
}

function grantBlobs(
  role: IRole,
  { storage: { bucket } }: Foundation,
  owners: readonly ComponentPlan[],
): void {
  // A large dead letter is read from where it lies when it is redriven.
  const passing = ['transit/*', 'dead-letters/*'].map((keys) => bucket.arnForObjects(keys));
  allow(role, ['s3:GetObject', 's3:PutObject'], passing);
  const own = owners.map(({ id }) => bucket.arnForObjects(`state/${componentKey(id)}/*`));
  allow(role, ['s3:GetObject', 's3:PutObject', 's3:DeleteObject'], own);
  // Without this, S3 answers "access denied" for a key that is not there.
  allow(role, ['s3:ListBucket'], [bucket.bucketArn]);
}

export function grantComponent(role: IRole, foundation: Foundation, component: ComponentPlan): void {
  const owners = [component, ...guestsOf(foundation.plan, component.id).filter(({ stateful }) => stateful)];
  grantQueues(role, foundation, component);
  grantTables(role, foundation, owners);
  grantBlobs(role, foundation, owners);
}

export function grantSend(role: IRole, { naming }: Foundation, queues: readonly string[]): void {
  allow(
    role,
    SEND,
    queues.map((queue) => naming.queueArn(queue)),
  );
}

export function grantRelay(role: IRole, foundation: Foundation): void {
  grantSend(role, foundation, [ANY_TASK, TIMER_QUEUE]);
  allow(role, CONSUME, [foundation.naming.queueArn(TIMER_QUEUE)]);
}
