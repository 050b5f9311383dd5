// The sum as a user would write it without Stormless: one function that reads Kinesis.
import type { Ports } from '../../../functions/runtime/ports.js';
import type { Usage } from '../workloads/everyday.js';
import { PeerCloud, perMonth } from './peer-cloud.js';

/** The two writes are no transaction, which would be exact through a crash and cost twice as much. */
async function idempotent({ acker, state, clock }: Ports, records: Usage[]): Promise<void> {
  const ttl = Math.ceil(clock.now() / 1000) + 3600;
  const add = async ({ id, customer, units }: Usage): Promise<void> => {
    if ((await acker.create({ partition: id, sort: 0 }, { ttl })) === 'stored')
      await state.update({ partition: customer, sort: 0 }, { increment: { units } });
  };
  await Promise.all(records.map(add));
}

/** The least that keeps any state. Its item holds one total, since a thousand sums would take more write units. */
async function floor({ state }: Ports, records: Usage[]): Promise<void> {
  const key = { partition: 'total', sort: 0 };
  const [before] = await state.get([key]);
  const units = records.reduce((sum, each) => sum + each.units, Number(before?.units ?? 0));
  await state.update(key, { set: { units, last: records.at(-1)!.id } });
}

const DESIGNS = { idempotent, floor };

/** Dollars a month. */
export async function oneFunctionAtRate(
  design: keyof typeof DESIGNS,
  rate: number,
  spanMs: number,
): Promise<number> {
  const peer = new PeerCloud();
  let handled = 0;
  const read = async (ports: Ports, records: Usage[]): Promise<void> => {
    await DESIGNS[design](ports, records);
    handled += records.length;
  };
  const count = peer.feed(read, rate, spanMs);
  return perMonth(await peer.finish(() => handled === count), spanMs);
}
