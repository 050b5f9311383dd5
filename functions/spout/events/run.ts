import { leadsToEventTime } from '../../send/readers.js';
import { wasRefused } from '../../send/refused.js';
import { Pump } from '../pump.js';
import { markShards } from './progress.js';
import type { RecordReader } from './record-reader.js';

/** A longer wait for a retry would hold up the records behind this batch. */
const MAX_LINGER_MS = 400;
/** In what may be an outage, no more tuples than this leave the source and start to age. */
const FEW = 32;
const MARK_PERIOD_MS = 1000;

/** One invocation of an event-source spout: for an event's records, or for deferred retries alone. */
export class EventRun extends Pump {
  #reader: RecordReader | undefined;
  #markedAtMs = this.invocation.now();
  #markedRecords = 0;

  /** How many failed tuples may be deferred. Poison should be; a source's whole backlog should not. */
  get deferralLimit(): number {
    return this.dispatcher.backpressure.state.strikes > 0 ? FEW : Infinity;
  }

  pumpFrom(reader: RecordReader): Promise<void> {
    this.dispatcher.listener = this.#reader = reader;
    return this.pump().finally(() => reader.close());
  }

  protected async read(): Promise<void> {
    for (let size; this.#reader?.hasMore && (size = this.room) > 0;) {
      const batch = await this.#reader.read(size);
      if (batch) await this.dispatcher.send(batch.parcel, batch.sizeBytes);
    }
  }

  /** An event of a backlog may take minutes, and windows should fire meanwhile. */
  protected override async checkpoint(): Promise<void> {
    const { invocation } = this;
    if (
      !this.#reader ||
      !leadsToEventTime(invocation) ||
      invocation.now() < this.#markedAtMs + MARK_PERIOD_MS
    )
      return;
    const { settled } = this.#reader;
    await markShards(invocation, settled.slice(this.#markedRecords));
    this.#markedAtMs = invocation.now();
    this.#markedRecords = settled.length;
  }

  /** A batch that ended in this invocation needs no wait. An event has an end, so the pump cannot spin for ever. */
  protected override get pollDelayMs(): number {
    return this.dispatcher.awaitsRoots ? super.pollDelayMs : 0;
  }

  protected idleDelayMs(): number | undefined {
    const { dispatcher } = this;
    const nowMs = this.invocation.now();
    const reads = this.#reader?.hasMore === true && !dispatcher.clogged;
    const atMs = Math.min(reads ? dispatcher.backpressure.closedUntilMs : Infinity, dispatcher.nextRetryMs);
    // Handing records back at once would only make Lambda spin through the source.
    const patient = reads || (this.#reader !== undefined && dispatcher.waiting.some(wasRefused));
    if (patient) return Math.max(0, Math.min(atMs, this.lastSendMs) - nowMs);
    return atMs <= nowMs + MAX_LINGER_MS ? Math.max(0, atMs - nowMs) : undefined;
  }
}
