// How far an event-source spout has got. It runs many times at once and has no log, so each fact is an
// item of its own: one for the source, one for each shard, and a hold for each piece of unsettled work.
// These items are stored format.
import { createHash } from 'node:crypto';
import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';
import { componentKey } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { NewerFormatError } from '../../shared/wire/bytes.js';
import type { Item, Key, Ports, Table } from '../runtime/ports.js';
import { queryAll } from '../runtime/tables.js';

const VERSION = 1;
/** Shards close and never say so, so the mark of one that has long been silent is dropped. */
const SHARD_LIFETIME_SECS = 7 * 86_400;
/** In function timeouts: work that has not come back this long after it was due is taken for lost. */
const HOLD_TIMEOUTS = 6;

export function holdLifeMs({ settings }: ComponentPlan): number {
  return HOLD_TIMEOUTS * settings.timeoutMs;
}

export interface Hold {
  readonly origin: string;
  /** Its origin is settled no further than this. */
  readonly after: bigint;
  /** When its oldest record reached the source. */
  readonly bornAtMs: number;
  /** A crash can leave a hold that nobody will release, so each one lapses. */
  readonly untilMs: number;
  /** The timed bolts that need not wait for it. */
  readonly reached?: readonly string[];
  /** For a shard's batch: no record behind it can have reached the source earlier. */
  readonly nextFromMs?: number;
}

/** The latest batch of a shard. */
export interface LastHold extends Hold {
  /** Set once the hold has been lifted: a batch that comes by this time may have been waiting behind it. */
  readonly followedUntilMs?: number;
}

export interface SourceMarks {
  readonly caughtUpAtMs: number;
  /** When the spout last answered a poke. */
  readonly pokedAtMs: number;
  /** By shard: the position of the last record that the spout has answered for. */
  readonly shards: ReadonlyMap<string, bigint>;
  /** By shard: from when its silence is taken to mean that it has no more. */
  readonly quietFromMs: ReadonlyMap<string, number>;
  /** By shard, and under `OTHER_SHARDS` if all were listed: how far it is caught up. */
  readonly shardsCaughtUpAtMs: ReadonlyMap<string, number>;
}

/** Stands for the shards that a listing did not have, since they had gone or were yet to be made. */
export const OTHER_SHARDS = '';

/** Tuples that wait in the timer queue, or a batch that an invocation has been given. */
export type HoldKind = 'deferred' | 'delivered';

/** What a root from this shard has as its origin. An unordered source has no shard, and no origin. */
export function originOf(componentId: string, shard: string | undefined): string {
  return shard === undefined ? '' : `${componentKey(componentId)}/shard/${shard}`;
}

/** A sort key for a name. It is never 0. */
function sortKeyOf(name: string): number {
  return createHash('sha256').update(name).digest().readUIntBE(0, 6) + 1;
}

export class SourceProgress {
  readonly #ports: Pick<Ports, 'state' | 'clock'>;
  readonly #stem: string;

  constructor(ports: Pick<Ports, 'state' | 'clock'>, componentId: string) {
    this.#ports = ports;
    this.#stem = componentKey(componentId);
  }

  /** A hold is written before a mark passes it, so holds must be read after this. */
  async read(): Promise<SourceMarks> {
    const items = await readAll(this.#ports.state, `${this.#stem}/marks`);
    const source = items.find(({ shard }) => shard === undefined) ?? {};
    const byShard = <T>(read: (item: Item) => T): Map<string, T> =>
      new Map(items.filter((item) => item !== source).map((item) => [item.shard as string, read(item)]));
    return {
      caughtUpAtMs: Number(source.caughtUpAtMs ?? 0),
      pokedAtMs: Number(source.pokedAtMs ?? 0),
      shards: byShard(({ position }) => BigInt(position as string)),
      quietFromMs: byShard(({ quietFromMs }) => Number(quietFromMs ?? 0)),
      shardsCaughtUpAtMs: new Map(JSON.parse((source.shards ?? '[]') as string) as [string, number][]),
    };
  }

  /** This item never expires, so a listed shard is known however long it is silent. */
  async setCaughtUp(
    caughtUpAtMs: number,
    pokedAtMs: number,
    byShard: ReadonlyMap<string, number>,
  ): Promise<void> {
    const shards = byShard.size > 0 ? { shards: JSON.stringify([...byShard]) } : {};
    await this.#set({ partition: `${this.#stem}/marks`, sort: 0 }, { caughtUpAtMs, pokedAtMs, ...shards });
  }

  /**
   * Only after whatever was deferred from before `position` has its hold. An invocation that has outlived its deadline
   * must not set back the mark of its retry: a quiet shard would seem to be behind until its next record.
   */
  async setShard(shard: string, position: bigint, quietFromMs: number, deadlineMs: number): Promise<void> {
    const atMs = Math.floor(this.#ports.clock.now());
    const ttl = Math.ceil(atMs / 1000) + SHARD_LIFETIME_SECS;
    const set = { shard, position: String(position), quietFromMs, atMs, ttl, version: VERSION };
    await this.#ports.state.update(this.#key('marks', shard), {
      set,
      ifBelow: ['atMs', Math.ceil(deadlineMs)],
    });
  }

  async hold(kind: HoldKind, id: string, { reached, ...hold }: Hold): Promise<void> {
    // Deferred tuples outlast their hold if the spout is down, for as long as a queue keeps them.
    const ttl = Math.ceil(hold.untilMs / 1000) + (kind === 'deferred' ? AWS_LIMITS.sqs.retentionSecs : 0);
    const optional = reached && { reached: JSON.stringify(reached) };
    await this.#set(this.#key(kind, id), {
      ...hold,
      ...optional,
      after: String(hold.after),
      liftedUntilMs: 0,
      ttl,
    });
  }

  release(kind: HoldKind, id: string): Promise<void> {
    return this.#ports.state.delete(this.#key(kind, id));
  }

  /**
   * For an id that later holds reuse. An invocation that has outlived its timeout must not end the hold of its retry, so
   * this names the hold that is meant.
   */
  async lift(kind: HoldKind, id: string, { untilMs }: Hold, followedUntilMs: number): Promise<void> {
    await this.#set(this.#key(kind, id), { liftedUntilMs: untilMs, followedUntilMs });
  }

  /** Those that have not lapsed by `atMs`. */
  async holds(kind: HoldKind, atMs: number = this.#ports.clock.now()): Promise<Hold[]> {
    const items = await readAll(this.#ports.state, `${this.#stem}/${kind}`);
    return items.filter((item) => isLive(item, atMs)).map(toHold);
  }

  /** Undefined if it has lapsed. */
  async holdOf(kind: HoldKind, id: string): Promise<LastHold | undefined> {
    const [item] = await this.#ports.state.get([this.#key(kind, id)]);
    if (!item || Number(item.untilMs) <= this.#ports.clock.now() || item.after === undefined)
      return undefined;
    const isLifted = item.untilMs === item.liftedUntilMs;
    return { ...toHold(item), followedUntilMs: isLifted ? Number(item.followedUntilMs ?? 0) : undefined };
  }

  #key(folder: string, name: string): Key {
    return { partition: `${this.#stem}/${folder}`, sort: sortKeyOf(name) };
  }

  #set(key: Key, item: Item): Promise<unknown> {
    return this.#ports.state.update(key, { set: { ...item, version: VERSION } });
  }
}

function isLive({ untilMs, liftedUntilMs }: Item, atMs: number): boolean {
  return Number(untilMs) > atMs && untilMs !== liftedUntilMs;
}

function toHold({ origin, after, bornAtMs, untilMs, reached, nextFromMs }: Item): Hold {
  return {
    origin: origin as string,
    after: BigInt(after as string),
    bornAtMs: Number(bornAtMs),
    untilMs: Number(untilMs),
    nextFromMs: nextFromMs as number | undefined,
    reached: JSON.parse((reached ?? '[]') as string) as string[],
  };
}

async function readAll(table: Table, partition: string): Promise<Item[]> {
  const items = await queryAll(table, partition);
  if (items.every(({ version }) => version === VERSION)) return items;
  throw new NewerFormatError(`The marks in ${partition} were written by a later release. Upgrade.`);
}

/** The latest time, up to `atMs`, before which none of `holds` had arrived. */
export function heldBack(atMs: number, holds: readonly Hold[]): number {
  return holds.reduce((least, { bornAtMs }) => Math.max(0, Math.min(least, bornAtMs - 1)), atMs);
}

/** By origin: how far each shard is settled, and the source as a whole if it has no order. */
export function settledPositions(
  componentId: string,
  { shards }: SourceMarks,
  deliveredByMs: number,
  holds: readonly Hold[],
): Map<string, bigint> {
  const settled = new Map([...shards].map(([shard, position]) => [originOf(componentId, shard), position]));
  settled.set(originOf(componentId, undefined), BigInt(Math.floor(deliveredByMs)));
  for (const { origin, after } of holds)
    if (after < (settled.get(origin) ?? after)) settled.set(origin, after);
  return settled;
}
