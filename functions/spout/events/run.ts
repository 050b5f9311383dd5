// The sending and watching that one invocation of an event-source spout does. It stops sending a
// message timeout before its end, so when it is over, nothing is in flight.
import type { BackpressureState } from '../../log/notes.js';
import type { Invocation } from '../../runtime/invocation.js';
import { MAX_BATCH_TUPLES } from '../../send/backpressure.js';
import { Dispatcher } from '../../send/dispatcher.js';
import { wasRefused } from '../../send/refused.js';
import type { SpoutTask } from '../task.js';
import { timetableOf } from '../timetable.js';
import type { RecordReader } from './record-reader.js';

/** A longer wait for a retry would hold up the records behind this batch. */
const MAX_LINGER_MS = 400;
/** In what may be an outage, no more tuples than this leave the source and start to age. */
const FEW = 32;

export class EventRun {
  readonly dispatcher: Dispatcher;
  readonly #invocation: Invocation;
  readonly #lastSendMs: number;

  constructor(invocation: Invocation, task: SpoutTask, backpressure: BackpressureState | undefined) {
    const { lastSendMs, endMs } = timetableOf(invocation);
    this.#invocation = invocation;
    this.#lastSendMs = lastSendMs;
    this.dispatcher = new Dispatcher(invocation, task, backpressure, endMs);
  }

  /** How many failed tuples may be deferred. Poison should be; a source's whole backlog should not. */
  get deferralLimit(): number {
    return this.dispatcher.backpressure.state.strikes > 0 ? FEW : Infinity;
  }

  async work(reader?: RecordReader): Promise<void> {
    const { dispatcher } = this;
    dispatcher.listener = reader;
    for (;;) {
      if (this.#maySend) await dispatcher.sendDueRetries();
      while (reader?.hasMore && this.#maySend) {
        const size = this.#invocation.plan.settings.acking ? dispatcher.nextBatchSize() : MAX_BATCH_TUPLES;
        if (size === 0) break;
        const batch = await reader.read(size);
        if (batch) await dispatcher.send(batch.parcel, batch.sizeBytes);
      }
      const delayMs = this.#nextDelayMs(reader);
      if (delayMs === undefined) return;
      await this.#invocation.ports.clock.sleep(delayMs);
      if (!dispatcher.idle) await dispatcher.review();
    }
  }

  get #maySend(): boolean {
    return this.#invocation.now() < this.#lastSendMs;
  }

  /** Undefined when there is nothing more to wait for. */
  #nextDelayMs(reader: RecordReader | undefined): number | undefined {
    const { dispatcher } = this;
    if (!dispatcher.idle) return dispatcher.pollDelayMs;
    if (!this.#maySend) return undefined;
    const nowMs = this.#invocation.now();
    const reads = reader?.hasMore === true && !dispatcher.clogged;
    const atMs = Math.min(reads ? dispatcher.backpressure.closedUntilMs : Infinity, dispatcher.nextRetryMs);
    // Handing records back at once would only make Lambda spin through the source.
    const patient = reads || (reader !== undefined && dispatcher.waiting.some(wasRefused));
    if (patient) return Math.max(0, Math.min(atMs, this.#lastSendMs) - nowMs);
    return atMs <= nowMs + MAX_LINGER_MS ? Math.max(0, atMs - nowMs) : undefined;
  }
}
