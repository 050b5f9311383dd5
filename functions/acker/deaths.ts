// Finds work that kills its process. A token lies in the acker's table while the work runs, so the
// tokens that are found there later stand for deaths. An error is not a death, so its token is taken back.
import { formatId, hashParts } from '../../shared/wire/lineage.js';
import type { Environment } from '../runtime/handler.js';
import type { Invocation } from '../runtime/invocation.js';
import type { Item, Key } from '../runtime/ports.js';
import { ACKER_ITEM_VERSION, expiry } from './items.js';

/** One death may be chance. */
const MAX_DEATHS = 2;

export const CAUSES_OF_DEATH = 'crashed, ran out of memory or never returned, twice,';

/** What kind of work it is, and then which. */
export type WorkName = readonly [kind: string, ...(string | number)[]];

/** Tokens of work that ended in an error while the table could not be reached to take them back. */
const survivors = new WeakMap<Environment, Map<string, Key>>();

/** `work` is told how often it has died and what its item holds, and may return more to keep there. */
export async function countingDeaths(
  invocation: Invocation,
  key: Key,
  work: (deaths: number, item: Item) => Promise<Item | void>,
): Promise<void> {
  const { environment, ports } = invocation;
  const owed = survivors.get(environment) ?? new Map<string, Key>();
  survivors.set(environment, owed);
  const set = { v: ACKER_ITEM_VERSION, ttl: expiry(invocation.now()) };
  const takeBack = async (token: string, from: Key, kept?: Item | void): Promise<void> => {
    await ports.acker.update(from, { set: { ...set, ...kept }, removeFromSet: { running: [token] } });
    owed.delete(token);
  };
  for (const [token, from] of owed) await takeBack(token, from);

  const token = invocation.newId();
  try {
    const item = (await ports.acker.update(key, { set, addToSet: { running: [token] } }))!;
    await takeBack(token, key, await work((item.running as ReadonlySet<string>).size - 1, item));
  } catch (error) {
    owed.set(token, key);
    await takeBack(token, key).catch(() => undefined);
    throw error;
  }
}

/**
 * For work that has no envelope of its own: a timer, a window, a batch for a fused bolt.
 * Runs it, unless work of this name has died twice. False if so.
 */
export async function runUnlessDeadly(
  invocation: Invocation,
  name: WorkName,
  work: () => Promise<unknown>,
): Promise<boolean> {
  const key = { partition: formatId({ ...hashParts(invocation.origin, ...name), slot: 0 }), sort: 2 };
  let deadly = false;
  await countingDeaths(invocation, key, async (deaths) => {
    deadly = deaths >= MAX_DEATHS;
    if (!deadly) await work();
  });
  return !deadly;
}
