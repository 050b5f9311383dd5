// How far an event-source spout has got. It runs many times at once and has no log, so each fact is an
// item of its own: one for the source, one for each shard, and a hold for each piece of unsettled work.
// These items are stored format.
import { createHash } from 'node:crypto';
import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';
import { componentKey } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { NewerFormatError } from '../../shared/wire/bytes.js';
import type { Item, Key, Ports, Table } from '../runtime/ports.js';
import type { Progress } from './origins.js';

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
}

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

  /** `pokedAtMs` is when the spout last answered a poke. */
  async read(): Promise<{ caughtUpAtMs: number; pokedAtMs: number; shards: Map<string, bigint> }> {
    const shards = new Map<string, bigint>();
    let source: Item = {};
    for (const item of await readAll(this.#ports.state, `${this.#stem}/marks`)) {
      if (item.shard === undefined) source = item;
      else shards.set(item.shard as string, BigInt(item.position as string));
    }
    return {
      caughtUpAtMs: Number(source.caughtUpAtMs ?? 0),
      pokedAtMs: Number(source.pokedAtMs ?? 0),
      shards,
    };
  }

  async setCaughtUp(caughtUpAtMs: number, pokedAtMs: number): Promise<void> {
    await this.#set({ partition: `${this.#stem}/marks`, sort: 0 }, { caughtUpAtMs, pokedAtMs });
  }

  /** Only after whatever was deferred from before `position` has its hold. */
  async setShard(shard: string, position: bigint): Promise<void> {
    const ttl = Math.ceil(this.#ports.clock.now() / 1000) + SHARD_LIFETIME_SECS;
    await this.#set(this.#key('marks', shard), { shard, position: String(position), ttl });
  }

  async hold(kind: HoldKind, id: string, hold: Hold): Promise<void> {
    // Deferred tuples outlast their hold if the spout is down, for as long as a queue keeps them.
    const ttl = Math.ceil(hold.untilMs / 1000) + (kind === 'deferred' ? AWS_LIMITS.sqs.retentionSecs : 0);
    await this.#set(this.#key(kind, id), { ...hold, after: String(hold.after), ttl });
  }

  release(kind: HoldKind, id: string): Promise<void> {
    return this.#ports.state.delete(this.#key(kind, id));
  }

  /** Those that have not lapsed by `atMs`. */
  async holds(kind: HoldKind, atMs: number = this.#ports.clock.now()): Promise<Hold[]> {
    const items = await readAll(this.#ports.state, `${this.#stem}/${kind}`);
    return items
      .filter(({ untilMs }) => Number(untilMs) > atMs)
      .map(({ origin, after, bornAtMs, untilMs }) => ({
        origin: origin as string,
        after: BigInt(after as string),
        bornAtMs: Number(bornAtMs),
        untilMs: Number(untilMs),
      }));
  }

  #key(folder: string, name: string): Key {
    return { partition: `${this.#stem}/${folder}`, sort: sortKeyOf(name) };
  }

  #set(key: Key, item: Item): Promise<unknown> {
    return this.#ports.state.update(key, { set: { ...item, version: VERSION } });
  }
}

async function readAll(table: Table, partition: string): Promise<Item[]> {
  const items: Item[] = [];
  for (let after: number | undefined, more = true; more;) {
    const page = await table.query({ partition, after });
    for (const { item } of page.rows) items.push(item);
    after = page.rows.at(-1)?.sort;
    more = page.more && after !== undefined;
  }
  if (items.every(({ version }) => version === VERSION)) return items;
  throw new NewerFormatError(`The marks in ${partition} were written by a later release. Upgrade.`);
}

/** The latest time, up to `atMs`, before which none of `holds` had arrived. */
export function heldBack(atMs: number, holds: readonly Hold[]): number {
  return holds.reduce((least, { bornAtMs }) => Math.max(0, Math.min(least, bornAtMs - 1)), atMs);
}

/**
 * The mark of the source as a whole, whose origin is empty, and then one for each shard.
 * A shard whose first batch is still on its way has none yet.
 */
export async function readSourceProgress(
  ports: Pick<Ports, 'state' | 'clock'>,
  { id: component }: ComponentPlan,
): Promise<Progress[]> {
  const progress = new SourceProgress(ports, component);
  // A hold is written before the mark passes it, so it must be read after.
  const source = await progress.read();
  const holds = await progress.holds('deferred');
  const settled = new Map([['', 0n]]);
  for (const [shard, position] of source.shards) settled.set(originOf(component, shard), position);
  for (const { origin, after } of holds)
    if (after < (settled.get(origin) ?? after)) settled.set(origin, after);
  const caughtUpAtMs = heldBack(source.caughtUpAtMs, holds);
  return [...settled].map(([origin, position]) => ({ component, origin, settled: position, caughtUpAtMs }));
}
