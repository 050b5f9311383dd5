// The function behind a custom resource. CloudFormation tells it the old layout and the new, and changes
// nothing else in the topology until it has answered.
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import type { CloudFormationCustomResourceEvent, CloudFormationCustomResourceUpdateEvent } from 'aws-lambda';
import { awsTable } from './services.js';
import { objectionsTo, type Layout } from './upgrade-check.js';

/** A whole answer may have 4,096 bytes. */
const MAX_REASON_BYTES = 1500;
const ANSWER_ATTEMPTS = 3;
const ANSWER_TIMEOUT_MS = 10_000;

export interface GuardProperties {
  readonly StateTable: string;
  /** A `Layout` as JSON, because CloudFormation would turn its numbers and flags into text. */
  readonly Layout: string;
}

type Update = CloudFormationCustomResourceUpdateEvent<GuardProperties>;

function objectionsIn({ OldResourceProperties: before, ResourceProperties: now }: Update): Promise<string[]> {
  const parse = ({ Layout }: GuardProperties): Layout => JSON.parse(Layout) as Layout;
  return objectionsTo(awsTable(now.StateTable), parse(before), parse(now));
}

async function isRollingBack({ StackId }: Update): Promise<boolean> {
  const { Stacks } = await new CloudFormationClient().send(new DescribeStacksCommand({ StackName: StackId }));
  return Stacks?.[0]?.StackStatus?.includes('ROLLBACK') ?? false;
}

function uncheckable(error: unknown): string {
  return `The change could not be checked against the stored state. ${String(error)}`;
}

async function refusalOf(update: Update): Promise<string | undefined> {
  const objections = await objectionsIn(update).catch((error: unknown) => [uncheckable(error)]);
  // A rollback is an update with the two layouts swapped. Refusing it would leave the stack stuck.
  return objections.length === 0 || (await isRollingBack(update)) ? undefined : objections.join(' ');
}

/** The URL is a credential, so no error quotes it. */
async function answer(url: string, body: string): Promise<void> {
  for (let attempt = 0; attempt < ANSWER_ATTEMPTS; attempt++) {
    // As bytes: for text, `fetch` adds a content type that the URL was not signed with.
    const request = {
      method: 'PUT',
      body: Buffer.from(body),
      signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
    };
    if ((await fetch(url, request).catch(() => undefined))?.ok) return;
  }
  throw new Error(`CloudFormation did not take the answer ${body}`);
}

export async function handler(event: CloudFormationCustomResourceEvent<GuardProperties>): Promise<void> {
  const refusal = event.RequestType === 'Update' ? await refusalOf(event).catch(uncheckable) : undefined;
  const { StackId, RequestId, LogicalResourceId } = event;
  const response = {
    Status: refusal === undefined ? 'SUCCESS' : 'FAILED',
    Reason: refusal && Buffer.from(refusal).toString('utf8', 0, MAX_REASON_BYTES),
    PhysicalResourceId: LogicalResourceId,
    ...{ StackId, RequestId, LogicalResourceId },
  };
  await answer(event.ResponseURL, JSON.stringify(response));
}
