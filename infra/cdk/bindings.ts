// Finds what the app has bound to a name that a component uses.
import { Annotations } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { IStream } from 'aws-cdk-lib/aws-kinesis';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { sourceQueue } from '../../functions/connectors/sources/events/source-queue.js';
import { SOURCE_LOCATION } from '../../functions/spout/events/progress.js';
import { TopologyError } from '../../shared/base/errors.js';
import { didYouMean } from '../../shared/base/suggest.js';
import { declaredIn, neededIn } from '../../shared/plan/declared-resources.js';
import type { ComponentPlan, DeclaredResource, Plan } from '../../shared/plan/plan.js';
import type { Trigger } from '../../shared/plan/traits.js';
import type { Foundation } from './foundation.js';
import type { KafkaCluster, TopologyProps } from './props.js';

interface Kinds {
  queue: IQueue;
  stream: IStream;
  table: ITable;
  bucket: IBucket;
  bus: IEventBus;
  cluster: KafkaCluster;
  function: IFunction;
  secret: ISecret;
}

const TELLTALES: Record<keyof Kinds, string[]> = {
  queue: ['queueArn'],
  stream: ['streamArn'],
  table: ['tableArn'],
  bucket: ['bucketArn'],
  bus: ['eventBusArn'],
  cluster: ['clusterArn', 'bootstrapServers'],
  function: ['functionArn'],
  secret: ['secretArn'],
};

const SOURCE_KINDS: Partial<Record<Trigger['type'], keyof Kinds>> = {
  sqs: 'queue',
  kinesis: 'stream',
  'dynamodb-stream': 'table',
  kafka: 'cluster',
  s3: 'bucket',
  eventbridge: 'bus',
};

interface Use {
  readonly id: string;
  readonly kind: keyof Kinds;
  readonly name: string;
}

function usesOf({ id, trigger, needs, resources = [], host }: ComponentPlan): Use[] {
  const source = trigger && 'resource' in trigger ? trigger.resource : undefined;
  // A host has the needs of the bolts that are fused into it.
  const named = host === undefined ? needs.filter((need) => need.type !== 'files') : [];
  return [
    ...(source === undefined ? [] : [{ id, kind: SOURCE_KINDS[trigger!.type]!, name: source }]),
    ...named.map(({ type, resource }) => ({ id, kind: type, name: resource })),
    ...resources.map(({ type, name }) => ({ id, kind: type, name })),
  ];
}

/** Throws one error for all the names that are not bound as they are used, and warns of those that nothing uses. */
export function checkBindings(scope: Construct, plan: Plan, { resources = {} }: TopologyProps): void {
  const uses = plan.components.flatMap(usesOf);
  const names = uses.map(({ name }) => name);
  const spare = Object.keys(resources).filter((name) => !names.includes(name));
  const problems = uses.flatMap(({ id, kind, name }) => {
    const resource: unknown = Object.hasOwn(resources, name) ? resources[name] : undefined;
    if (resource instanceof Object && TELLTALES[kind].some((property) => property in resource)) return [];
    const found =
      resource === undefined ? 'nothing is bound to that name' : `that name is not bound to a ${kind}`;
    return (
      `"${id}" needs the ${kind} "${name}", but ${found}. ` +
      `Give the Topology construct resources: { ${JSON.stringify(name)}: ${kind} }.${didYouMean(name, spare)}`
    );
  });
  if (problems.length > 0) throw new TopologyError([...new Set(problems)].join('\n'));
  for (const name of spare) {
    Annotations.of(scope).addWarningV2(
      'stormless:unused-resource',
      `No component uses the resource "${name}", so nothing is granted access to it. ` +
        `For a component's own code to use it, name it in declareResources.${didYouMean(name, names)}`,
    );
  }
}

/** The resource behind a name. `checkBindings` has made sure of its kind, which here only gives the type. */
export function bound<K extends keyof Kinds>({ props }: Foundation, _kind: K, name: string): Kinds[K] {
  return props.resources![name] as Kinds[K];
}

function locate(foundation: Foundation, type: DeclaredResource['type'], name: string): string {
  switch (type) {
    case 'table':
      return bound(foundation, type, name).tableName;
    case 'queue':
      return bound(foundation, type, name).queueUrl;
    case 'bucket':
      return bound(foundation, type, name).bucketName;
    case 'secret':
      return bound(foundation, type, name).secretArn;
    case 'function':
      return bound(foundation, type, name).functionArn;
  }
}

/** What `Resources.locate` answers for each name in a component's function. */
export function locationsOf(foundation: Foundation, component: ComponentPlan): Record<string, string> {
  const named = [
    ...neededIn(foundation.plan, component.id).flatMap((need) =>
      need.type === 'files' ? [] : { type: need.type, name: need.resource },
    ),
    ...declaredIn(foundation.plan, component.id),
  ];
  const locations = named.map(({ type, name }) => [name, locate(foundation, type, name)] as const);
  return { ...Object.fromEntries(locations), ...sourceLocationOf(foundation, component) };
}

/** Where a spout looks when it is asked how far behind its source it is. */
function sourceLocationOf(foundation: Foundation, { id, trigger }: ComponentPlan): Record<string, string> {
  switch (trigger?.type) {
    case 'sqs':
      return { [SOURCE_LOCATION]: bound(foundation, 'queue', trigger.resource).queueUrl };
    case 'kinesis':
      return { [SOURCE_LOCATION]: bound(foundation, 'stream', trigger.resource).streamArn };
    case 's3':
    case 'eventbridge':
      return { [SOURCE_LOCATION]: foundation.naming.queueUrl(sourceQueue(id)) };
    default:
      return {};
  }
}
