import type { Invocation } from '../runtime/invocation.js';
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
  await Promise.all([invocation.acker.fail(notes), invocation.acker.extend(rootIds, untilMs)]);
}
