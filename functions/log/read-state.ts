import { logPartition } from '../../shared/plan/names.js';
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { valueOfMapKey } from '../../shared/wire/keys.js';
import { thaw } from '../../shared/wire/values.js';
import type { Ports } from '../runtime/ports.js';
import { LogReader } from './log-reader.js';
import { isWindowKey } from './window-keys.js';

/** One task's committed keys and values, read from the store as a cold start would. */
export async function readTaskState(
  ports: Ports,
  component: ComponentPlan,
  taskIndex: number,
): Promise<Map<unknown, unknown>> {
  const log = new LogReader(logPartition(component.id, taskIndex));
  await log.refresh(ports);
  const { values, expiries } = log.ledger;
  for (const { key } of expiries.dueBy(ports.clock.now())) values.entries.delete(key);
  const state = new Map<unknown, unknown>();
  for (const [key, value] of values.entries)
    if (!isWindowKey(key)) state.set(valueOfMapKey(key), thaw(value));
  return state;
}
