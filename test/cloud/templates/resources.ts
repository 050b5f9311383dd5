// What a user would bind to each `resource(name)` of a plan.
import { Duration, Validations } from 'aws-cdk-lib';
import { StreamViewType, Table } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { Stream } from 'aws-cdk-lib/aws-kinesis';
import { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Queue } from 'aws-cdk-lib/aws-sqs';

const queue = (stack, id, { fifo }) =>
  new Queue(stack, id, {
    enforceSSL: true,
    fifo: fifo || undefined,
    visibilityTimeout: Duration.minutes(15),
  });
const bucket = (stack, id) => new Bucket(stack, id, { enforceSSL: true });
function existingFunction(stack, id) {
  const arn = `arn:<AWS::Partition>:lambda:<AWS::Region>:<AWS::AccountId>:function:${id}`;
  Validations.of(stack).acknowledge({
    id: `AwsSolutions-IAM5[Resource::${arn}:*]`,
    reason: "The CDK's usual grant covers the function's versions and aliases.",
  });
  return LambdaFunction.fromFunctionName(stack, id, id);
}
const table = (stack, id) =>
  new Table(stack, id, {
    partitionKey: { name: 'id', type: 'S' },
    stream: StreamViewType.NEW_AND_OLD_IMAGES,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
  });

/** By the type of a need or a trigger. */
const MAKERS = {
  ...{ queue, bucket, table },
  ...{ sqs: queue, s3: bucket, 'dynamodb-stream': table },
  kinesis: (stack, id) => new Stream(stack, id),
  function: existingFunction,
  secret: (stack, id) => Secret.fromSecretNameV2(stack, id, id),
  eventbridge: (stack, id) => new EventBus(stack, id),
};
/** A dead-letter queue, access logs and a key of one's own. */
const OWNERS_CHOICES = ['SQS3', 'S1', 'KDS3'];

export function resourcesFor(stack, { components }) {
  const resources = {};
  for (const use of components.flatMap(({ trigger, needs }) => [trigger, ...needs])) {
    if (!use?.resource || resources[use.resource]) continue;
    if (!MAKERS[use.type]) throw new Error(`Add a resource of type ${use.type} to ${import.meta.filename}.`);
    const made = (resources[use.resource] = MAKERS[use.type](stack, use.resource, use));
    for (const rule of OWNERS_CHOICES) {
      const reason = "This stands for a resource of the user's, which the construct does not make.";
      Validations.of(made).acknowledge({ id: `AwsSolutions-${rule}`, reason });
    }
  }
  return resources;
}

export function acknowledgeNotificationsHandler(stack) {
  const handler = stack.node.children.find(({ node }) => node.id.startsWith('BucketNotificationsHandler'));
  if (!handler) return;
  Validations.of(handler).acknowledge({
    id: 'AwsSolutions-IAM4[Policy::arn:<AWS::Partition>:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole]',
    reason: "The CDK makes this function and its role, once for a stack, to set a bucket's notifications.",
  });
}
