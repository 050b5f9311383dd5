// What a component reads and writes outside the topology: where it is, and the grant for it.
import { Stack } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { literalStart } from '../../functions/sources/file/glob.js';
import { TopologyError } from '../../shared/api/errors.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import type { Need } from '../../shared/plan/traits.js';
import type { Foundation } from './foundation.js';
import { allow } from './grants.js';
import type { BoundResource } from './props.js';

type ResourceNeed = Exclude<Need, { type: 'files' }>;

interface Binding {
  readonly type: ResourceNeed['type'];
  readonly location: string;
  readonly arns: string[];
  readonly key: IKey | undefined;
}

const ACTIONS = {
  table: {
    read: ['dynamodb:GetItem', 'dynamodb:BatchGetItem', 'dynamodb:Query'],
    write: ['dynamodb:PutItem', 'dynamodb:BatchWriteItem', 'dynamodb:DescribeTable'],
  },
  queue: {
    read: [
      'sqs:ReceiveMessage',
      'sqs:DeleteMessage',
      'sqs:ChangeMessageVisibility',
      'sqs:GetQueueAttributes',
    ],
    write: ['sqs:SendMessage'],
  },
  bucket: { read: ['s3:GetObject', 's3:ListBucket'], write: ['s3:PutObject'] },
};

function bindingOf(resource: BoundResource): Binding | undefined {
  if ('tableArn' in resource) {
    return {
      type: 'table',
      location: resource.tableName,
      arns: [resource.tableArn],
      key: resource.encryptionKey,
    };
  }
  if ('queueArn' in resource) {
    return {
      type: 'queue',
      location: resource.queueUrl,
      arns: [resource.queueArn],
      key: resource.encryptionMasterKey,
    };
  }
  if (!('bucketArn' in resource)) return undefined;
  const arns = [resource.bucketArn, resource.arnForObjects('*')];
  return { type: 'bucket', location: resource.bucketName, arns, key: resource.encryptionKey };
}

function bind(
  { props: { resources = {} } }: Foundation,
  id: string,
  { type, resource: name }: ResourceNeed,
): Binding {
  const resource: unknown = Object.hasOwn(resources, name) ? resources[name] : undefined;
  const binding = resource instanceof Object ? bindingOf(resource as BoundResource) : undefined;
  if (binding?.type === type) return binding;
  const found =
    resource === undefined ? 'nothing is bound to that name' : `that name is not bound to a ${type}`;
  throw new TopologyError(
    `"${id}" needs the ${type} "${name}", but ${found}. Give the Topology construct resources: { ${JSON.stringify(name)}: ${type} }.`,
  );
}

function grantS3Url(role: IRole, { tokens }: Foundation, url: string): void {
  const [bucket = '', ...folders] = url.slice('s3://'.length).split('/');
  const key = folders.join('/');
  const prefix = literalStart(key);
  const single = prefix === key && !/(^|\/)$/.test(key);
  const bucketArn = `arn:${Stack.of(role).partition}:s3:::${tokens.restore(bucket)}`;
  allow(role, ['s3:GetObject'], [`${bucketArn}/${tokens.restore(prefix)}${single ? '' : '*'}`]);
  allow(role, ['s3:ListBucket'], [bucketArn], { StringLike: { 's3:prefix': `${tokens.restore(prefix)}*` } });
}

/** What `Resources.locate` answers for each name. Throws for a name that is not bound. */
export function locationsOf(foundation: Foundation, { id, needs }: ComponentPlan): Record<string, string> {
  const named = needs.filter((need) => need.type !== 'files');
  return Object.fromEntries(named.map((need) => [need.resource, bind(foundation, id, need).location]));
}

export function grantNeeds(role: IRole, foundation: Foundation, { id, needs }: ComponentPlan): void {
  for (const need of needs) {
    if (need.type !== 'files') {
      const { arns, key } = bind(foundation, id, need);
      allow(role, ACTIONS[need.type][need.access], arns);
      key?.grant(role, 'kms:Decrypt', ...(need.access === 'write' ? ['kms:GenerateDataKey'] : []));
    } else if (need.path.startsWith('s3://')) {
      grantS3Url(role, foundation, need.path);
    }
  }
}
