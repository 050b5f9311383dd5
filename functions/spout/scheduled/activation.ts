// The item with which an operator stops a topology's scheduled spouts: `active` is 0 or 1.
import { requireKnownVersion } from '../../../shared/wire/bytes.js';
import type { Item, Key, Table } from '../../runtime/ports.js';

export const ACTIVATION_KEY: Key = { partition: 'control', sort: 0 };
const ACTIVATION_VERSION = 1;

export async function readActivation(state: Table): Promise<Item | undefined> {
  const [item] = await state.get([ACTIVATION_KEY]);
  requireKnownVersion('The record of whether the topology is active', item?.v, ACTIVATION_VERSION);
  return item;
}

export async function updateActivation(state: Table, changes: Item): Promise<void> {
  await readActivation(state);
  await state.update(ACTIVATION_KEY, { set: { ...changes, v: ACTIVATION_VERSION } });
}

export async function isActive(state: Table): Promise<boolean> {
  return (await readActivation(state))?.active !== 0;
}
