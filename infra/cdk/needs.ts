// The grants for what a component's connectors read and write outside the topology.
import { Stack } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { literalStart } from '../../functions/connectors/sources/file/glob.js';
import type { Need } from '../../shared/plan/traits.js';
import { bound } from './bindings.js';
import { grantUsual } from './declared-resources.js';
import type { Foundation } from './foundation.js';
import { allow, CONSUME, SEND } from './grants.js';

type ResourceNeed = Extract<Need, { type: keyof typeof ACTIONS }>;

interface Binding {
  readonly arns: string[];
  readonly key: IKey | undefined;
}

const ACTIONS = {
  table: {
    read: ['dynamodb:GetItem', 'dynamodb:BatchGetItem', 'dynamodb:Query'],
    // A version that is text is read before it is replaced.
    write: ['dynamodb:PutItem', 'dynamodb:BatchWriteItem', 'dynamodb:DescribeTable', 'dynamodb:GetItem'],
  },
  queue: { read: CONSUME, write: SEND },
  bucket: { read: ['s3:GetObject', 's3:ListBucket'], write: ['s3:PutObject'] },
};

function bind(foundation: Foundation, { type, resource: name }: ResourceNeed): Binding {
  if (type === 'table') {
    const { tableArn, encryptionKey } = bound(foundation, type, name);
    return { arns: [tableArn], key: encryptionKey };
  }
  if (type === 'queue') {
    const { queueArn, encryptionMasterKey } = bound(foundation, type, name);
    return { arns: [queueArn], key: encryptionMasterKey };
  }
  const bucket = bound(foundation, type, name);
  const arns = [bucket.bucketArn, bucket.arnForObjects('*')];
  return { arns, key: bucket.encryptionKey };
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

export function grantNeeds(role: IRole, foundation: Foundation, needs: readonly Need[]): void {
  for (const need of needs) {
    if (need.type === 'files') {
      if (need.path.startsWith('s3://')) grantS3Url(role, foundation, need.path);
    } else if (need.type === 'secret' || need.type === 'function') {
      grantUsual(role, foundation, { type: need.type, name: need.resource, access: 'read' });
    } else {
      const { arns, key } = bind(foundation, need);
      allow(role, ACTIONS[need.type][need.access], arns);
      key?.grant(role, 'kms:Decrypt', ...(need.access === 'write' ? ['kms:GenerateDataKey'] : []));
    }
  }
}
