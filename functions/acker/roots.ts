import type { Invocation } from '../runtime/invocation.js';
import { Acker } from './acker.js';
import type { FailureNote } from './failures.js';

/** Tells roots which of their tuples failed, and restarts the timeout of `extended`, which it empties. */
export async function reportToRoots(
  invocation: Invocation,
  notes: readonly FailureNote[],
  extended: Set<string>,
): Promise<void> {
  const rootIds = [...extended];
  extended.clear();
  const untilMs = invocation.now() + invocation.plan.settings.messageTimeoutMs;
  const acker = new Acker(invocation.ports);
  await Promise.all([acker.fail(notes), acker.extend(rootIds, untilMs)]);
}
