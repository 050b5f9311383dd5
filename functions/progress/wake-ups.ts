// A task has at most one live wake-up, however much it waits for. Its log names that one, and any
// other that arrives is stale. It is sent after the commit that names it; if the step dies in
// between, its messages come again, and a step with a redelivery sends the wake-up once more.
import type { Control } from '../../shared/wire/control.js';
import { sendLater } from '../emit/timer-queue.js';
import type { WakeUp } from '../log/notes.js';
import type { Invocation } from '../runtime/invocation.js';

/** In message timeouts: a wake-up that is this late is taken for lost. */
const OVERDUE = 4;
/** A wake-up this far ahead has not arrived yet, whatever the clocks' skew. */
const FAR_MS = 60_000;
const SOONEST_LOOK_MS = 1000;
const LATEST_LOOK_MS = 60_000;

export function isDeliveryOf(control: Control, alarm: WakeUp | undefined): boolean {
  return (control.kind === 'wake' || control.kind === 'poll') && control.alarm === alarm?.id;
}

/** The alarm for the next entry to name: `current` if that is still to come and early enough. */
export function nextWakeUp(
  invocation: Invocation,
  current: WakeUp | undefined,
  controls: readonly Control[],
  wanted: WakeUp,
): WakeUp | undefined {
  const nowMs = invocation.now();
  const stands =
    wanted.dueMs < Infinity &&
    current?.kind === wanted.kind &&
    current.dueMs <= Math.max(wanted.dueMs, nowMs) &&
    current.dueMs > nowMs - OVERDUE * invocation.plan.settings.messageTimeoutMs &&
    // A wake-up that was due first, and has been overtaken by the one that it displaced, was never sent.
    !controls.some((control) => isDeliveryOf(control, current) || isDeliveryOf(control, current.later));
  if (stands) return current;
  // The later one was sent before the other's commit, so of the two it is the one that cannot have been lost.
  const far = [current?.later, current].find(
    (each) => each?.kind === wanted.kind && each.dueMs > nowMs + FAR_MS,
  );
  if (wanted.dueMs === Infinity || (far && far.dueMs <= wanted.dueMs)) return far;
  const dueMs = Math.ceil(Math.max(wanted.dueMs, nowMs));
  return { ...wanted, dueMs, later: far && { ...far, later: undefined } };
}

/** After the commit. `before` is what the log named until then. */
export async function sendWakeUp(
  invocation: Invocation,
  alarm: WakeUp | undefined,
  before: WakeUp | undefined,
  redelivered: boolean,
): Promise<void> {
  const isUnsent = ({ id }: WakeUp): boolean =>
    redelivered || (id !== before?.id && id !== before?.later?.id);
  const unsent = [alarm, alarm?.later].filter((each) => each !== undefined).filter(isUnsent);
  const timers = unsent.map(({ id, kind, dueMs }) => ({
    ...invocation.task,
    dueMs,
    message: { kind, alarm: id },
  }));
  await sendLater(invocation.ports, timers);
}

/** When to look again at something that only time cures: the longer it has taken, the more seldom. */
export function nextLookMs(sinceMs: number, nowMs: number): number {
  return nowMs + Math.min(Math.max(SOONEST_LOOK_MS, (nowMs - sinceMs) / 2), LATEST_LOOK_MS);
}
