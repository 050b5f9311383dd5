import { createHash } from 'node:crypto';
import { trustedUntilMs, type Lag, type LagQuestion } from '../../../functions/spout/events/lag.js';
import { TopologyError } from '../../../shared/base/errors.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import type { EventTrigger } from '../../../shared/plan/traits.js';
import type { Appointment } from '../time/scheduler.js';
import { failuresIn, keyOf, pollLatencyMs, type Feed, type FeedOptions, type FeedTarget } from './feed.js';

export type StreamTrigger = Extract<EventTrigger, { startingPosition: string }>;

export interface Place {
  readonly shard: number;
  /** Counts up in each shard. */
  readonly offset: number;
  readonly key: string | undefined;
  readonly arrivedAtMs: number;
}

/** How one kind of stream looks to Lambda. */
export interface StreamShape {
  /** `id` names the record in a partial response. */
  record(
    record: unknown,
    place: Place,
    options: FeedOptions,
  ): { readonly id: string; readonly shaped: object };
  event(shaped: object[], shard: number): object;
  readonly partialResponses: boolean;
  /** For a stream whose spout can list its shards. */
  shardId?(shard: number): string;
}

interface Entry {
  readonly id: string;
  readonly shaped: object;
  readonly sizeBytes: number;
  readonly arrivedAtMs: number;
}

interface Shard {
  readonly index: number;
  /** Oldest first; those being delivered included. */
  readonly entries: Entry[];
  offset: number;
  busy: boolean;
  next?: Appointment;
}

const SHARDS = 4;
const RETRY_MS = 1000;
const MAX_EVENT_BYTES = AWS_LIMITS.lambda.payloadBytes;

/** Shards and their mapping: one batch at a time from each, repeated from the first record that failed. */
export class StreamFeed implements Feed {
  readonly #target: FeedTarget;
  readonly #trigger: StreamTrigger;
  readonly #shape: StreamShape;
  readonly #shards: readonly Shard[];

  constructor(target: FeedTarget, trigger: StreamTrigger, shape: StreamShape) {
    this.#target = target;
    this.#trigger = trigger;
    this.#shape = shape;
    const offset = target.cloud.firstSerial;
    this.#shards = Array.from(
      { length: Math.max(SHARDS, target.cloud.assumptions.shards ?? 1) },
      (_, index) => ({
        index,
        entries: [],
        offset,
        busy: false,
      }),
    );
  }

  get backlog(): number {
    return this.#shards.reduce((sum, { entries }) => sum + entries.length, 0);
  }

  get oldestAtMs(): number {
    return Math.min(...this.#shards.map(({ entries: [oldest] }) => oldest?.arrivedAtMs ?? Infinity));
  }

  put(record: unknown, options: FeedOptions): void {
    const key = keyOf(record, options);
    const shard =
      this.#shards[
        key === undefined ? this.#anyShard() : createHash('md5').update(key).digest()[0]! % SHARDS
      ]!;
    const arrivedAtMs = this.#target.cloud.scheduler.now();
    if (arrivedAtMs < (this.#trigger.startAtMs ?? -Infinity)) return;
    const { id, shaped } = this.#shape.record(
      record,
      { shard: shard.index, offset: shard.offset, key, arrivedAtMs },
      options,
    );
    const sizeBytes = Buffer.byteLength(JSON.stringify(shaped));
    if (sizeBytes > MAX_EVENT_BYTES)
      throw new TopologyError(
        `A record takes ${sizeBytes} bytes in its event, but Lambda's limit is ${MAX_EVENT_BYTES}.`,
      );
    shard.offset++;
    const waiting = shard.entries.push({ id, shaped, sizeBytes, arrivedAtMs });
    if (waiting === 1 || waiting === this.#trigger.batchSize) this.#plan(shard, 0);
  }

  checkLag(question: LagQuestion): Lag {
    const { nowMs } = question;
    const untils = this.#shards.map(({ entries: [oldest] }) => (oldest ? oldest.arrivedAtMs - 1 : nowMs));
    const shape = this.#shape;
    const shards = shape.shardId && new Map(untils.map((untilMs, index) => [shape.shardId!(index), untilMs]));
    // What the others say of single shards, they can say only by trusting Lambda.
    const deliveredUntilMs = this.#trigger.type === 'kafka' ? trustedUntilMs(question) : undefined;
    return { settledUntilMs: Math.min(...untils), deliveredUntilMs, shards };
  }

  #anyShard(): number {
    const { assumptions, dice } = this.#target.cloud;
    return (assumptions.shards ?? 1) > 1 ? dice.between(0, assumptions.shards! - 1) : 0;
  }

  #plan(shard: Shard, leastDelayMs: number): void {
    const { cloud } = this.#target;
    const { batchSize, batchWindowSecs } = this.#trigger;
    if (shard.busy || shard.entries.length === 0) return;
    const windowMs = shard.entries.length >= batchSize ? 0 : batchWindowSecs * 1000;
    const delayMs = Math.max(leastDelayMs, windowMs) + pollLatencyMs(cloud);
    cloud.scheduler.cancel(shard.next);
    shard.next = cloud.scheduler.at(cloud.scheduler.now() + delayMs, () => void this.#deliver(shard));
  }

  async #deliver(shard: Shard): Promise<void> {
    const { dice, faults } = this.#target.cloud;
    let bytes = 0;
    const batch = shard.entries
      .slice(0, this.#trigger.batchSize)
      .filter(({ sizeBytes }) => (bytes += sizeBytes) <= MAX_EVENT_BYTES);
    shard.busy = true;
    if (dice.chance(faults.duplicate)) await this.#attempt(shard, batch);
    const finished = await this.#attempt(shard, batch);
    shard.entries.splice(0, finished);
    shard.busy = false;
    this.#plan(shard, finished < batch.length ? RETRY_MS : 0);
  }

  /** How many records, from the first, need not come again. */
  async #attempt({ index }: Shard, batch: readonly Entry[]): Promise<number> {
    const outcome = await this.#target.invoke(
      this.#shape.event(
        batch.map(({ shaped }) => shaped),
        index,
      ),
    );
    if (!this.#shape.partialResponses) return outcome.kind === 'returned' ? batch.length : 0;
    const failed = failuresIn(
      outcome,
      batch.map(({ id }) => id),
    );
    if (!failed) return 0;
    return failed.size === 0 ? batch.length : batch.findIndex(({ id }) => failed.has(id));
  }
}
