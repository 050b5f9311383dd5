import type { Key, Table } from '../ports.js';

/** The item with which an operator stops a topology's scheduled spouts: `active` is 0 or 1. */
export const ACTIVATION_KEY: Key = { partition: 'control', sort: 0 };

export async function isActive(state: Table): Promise<boolean> {
  const [item] = await state.get([ACTIVATION_KEY]);
  return item?.active !== 0;
}
