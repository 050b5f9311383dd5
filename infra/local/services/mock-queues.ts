import { RefusedError } from '../../../functions/runtime/ports.js';
import type { IncomingMessage, OutgoingMessage, Queues } from '../../../functions/runtime/ports.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { MessageStore, type StoredMessage } from './message-store.js';
import { billedUnits, type Meter } from './meter.js';
import { answer, requireRange, type MockOptions } from './request.js';
import { checkMessage, isFifo, RecentIds } from './send-rules.js';

const LIMITS = AWS_LIMITS.sqs;

export interface QueueOptions {
  /** A name that ends in `.fifo` makes a FIFO queue. */
  readonly name: string;
  readonly visibilityMs: number;
  readonly redrive?: { readonly queue: string; readonly maxReceiveCount: number };
  readonly contentDeduplication?: boolean;
  /** Its messages do not outlast the run. */
  readonly transient?: boolean;
}

interface Queue extends QueueOptions {
  readonly store: MessageStore;
  readonly recentIds: RecentIds;
}

export interface QueueWatcher {
  /** Returns how much longer than asked a new message stays out of sight. */
  arriving?(id: string, body: string): number;
  /** A message has left its queue for good. One that is redriven has arrived in the next by then. */
  removed?(body: string): void;
  /** The queue may have something to receive sooner than before. */
  changed?(queue: string): void;
}

interface QueuesOptions extends MockOptions {
  readonly watcher?: QueueWatcher;
  /** Message ids count up from here. */
  readonly firstSerial?: number;
}

/** What outlasts a run. */
export type KeptMessage = Pick<StoredMessage, 'body' | 'groupId' | 'receiveCount' | 'visibleAtMs'>;

function receiptOf(message: StoredMessage): string {
  return `${message.id}/${message.receiveCount}`;
}

/** SQS in memory. */
export class MockQueues implements Queues {
  readonly #queues = new Map<string, Queue>();
  readonly #now: () => number;
  readonly #meter: Meter;
  readonly #watcher: QueueWatcher;
  #lastSerial: number;

  constructor({ now, meter, watcher = {}, firstSerial = 0 }: QueuesOptions) {
    this.#now = now;
    this.#meter = meter;
    this.#watcher = watcher;
    this.#lastSerial = firstSerial;
  }

  createQueue(options: QueueOptions): void {
    const { name, visibilityMs, redrive } = options;
    if (!/^[\w-]+(\.fifo)?$/.test(name) || name.length > LIMITS.nameLength) {
      throw new RefusedError(`"${name}" is not a queue name: up to ${LIMITS.nameLength} of A-Z a-z 0-9 _ -.`);
    }
    requireRange('A visibility timeout in milliseconds', visibilityMs, 0, LIMITS.visibilitySecs * 1000);
    if (redrive && isFifo(redrive.queue) !== isFifo(name)) {
      throw new RefusedError(`Queue "${name}" and its dead-letter queue must both be FIFO, or neither.`);
    }
    this.#queues.set(name, { ...options, store: new MessageStore(), recentIds: new RecentIds() });
  }

  deleteQueue(name: string): void {
    this.#queues.delete(name);
  }

  send(name: string, messages: readonly OutgoingMessage[]): Promise<number[]> {
    return answer(() => {
      const queue = this.#queue(name);
      requireRange('The number of messages in one send', messages.length, 1, LIMITS.batchMessages);
      const bytes = messages.reduce((sum, message) => sum + Buffer.byteLength(message.body), 0);
      requireRange('The size in bytes of one send', bytes, 0, LIMITS.messageBytes);
      const ids = messages.map((message) => checkMessage(queue, message));
      this.#charge(name, bytes);
      messages.forEach((message, index) => {
        const id = ids[index];
        if (id === undefined || queue.recentIds.admit(id, this.#now())) this.#enqueue(queue, message);
      });
      return [];
    });
  }

  receive(name: string, max: number, maxBytes = Infinity): IncomingMessage[] {
    const queue = this.#queue(name);
    requireRange('The number of messages in one receive', max, 1, LIMITS.batchMessages);
    const nowMs = this.#now();
    const received: IncomingMessage[] = [];
    let bytes = 0;
    for (const message of this.#deliverable(queue, nowMs)) {
      if (received.length > 0 && bytes + message.bytes > maxBytes) break;
      bytes += message.bytes;
      message.receiveCount++;
      // Even with no visibility timeout, one receive does not return a message twice.
      queue.store.hideUntil(message, nowMs + Math.max(queue.visibilityMs, 1));
      const { id, body, receiveCount, sentAtMs } = message;
      if (received.push({ id, receipt: receiptOf(message), body, receiveCount, sentAtMs }) === max) break;
    }
    this.#charge(name, bytes);
    return received;
  }

  release(name: string, receipts: readonly string[]): Promise<void> {
    return answer(() =>
      this.#forReceipts(name, receipts, (store, message) => store.hideUntil(message, this.#now())),
    );
  }

  delete(name: string, receipts: readonly string[]): void {
    this.#forReceipts(name, receipts, (store, message) => this.#dequeue(store, message));
  }

  /** Deletes a message that has only been looked at. */
  remove(name: string, id: string): void {
    const { store } = this.#queue(name);
    const message = store.get(id);
    if (message) this.#dequeue(store, message);
  }

  /** Queues a message a second time under a new id, as a send repeated too late would. */
  copy(name: string, id: string): void {
    const queue = this.#queue(name);
    const message = queue.store.get(id);
    if (message) this.#enqueue(queue, message);
  }

  /** Undefined for an empty queue. Like the two looks below, it is unbilled and receives nothing. */
  nextVisibleAtMs(name: string): number | undefined {
    return this.#queue(name).store.nextVisibleAtMs();
  }

  depth(name: string): number {
    return this.#queue(name).store.size;
  }

  /** Oldest first, those in flight included. */
  peek(name: string): Iterable<{ readonly id: string; readonly body: string }> {
    return this.#queue(name).store.values();
  }

  /** When the oldest message that is waiting or in flight was sent. Infinite if there is none. */
  oldestAtMs(name: string): number {
    const [oldest] = this.#queue(name).store.values();
    return oldest?.sentAtMs ?? Infinity;
  }

  has(name: string): boolean {
    return this.#queues.has(name);
  }

  /** A look at every message that outlasts the run, with its queue's name. */
  *entries(): Generator<[string, KeptMessage]> {
    for (const [name, { store, transient }] of this.#queues)
      if (!transient) for (const message of store.values()) yield [name, message];
  }

  /** Queues a message of an earlier run. Whoever had received it is gone, so it need not stay hidden. */
  restore(name: string, { body, groupId, receiveCount, visibleAtMs }: KeptMessage): void {
    const delaySecs = receiveCount > 0 ? 0 : Math.max(0, Math.ceil((visibleAtMs - this.#now()) / 1000));
    this.#enqueue(this.#queue(name), { body, groupId, delaySecs }, receiveCount);
  }

  #queue(name: string): Queue {
    const queue = this.#queues.get(name);
    if (!queue) throw new RefusedError(`The queue "${name}" does not exist.`);
    return queue;
  }

  #enqueue(
    { name, store }: Queue,
    { body, groupId, delaySecs = 0 }: OutgoingMessage,
    receiveCount = 0,
  ): void {
    const id = `m${++this.#lastSerial}`;
    const sentAtMs = this.#now();
    store.add({
      id,
      body,
      bytes: Buffer.byteLength(body),
      groupId: isFifo(name) ? groupId! : id,
      sentAtMs,
      receiveCount,
      visibleAtMs: sentAtMs + delaySecs * 1000 + (this.#watcher.arriving?.(id, body) ?? 0),
    });
    this.#watcher.changed?.(name);
  }

  #dequeue(store: MessageStore, message: StoredMessage): void {
    store.remove(message);
    this.#watcher.removed?.(message.body);
  }

  /** The caller hides each message before it asks for the next. */
  *#deliverable({ store, redrive }: Queue, nowMs: number): Generator<StoredMessage> {
    for (let front; (front = store.visible(nowMs)).length > 0;) {
      for (const message of front) {
        if (nowMs - message.sentAtMs >= LIMITS.retentionSecs * 1000) {
          this.#dequeue(store, message);
        } else if (redrive && message.receiveCount >= redrive.maxReceiveCount) {
          this.#enqueue(this.#queue(redrive.queue), message);
          this.#dequeue(store, message);
        } else {
          yield message;
        }
      }
    }
  }

  /** Only a message's latest receipt counts. */
  #forReceipts(
    name: string,
    receipts: readonly string[],
    change: (store: MessageStore, message: StoredMessage) => void,
  ): void {
    const { store } = this.#queue(name);
    requireRange('The number of receipts in one request', receipts.length, 1, LIMITS.batchMessages);
    this.#charge(name, 0);
    for (const receipt of receipts) {
      const message = store.get(receipt.slice(0, receipt.indexOf('/')));
      if (message && receiptOf(message) === receipt) change(store, message);
    }
    this.#watcher.changed?.(name);
  }

  #charge(name: string, bytes: number): void {
    const item = isFifo(name) ? 'sqsFifoRequest' : 'sqsStandardRequest';
    this.#meter.charge(item, billedUnits(bytes, LIMITS.billedChunkBytes));
  }
}
