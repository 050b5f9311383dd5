import { createHash } from 'node:crypto';
import type { SQSEvent, SQSRecord } from 'aws-lambda';
import { lagOfQueue } from '../../../functions/connectors/sources/events/queue-lag.js';
import {
  sourceQueue,
  sourceVisibilitySecs,
} from '../../../functions/connectors/sources/events/source-queue.js';
import { chunk } from '../../../functions/runtime/collections.js';
import type { IncomingMessage } from '../../../functions/runtime/ports.js';
import type { Lag, LagQuestion } from '../../../functions/spout/events/lag.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import type { EventTrigger } from '../../../shared/plan/traits.js';
import type { Appointment } from '../time/scheduler.js';
import { ACCOUNT, arnOf, failuresIn, keyOf, pollLatencyMs, REGION } from './feed.js';
import type { Feed, FeedOptions, FeedTarget } from './feed.js';

type QueueTrigger = Extract<EventTrigger, { type: 'sqs' | 's3' | 'eventbridge' }>;
/** Undefined if the source would send no message for this record. */
export type ToBody = (record: unknown, options: FeedOptions) => string | undefined;

const { sqs, lambda } = AWS_LIMITS;
/** What an event adds to each message's body. */
const RECORD_OVERHEAD_BYTES = 500;

/** What one poller has received and not yet handed over. */
class Gathering {
  messages: IncomingMessage[] = [];
  sizeBytes = 0;
  windowEndMs = Infinity;
  /** When it is handed over, unless it fills first. */
  dueMs = Infinity;

  take(): IncomingMessage[] {
    const { messages } = this;
    Object.assign(this, new Gathering());
    return messages;
  }
}

/** A queue and its mapping: gathers batches, runs a few at once, and deletes what they finished. */
export class QueueFeed implements Feed {
  readonly #target: FeedTarget;
  readonly #trigger: QueueTrigger;
  readonly #toBody: ToBody;
  readonly #fifo: boolean;
  readonly #queue: string;
  /** By message id, until the message is deleted. */
  readonly #firstReceivedAtMs = new Map<string, number>();
  #freeSlots: number;
  /** The pollers take turns: the first here receives next. */
  readonly #gatherings: Gathering[];
  #next: Appointment | undefined;
  #sent = 0;

  constructor(target: FeedTarget, trigger: QueueTrigger, toBody: ToBody) {
    const { cloud, spout } = target;
    this.#target = target;
    this.#trigger = trigger;
    this.#toBody = toBody;
    this.#fifo = trigger.type === 'sqs' && trigger.fifo === true;
    this.#queue = sourceQueue(spout.id) + (this.#fifo ? '.fifo' : '');
    this.#freeSlots = spout.settings.concurrency;
    this.#gatherings = Array.from({ length: cloud.assumptions.pollers }, () => new Gathering());
    const visibilityMs = sourceVisibilitySecs(spout, trigger.batchWindowSecs) * 1000;
    // A later run would give a half-finished record a new id, and count it twice.
    cloud.queues.createQueue({ name: this.#queue, visibilityMs, transient: true });
    cloud.queueListeners.set(this.#queue, () => this.#planPoll());
  }

  get backlog(): number {
    return this.#target.cloud.queues.depth(this.#queue);
  }

  get oldestAtMs(): number {
    return this.#target.cloud.queues.oldestAtMs(this.#queue);
  }

  async put(record: unknown, options: FeedOptions): Promise<void> {
    const { queues, meter } = this.#target.cloud;
    const body = this.#toBody(record, options);
    if (body === undefined) return;
    const groupId = keyOf(record, options) ?? 'default';
    // A received message does not say its group, so that goes in front of the body.
    const message = this.#fifo
      ? { body: `${groupId} ${body}`, groupId, deduplicationId: `${this.#sent++}` }
      : { body };
    const send = (): Promise<unknown> => queues.send(this.#queue, [message]);
    // The user's own queue is filled on its producer's bill.
    await (this.#trigger.type === 'sqs' ? meter.unbilled(send) : this.#billed(send));
  }

  checkLag({ nowMs }: LagQuestion): Lag {
    const { queues, scheduler } = this.#target.cloud;
    const waiting = Number((queues.nextVisibleAtMs(this.#queue) ?? Infinity) <= scheduler.now());
    return lagOfQueue({ waiting, inFlight: this.backlog, staleMs: 0 }, nowMs, this.#trigger.batchWindowSecs);
  }

  billEmptyReceives(): void {
    this.#target.cloud.billEmptyReceives(this.#target.spout.id, this.#queue);
  }

  #planPoll(): void {
    const { cloud } = this.#target;
    const { scheduler, queues } = cloud;
    const dueTimes = this.#gatherings.map(({ dueMs }) => dueMs);
    const atMs = Math.min(...dueTimes, queues.nextVisibleAtMs(this.#queue) ?? Infinity);
    if (this.#freeSlots === 0 || atMs === Infinity) return;
    const dueMs = Math.max(atMs, scheduler.now()) + pollLatencyMs(cloud);
    if (this.#next && this.#next.atMs <= dueMs) return;
    scheduler.cancel(this.#next);
    this.#next = scheduler.at(dueMs, () => this.#poll());
  }

  #poll(): void {
    const nowMs = this.#target.cloud.scheduler.now();
    this.#next = undefined;
    this.#gather(this.#gatherings[0]!, nowMs);
    this.#gatherings.push(this.#gatherings.shift()!);
    for (const gathering of this.#gatherings)
      if (gathering.dueMs <= nowMs && this.#freeSlots > 0) void this.#deliver(gathering.take());
    this.#planPoll();
  }

  #gather(gathering: Gathering, nowMs: number): void {
    const { queues, assumptions } = this.#target.cloud;
    const { batchSize, batchWindowSecs } = this.#trigger;
    for (;;) {
      const room = batchSize - gathering.messages.length;
      const roomBytes = lambda.payloadBytes - gathering.sizeBytes - sqs.messageBytes;
      if (room === 0 || roomBytes <= 0) return void (gathering.dueMs = nowMs);
      if ((queues.nextVisibleAtMs(this.#queue) ?? Infinity) > nowMs) return;
      for (const message of this.#billed(() =>
        queues.receive(this.#queue, Math.min(room, sqs.batchMessages), roomBytes),
      )) {
        gathering.messages.push(message);
        if (message.receiveCount === 1) this.#firstReceivedAtMs.set(message.id, nowMs);
        gathering.sizeBytes += Buffer.byteLength(message.body) + RECORD_OVERHEAD_BYTES;
        const endMs = (gathering.windowEndMs = Math.min(
          gathering.windowEndMs,
          nowMs + batchWindowSecs * 1000,
        ));
        gathering.dueMs = endMs <= nowMs ? nowMs : Math.max(endMs, nowMs + assumptions.longPollMs);
      }
    }
  }

  async #deliver(messages: readonly IncomingMessage[]): Promise<void> {
    const { queues, messageFaults, meter } = this.#target.cloud;
    this.#freeSlots--;
    const event: SQSEvent = { Records: messages.map((message) => this.#toRecord(message)) };
    const failed = failuresIn(
      await this.#target.invoke(event),
      messages.map(({ id }) => id),
    );
    const finished: string[] = [];
    for (const { id, receipt } of failed ? messages.filter((each) => !failed.has(each.id)) : []) {
      if (messageFaults.fateOf(id) === 'deleted') {
        finished.push(receipt);
        this.#firstReceivedAtMs.delete(id);
      } else void meter.unbilled(() => queues.release(this.#queue, [receipt]));
    }
    for (const receipts of chunk(finished, sqs.batchMessages))
      this.#billed(() => queues.delete(this.#queue, receipts));
    this.#freeSlots++;
    this.#planPoll();
  }

  #toRecord({ id, receipt, body, receiveCount, sentAtMs }: IncomingMessage): SQSRecord {
    const bodyStart = this.#fifo ? body.indexOf(' ') + 1 : 0;
    return {
      messageId: id,
      receiptHandle: receipt,
      body: body.slice(bodyStart),
      attributes: {
        ApproximateReceiveCount: String(receiveCount),
        SentTimestamp: String(sentAtMs),
        SenderId: ACCOUNT,
        ApproximateFirstReceiveTimestamp: String(this.#firstReceivedAtMs.get(id) ?? sentAtMs),
        ...(this.#fifo && { MessageGroupId: body.slice(0, bodyStart - 1) }),
      },
      messageAttributes: {},
      md5OfBody: createHash('md5').update(body.slice(bodyStart)).digest('hex'),
      eventSource: 'aws:sqs',
      eventSourceARN: arnOf('sqs', this.#queue),
      awsRegion: REGION,
    };
  }

  #billed<T>(work: () => T): T {
    return this.#target.cloud.meter.billTo(this.#target.spout.id, work);
  }
}
