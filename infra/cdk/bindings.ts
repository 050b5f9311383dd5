// Finds what the app has bound to a name that a component uses.
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { IStream } from 'aws-cdk-lib/aws-kinesis';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { sourceQueue } from '../../functions/connectors/sources/events/source-queue.js';
import { SOURCE_LOCATION } from '../../functions/spout/events/progress.js';
import { TopologyError } from '../../shared/base/errors.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import type { Foundation } from './foundation.js';
import type { KafkaCluster } from './props.js';

interface Kinds {
  queue: IQueue;
  stream: IStream;
  table: ITable;
  bucket: IBucket;
  bus: IEventBus;
  cluster: KafkaCluster;
}

const TELLTALES: Record<keyof Kinds, string[]> = {
  queue: ['queueArn'],
  stream: ['streamArn'],
  table: ['tableArn'],
  bucket: ['bucketArn'],
  bus: ['eventBusArn'],
  cluster: ['clusterArn', 'bootstrapServers'],
};

export function bound<K extends keyof Kinds>(
  { props: { resources = {} } }: Foundation,
  componentId: string,
  kind: K,
  name: string,
): Kinds[K] {
  const resource: unknown = Object.hasOwn(resources, name) ? resources[name] : undefined;
  if (resource instanceof Object && TELLTALES[kind].some((property) => property in resource))
    return resource as Kinds[K];
  const found =
    resource === undefined ? 'nothing is bound to that name' : `that name is not bound to a ${kind}`;
  throw new TopologyError(
    `"${componentId}" needs the ${kind} "${name}", but ${found}. Give the Topology construct resources: { ${JSON.stringify(name)}: ${kind} }.`,
  );
}

/** Where a spout looks when it is asked how far behind its source it is. */
export function sourceLocationOf(
  foundation: Foundation,
  { id, trigger }: ComponentPlan,
): Record<string, string> {
  switch (trigger?.type) {
    case 'sqs':
      return { [SOURCE_LOCATION]: bound(foundation, id, 'queue', trigger.resource).queueUrl };
    case 'kinesis':
      return { [SOURCE_LOCATION]: bound(foundation, id, 'stream', trigger.resource).streamArn };
    case 's3':
    case 'eventbridge':
      return { [SOURCE_LOCATION]: foundation.naming.queueUrl(sourceQueue(id)) };
    default:
      return {};
  }
}
