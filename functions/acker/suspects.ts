// Work that comes in no envelope of its own has no delivery count to show that it kills the process:
// a timer, a window, a batch for a fused bolt. So it is noted in the table while it runs.
import { formatId, hashParts } from '../../shared/wire/lineage.js';
import type { Invocation } from '../invocation.js';
import { ACKER_ITEM_VERSION, expiry } from './items.js';

/** One death may be chance. */
const DEATHS_TO_CONVICT = 2;

/** What kind of work it is, and then which. */
export type Name = readonly [kind: string, ...(string | number)[]];

export const CAUSES_OF_DEATH = 'crashed, ran out of memory or never returned, twice,';

/** Runs `work`, unless work of this name has been under way when a process died, twice. False if so. */
export async function runUnlessDeadly(
  invocation: Invocation,
  name: Name,
  work: () => Promise<unknown>,
): Promise<boolean> {
  const { acker } = invocation.ports;
  const key = { partition: formatId({ ...hashParts(invocation.origin, ...name), slot: 0 }), sort: 2 };
  const set = { v: ACKER_ITEM_VERSION, ttl: expiry(invocation.now()) };
  const running = [invocation.newId()];
  const item = await acker.update(key, { set, addToSet: { running } });
  const deadly = (item!.running as ReadonlySet<string>).size > DEATHS_TO_CONVICT;
  if (!deadly) await work();
  await acker.update(key, { set, removeFromSet: { running } });
  return !deadly;
}
