// A task has at most one live wake-up, however much it waits for. Its log names that one, and any
// other that arrives is stale. It is sent after the commit that names it; if the step dies in
// between, its messages come again, and a step with a redelivery sends the wake-up once more.
import type { Control } from '../../shared/wire/control.js';
import type { Invocation } from '../invocation.js';
import { sendLater } from './timer-queue.js';

export interface Alarm {
  /** The log entry that set it. */
  readonly id: number;
  readonly kind: 'wake' | 'poll';
  readonly dueMs: number;
}

/** In message timeouts: a wake-up that is this late is taken for lost. */
const OVERDUE = 4;

export function rings(control: Control, alarm: Alarm | undefined): boolean {
  return (control.kind === 'wake' || control.kind === 'poll') && control.alarm === alarm?.id;
}

/** The alarm for the next entry to name: `current` if that is still to come and early enough. */
export function nextAlarm(
  invocation: Invocation,
  current: Alarm | undefined,
  controls: readonly Control[],
  wanted: Alarm,
): Alarm | undefined {
  if (wanted.dueMs === Infinity) return undefined;
  const nowMs = invocation.now();
  const stands =
    current?.kind === wanted.kind &&
    current.dueMs <= Math.max(wanted.dueMs, nowMs) &&
    current.dueMs > nowMs - OVERDUE * invocation.plan.settings.messageTimeoutMs &&
    !controls.some((control) => rings(control, current));
  return stands ? current : { ...wanted, dueMs: Math.ceil(Math.max(wanted.dueMs, nowMs)) };
}

/** After the commit. `before` is what the log named until then. */
export async function arm(
  invocation: Invocation,
  alarm: Alarm | undefined,
  before: Alarm | undefined,
  redelivered: boolean,
): Promise<void> {
  if (!alarm || (alarm.id === before?.id && !redelivered)) return;
  const message = { kind: alarm.kind, alarm: alarm.id };
  await sendLater(invocation.ports, [{ ...invocation.task, dueMs: alarm.dueMs, message }]);
}
