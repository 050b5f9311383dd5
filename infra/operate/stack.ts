// CloudFormation deletes whole stacks, so first find out what else a topology's stack holds.
import { TopologyError } from '../../shared/base/errors.js';
import { DEAD_LETTER_QUEUE } from '../../shared/plan/names.js';
import { describeStacks, listingsOf, openTopology, type Deployed, type Listing } from './find-topology.js';
import { waitOut } from './polling.js';

export interface Survey {
  /** The one asked about, and then the rest. */
  readonly topologies: readonly Deployed[];
  /** What belongs to none of them. */
  readonly others: readonly string[];
  /** Every topology's state table outlives the stack. */
  readonly keepsState: boolean;
}

interface Resource {
  readonly Type: string;
  readonly DeletionPolicy?: string;
  readonly Properties?: { readonly QueueName?: unknown };
  readonly Metadata?: { readonly 'aws:cdk:path'?: string };
}

/** What the CDK adds to a stack by itself. */
const CDK_HELPER = /\/(CDKMetadata|Custom::\w+Provider|BucketNotificationsHandler\w+)(\/|$)/;
const DEAD_LETTERS_PATH = /Queues\/DeadLetters\/Resource$/;
const STATE_PATH = 'Storage/State/Resource';
const LONGEST_DELETE_MS = 3_600_000;

/** Throws if the stack cannot be deleted at all. */
export async function surveyStack(topology: Deployed): Promise<Survey> {
  const { aws, id, region } = topology;
  // Only a stack that is asked for by name is sure to come with its protection.
  const [stack = topology.stack] = await describeStacks(aws, topology.stack.StackName);
  checkDeletable(stack);
  const neighbours = listingsOf(stack, region).filter((each) => each.id !== id);
  const topologies = [topology, ...(await Promise.all(neighbours.map((each) => openTopology(aws, each))))];
  const resources = await resourcesOf(topology);
  const scopes = topologies.flatMap((each) => scopeOf(each, resources) ?? []);
  if (scopes.length < topologies.length)
    return {
      topologies,
      others: ['whatever else it holds, which its template does not tell'],
      keepsState: false,
    };
  const others = resources
    .filter(({ path }) => !CDK_HELPER.test(path) && !scopes.some((scope) => path.startsWith(scope)))
    .map(({ path, Type }) => `${path.replace(/\/Resource$/, '')} (${Type})`);
  const keepsState = scopes.every((scope) =>
    resources.some(
      ({ path, DeletionPolicy }) => path === scope + STATE_PATH && DeletionPolicy?.startsWith('Retain'),
    ),
  );
  return { topologies, others, keepsState };
}

function checkDeletable({
  StackName,
  ParentId,
  EnableTerminationProtection,
  StackStatus,
}: Listing['stack']): void {
  const refuse = (why: string): never => {
    throw new TopologyError(`Stack ${StackName} ${why}. Nothing was changed.`);
  };
  if (ParentId)
    refuse('is nested in another. Drain the topology with --keep-stack, then take it out of your CDK app');
  if (EnableTerminationProtection)
    refuse('has termination protection. Switch that off, or only drain with --keep-stack');
  if (StackStatus?.endsWith('_IN_PROGRESS')) refuse(`is ${StackStatus}. Wait for that to end`);
}

/** Each with its construct path, or else its logical id. Empty if the template is not JSON. */
async function resourcesOf({ aws, stack }: Deployed): Promise<(Resource & { path: string })[]> {
  const { TemplateBody = '' } = await (
    await aws.cloudFormation()
  ).getTemplate({ StackName: stack.StackName });
  try {
    const { Resources } = JSON.parse(TemplateBody) as { Resources: Record<string, Resource> };
    return Object.entries(Resources).map(([id, each]) => ({
      ...each,
      path: each.Metadata?.['aws:cdk:path'] ?? id,
    }));
  } catch {
    return [];
  }
}

/** What the paths of the topology's own resources begin with. */
function scopeOf(
  { manifest }: Listing,
  resources: readonly (Resource & { path: string })[],
): string | undefined {
  const queue = resources.find(
    ({ Properties }) => Properties?.QueueName === manifest.prefix + DEAD_LETTER_QUEUE,
  );
  return queue && DEAD_LETTERS_PATH.test(queue.path) ? queue.path.replace(DEAD_LETTERS_PATH, '') : undefined;
}

/** Resolves when the stack is gone. */
export async function deleteStack({ aws, stack: { StackName } }: Deployed): Promise<void> {
  await (await aws.cloudFormation()).deleteStack({ StackName });
  await waitOut(Date.now() + LONGEST_DELETE_MS, async () =>
    (await describeStacks(aws, StackName)).find(({ StackStatus }) => StackStatus === 'DELETE_IN_PROGRESS'),
  );
  // A stack whose exports are in use goes back to its former status, with a reason.
  const [stack] = await describeStacks(aws, StackName);
  if (!stack) return;
  throw new TopologyError(
    `Stack ${StackName} was not deleted, and is ${stack.StackStatus}: ${stack.StackStatusReason ?? 'no reason was given'}. ` +
      `See: aws cloudformation describe-stack-events --stack-name ${StackName}`,
  );
}
