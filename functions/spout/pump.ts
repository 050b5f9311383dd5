// The loop of every spout's invocation: send while there is room, watch the roots, and retry. It stops sending
// a message timeout before its end, so every batch is settled on the instance that sent it, and
// timeouts need no sweeper.
import type { BackpressureState } from '../log/notes.js';
import type { Invocation } from '../runtime/invocation.js';
import { Backpressure, MAX_BATCH_TUPLES } from '../send/backpressure.js';
import { Dispatcher } from '../send/dispatcher.js';
import type { SpoutTask } from './task.js';

const FIRST_WINDOW = 32;
/** Kept for committing or deferring, after the last batch's deadline. */
const CLOSING_MS = 5000;
/** Even an invocation shorter than the message timeout sends for this share of its time. */
const LEAST_SENDING_SHARE = 1 / 32;

/** A scheduled spout checkpoints to its log as it goes. An event source checkpoints by its answer to Lambda. */
export abstract class Pump {
  readonly dispatcher: Dispatcher;
  protected readonly lastSendMs: number;
  protected readonly endMs: number;

  constructor(
    protected readonly invocation: Invocation,
    protected readonly task: SpoutTask,
    stored: BackpressureState | undefined,
  ) {
    const nowMs = invocation.now();
    const endMs = (this.endMs = invocation.deadlineMs - CLOSING_MS);
    const { messageTimeoutMs } = invocation.plan.settings;
    this.lastSendMs = Math.max(endMs - messageTimeoutMs, nowMs + (endMs - nowMs) * LEAST_SENDING_SHARE);
    const backpressure = new Backpressure(invocation, stored, FIRST_WINDOW, task.buffer.limit.tuples);
    this.dispatcher = new Dispatcher(invocation, task, backpressure, endMs);
  }

  /** Sends fresh batches, until there is no room or no more to read. */
  protected abstract read(): Promise<void>;
  /** With no batch pending: how long to wait for a retry or for more to read. Undefined if it is not worth it. */
  protected abstract idleDelayMs(): number | undefined;
  /** Before the loop ends. True if that may have emitted something, so that it goes round once more. */
  protected stopReading?(): Promise<boolean>;
  /** After each round. */
  protected checkpoint?(): Promise<void>;

  /** Afterwards no batch is pending. */
  async pump(): Promise<void> {
    const { dispatcher } = this;
    for (;;) {
      if (this.maySend) await dispatcher.sendDueRetries();
      await this.read();
      const delayMs = !dispatcher.idle ? this.pollDelayMs : this.maySend ? this.idleDelayMs() : undefined;
      if (delayMs !== undefined) await this.invocation.ports.clock.sleep(delayMs);
      else if (!(await this.stopReading?.())) return;
      if (!dispatcher.idle) await dispatcher.review();
      await this.checkpoint?.();
    }
  }

  protected get pollDelayMs(): number {
    return this.dispatcher.pollDelayMs;
  }

  protected get maySend(): boolean {
    return this.invocation.now() < this.lastSendMs;
  }

  /** How many fresh tuples to send as one batch now. */
  protected get room(): number {
    if (!this.maySend) return 0;
    return this.invocation.plan.settings.acking ? this.dispatcher.nextBatchSize() : MAX_BATCH_TUPLES;
  }
}
