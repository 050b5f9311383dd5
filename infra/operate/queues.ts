// A topology's queues, by their names without the prefix.
import { randomUUID } from 'node:crypto';
import type { BatchResultErrorEntry, Message } from '@aws-sdk/client-sqs';
import { once } from '../../shared/base/once.js';
import { MESSAGE_GROUP } from '../../functions/emit/transport.js';
import { chunk, mapLimited } from '../../functions/runtime/collections.js';
import type { OutgoingMessage, Queues } from '../../functions/runtime/ports.js';
import { TopologyError } from '../../shared/base/errors.js';
import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';
import { controlQueue, DEAD_LETTER_QUEUE } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { taskIndexesOf } from '../../shared/plan/task-indexes.js';
import { encodeControl, type Control } from '../../shared/wire/control.js';
import type { Aws } from './aws.js';

export const REQUESTS_AT_ONCE = 16;
const { batchMessages } = AWS_LIMITS.sqs;

/** SQS's estimates, in messages. One message can hold thousands of tuples. */
export interface Depth {
  readonly waiting: number;
  readonly inFlight: number;
  readonly delayed: number;
}

export function totalOf({ waiting, inFlight, delayed }: Depth): number {
  return waiting + inFlight + delayed;
}

export class OperatorQueues implements Queues {
  readonly #aws: Aws;
  readonly #urlPrefix: () => Promise<string>;

  constructor(aws: Aws, prefix: string) {
    this.#aws = aws;
    this.#urlPrefix = once(async () => {
      const { QueueUrl = '' } = await (
        await aws.sqs()
      ).getQueueUrl({ QueueName: prefix + DEAD_LETTER_QUEUE });
      return QueueUrl.slice(0, -DEAD_LETTER_QUEUE.length);
    });
  }

  /** Added up over the queues. */
  async depth(queues: readonly string[]): Promise<Depth> {
    const sqs = await this.#aws.sqs();
    const answers = await mapLimited(queues, REQUESTS_AT_ONCE, async (queue) =>
      sqs.getQueueAttributes({ QueueUrl: await this.#url(queue), AttributeNames: ['All'] }),
    );
    const sum = (kind: '' | 'NotVisible' | 'Delayed'): number =>
      answers.reduce(
        (n, { Attributes }) => n + Number(Attributes?.[`ApproximateNumberOfMessages${kind}`] ?? 0),
        0,
      );
    return { waiting: sum(''), inFlight: sum('NotVisible'), delayed: sum('Delayed') };
  }

  /** Rejects unless every message was accepted. */
  async send(queue: string, messages: readonly OutgoingMessage[]): Promise<number[]> {
    const Entries = messages.map(({ body, groupId, deduplicationId }, index) => ({
      Id: String(index),
      MessageBody: body,
      MessageGroupId: groupId,
      MessageDeduplicationId: deduplicationId,
    }));
    const sqs = await this.#aws.sqs();
    requireAll(await sqs.sendMessageBatch({ QueueUrl: await this.#url(queue), Entries }), queue, 'take');
    return [];
  }

  async sendToTasks(component: ComponentPlan, control: Control): Promise<void> {
    const message = { body: encodeControl(control), groupId: MESSAGE_GROUP, deduplicationId: randomUUID() };
    await mapLimited(taskIndexesOf(component), REQUESTS_AT_ONCE, (taskIndex) =>
      this.send(controlQueue(component, taskIndex), [message]),
    );
  }

  async receive(queue: string, hideSecs: number): Promise<Message[]> {
    const sqs = await this.#aws.sqs();
    const { Messages = [] } = await sqs.receiveMessage({
      QueueUrl: await this.#url(queue),
      MaxNumberOfMessages: batchMessages,
      VisibilityTimeout: hideSecs,
      // A short poll may find nothing in a queue that is not empty.
      WaitTimeSeconds: 1,
      MessageSystemAttributeNames: ['SentTimestamp'],
    });
    return Messages;
  }

  async release(queue: string, receipts: readonly string[]): Promise<void> {
    const sqs = await this.#aws.sqs();
    await mapLimited(chunk(receipts, batchMessages), REQUESTS_AT_ONCE, async (some) => {
      const Entries = entriesOf(some).map((entry) => ({ ...entry, VisibilityTimeout: 0 }));
      const { Failed } = await sqs.changeMessageVisibilityBatch({
        QueueUrl: await this.#url(queue),
        Entries,
      });
      // The sender's fault is a stale receipt: that message is visible again already.
      requireAll({ Failed: Failed?.filter(({ SenderFault }) => !SenderFault) }, queue, 'release');
    });
  }

  async delete(queue: string, receipts: readonly string[]): Promise<void> {
    const sqs = await this.#aws.sqs();
    for (const some of chunk(receipts, batchMessages)) {
      const request = { QueueUrl: await this.#url(queue), Entries: entriesOf(some) };
      requireAll(await sqs.deleteMessageBatch(request), queue, 'delete');
    }
  }

  async purge(queue: string): Promise<void> {
    await (await this.#aws.sqs()).purgeQueue({ QueueUrl: await this.#url(queue) });
  }

  async #url(queue: string): Promise<string> {
    return (await this.#urlPrefix()) + queue;
  }
}

function entriesOf(receipts: readonly string[]): { Id: string; ReceiptHandle: string }[] {
  return receipts.map((ReceiptHandle, index) => ({ Id: String(index), ReceiptHandle }));
}

function requireAll({ Failed }: { Failed?: BatchResultErrorEntry[] }, queue: string, verb: string): void {
  const [failed] = Failed ?? [];
  if (failed)
    throw new TopologyError(`Queue ${queue} did not ${verb} a message (${failed.Code}). Try again.`);
}
