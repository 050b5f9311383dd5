import type { IncomingMessage, TaskRef } from '../../../functions/runtime/ports.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import type { Cloud } from '../cloud.js';
import { drawLatencyMs } from '../latency.js';
import { isFifo } from '../services/send-rules.js';
import type { Appointment } from '../time/scheduler.js';
import type { LocalFunction } from './local-function.js';

/** Lambda starts with this many batches at once from a standard queue. */
const STANDARD_CONCURRENCY = 5;

export interface Mapping {
  readonly queue: string;
  readonly target: LocalFunction;
  readonly task: TaskRef;
  /** Such a message is deleted and never delivered. */
  readonly isUnwanted?: (body: string) => boolean;
}

/** An event source mapping: feeds one queue to one function, with partial responses on. */
export class Poller {
  readonly #cloud: Cloud;
  readonly #mapping: Mapping;
  #freeSlots: number;
  #next: { readonly visibleAtMs: number; readonly appointment: Appointment } | undefined;
  #isSuspended = false;

  constructor(cloud: Cloud, mapping: Mapping) {
    this.#cloud = cloud;
    this.#mapping = mapping;
    this.#freeSlots = isFifo(mapping.queue) ? 1 : STANDARD_CONCURRENCY;
    cloud.queueListeners.set(mapping.queue, () => this.#planPoll());
  }

  get componentId(): string {
    return this.#mapping.task.component;
  }

  billEmptyReceives(): void {
    this.#cloud.billEmptyReceives(this.#mapping.target.spec.id, this.#mapping.queue);
  }

  stop(): void {
    this.#freeSlots = -Infinity;
    this.#cloud.scheduler.cancel(this.#next?.appointment);
  }

  /** Leaves the messages in the queue until the result is called. */
  suspend(): () => void {
    this.#isSuspended = true;
    this.#cloud.scheduler.cancel(this.#next?.appointment);
    this.#next = undefined;
    return () => {
      this.#isSuspended = false;
      this.#planPoll();
    };
  }

  #planPoll(): void {
    if (this.#freeSlots <= 0 || this.#isSuspended) return;
    const { scheduler, queues, dice } = this.#cloud;
    const visibleAtMs = Math.max(scheduler.now(), queues.nextVisibleAtMs(this.#mapping.queue) ?? Infinity);
    const plannedMs = this.#next?.visibleAtMs ?? Infinity;
    if (visibleAtMs === plannedMs || (plannedMs < visibleAtMs && visibleAtMs === scheduler.now())) return;
    scheduler.cancel(this.#next?.appointment);
    this.#next = undefined;
    if (visibleAtMs === Infinity) return;
    const latencyMs = scheduler.waitsOutLatency ? drawLatencyMs('poll', dice) : 0;
    this.#next = { visibleAtMs, appointment: scheduler.at(visibleAtMs + latencyMs, () => this.#poll()) };
  }

  #poll(): void {
    const { queue, isUnwanted } = this.#mapping;
    const { sqs, lambda } = AWS_LIMITS;
    this.#next = undefined;
    const batch = this.#billed(() =>
      this.#cloud.queues.receive(queue, sqs.batchMessages, lambda.payloadBytes),
    );
    const unwanted = batch.filter((message) => isUnwanted?.(message.body));
    const wanted = batch.filter((message) => !unwanted.includes(message));
    if (wanted.length > 0) void this.#deliver(wanted);
    this.#delete(unwanted);
    this.#planPoll();
  }

  async #deliver(messages: readonly IncomingMessage[]): Promise<void> {
    const { queue, target, task } = this.#mapping;
    this.#freeSlots--;
    const outcome = await target.invoke({
      task,
      sparing: this.#cloud.messageFaults.sparingAfter(messages, target.spec.onCycle),
      run: (handler, deadlineMs) => handler.handle({ queue, messages, deadlineMs }),
    });
    // To Lambda, an unknown id in the response means that the whole batch failed.
    if (outcome.kind === 'returned' && outcome.value.every((id) => messages.some((each) => each.id === id))) {
      this.#finish(messages.filter(({ id }) => !outcome.value.includes(id)));
    }
    this.#freeSlots++;
    this.#planPoll();
  }

  #finish(messages: readonly IncomingMessage[]): void {
    const { queues, messageFaults, meter } = this.#cloud;
    const { queue } = this.#mapping;
    const finished = [];
    for (const message of messages) {
      const fate = messageFaults.fateOf(message.id);
      if (fate === 'copied') messageFaults.sending('all', () => queues.copy(queue, message.id));
      if (fate === 'redelivered') void meter.unbilled(() => queues.release(queue, [message.receipt]));
      else finished.push(message);
    }
    this.#delete(finished);
  }

  #delete(messages: readonly IncomingMessage[]): void {
    const receipts = messages.map((message) => message.receipt);
    if (receipts.length > 0) this.#billed(() => this.#cloud.queues.delete(this.#mapping.queue, receipts));
  }

  #billed<T>(work: () => T): T {
    return this.#cloud.meter.billTo(this.#mapping.target.spec.id, work);
  }
}
