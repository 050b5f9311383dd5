import { messageBytes } from '../../../functions/connectors/sinks/sqs/message-size.js';
import type {
  Caller,
  Mock,
  Outcomes,
  QueueMessage,
  QueueTarget,
} from '../../../functions/connectors/sinks/targets.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { billedUnits } from '../services/meter.js';
import { requireRange } from '../services/request.js';
import { checkMessage, RecentIds } from '../services/send-rules.js';
import { carry, storeSome, type ResourceCloud } from './link.js';

const LIMITS = AWS_LIMITS.sqs;

/** A user's queue in memory, which nobody receives from. */
export class UserQueue implements Mock<QueueTarget, { readonly fifo: boolean }> {
  readonly #cloud: ResourceCloud;
  readonly #messages: QueueMessage[] = [];
  readonly #recentIds = new RecentIds();

  constructor(cloud: ResourceCloud) {
    this.#cloud = cloud;
  }

  connect(caller: Caller, { fifo }: { readonly fifo: boolean }): QueueTarget {
    return { fifo, send: (messages) => carry(this.#cloud, caller, 'sqs', () => this.#send(messages, fifo)) };
  }

  messages(): QueueMessage[] {
    return this.#messages.map((message) => ({ ...message }));
  }

  #send(messages: readonly QueueMessage[], fifo: boolean): Outcomes {
    const { meter, scheduler } = this.#cloud;
    const bytes = messages.reduce((sum, message) => sum + messageBytes(message), 0);
    requireRange('The number of messages in one send', messages.length, 1, LIMITS.batchMessages);
    requireRange('The size in bytes of one send', bytes, 0, LIMITS.messageBytes);
    const queue = { name: fifo ? 'queue.fifo' : 'queue' };
    for (const message of messages)
      checkMessage(queue, { ...message, deduplicationId: fifo ? message.tupleId : undefined });
    meter.charge(fifo ? 'sqsFifoRequest' : 'sqsStandardRequest', billedUnits(bytes, LIMITS.billedChunkBytes));
    return storeSome(this.#cloud, messages, (message) => {
      if (!fifo || this.#recentIds.admit(message.tupleId, scheduler.now())) this.#messages.push(message);
    });
  }
}
