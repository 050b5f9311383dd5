// Tells a healthy wait from a stuck task, by the notes of its last commit.
import type { TaskNotes } from '../../../functions/log/notes.js';
import type { Held } from '../../../functions/log/watermark-notes.js';
import { originsOf } from '../../../functions/progress/origins.js';
import type { ComponentPlan, Plan } from '../../../shared/plan/plan.js';
import { roughDuration } from '../../common/text.js';
import { nameOfOrigin, placeOfOrigin } from '../../common/watermarks.js';
import type { Standing } from '../snapshot.js';

/** A wake-up goes through the timer queue and may meet a cold start, so it is often a little late. */
const WAKE_UP_GRACE_MS = 60_000;

/** Undefined for a task that has no windows or timers, and is in no trouble. */
export function standingOf(
  plan: Plan,
  bolt: ComponentPlan,
  notes: TaskNotes,
  nowMs: number,
): Standing | undefined {
  const { windows, eventTime, timerTrouble, timersHeld, fullSinceMs, alarm } = notes;
  const { messageTimeoutMs } = plan.settings;
  const since = (atMs: number): string => roughDuration(nowMs - atMs);
  const what = bolt.windowed ? 'window' : 'timer';

  if (fullSinceMs !== undefined) {
    const why = `Its state has been full for ${since(fullSinceMs)}, and its input waits. Raise stormless.state.max.bytes, or add tasks.`;
    return { tone: 'bad', label: 'Full', why };
  }
  const failing = windows?.troubles?.[0] ?? eventTime?.failing ?? timerTrouble;
  if (failing) {
    const why = `A ${what} has been failing for ${since(failing.sinceMs)}, and is tried again until it is dead-lettered. See the errors.`;
    return { tone: 'bad', label: 'Failing', why };
  }
  if (!bolt.timed) return undefined;
  if (alarm && nowMs - alarm.dueMs > messageTimeoutMs + WAKE_UP_GRACE_MS) {
    const why = `It should have woken ${since(alarm.dueMs)} ago. Its function may be throttled or dying: see its backlog and errors.`;
    return { tone: 'bad', label: 'Overdue', why };
  }
  const behindSinceMs = windows?.behind?.sinceMs ?? eventTime?.backlogSinceMs ?? Infinity;
  if (nowMs - behindSinceMs > messageTimeoutMs) {
    const why = `For ${since(behindSinceMs)}, ${what}s have come due faster than they fire. Add tasks.`;
    return { tone: 'warn', label: 'Behind', why };
  }
  const held = (windows ?? eventTime)?.held ?? timersHeld;
  if (held) return heldBy(plan, bolt, held, what, nowMs);
  const next =
    alarm && alarm.dueMs > nowMs
      ? ` With no more input, it looks again in ${roughDuration(alarm.dueMs - nowMs)}.`
      : '';
  return { tone: 'good', label: 'Waiting', why: `No ${what} is due yet.${next}` };
}

function heldBy(
  plan: Plan,
  bolt: ComponentPlan,
  { sinceMs, origin }: Held,
  what: string,
  nowMs: number,
): Standing {
  const source = placeOfOrigin(plan, origin)?.component;
  // A source with no order has no origin of its own.
  const spouts = originsOf(plan, bolt).flatMap(({ id, kind }) => (kind === 'spout' ? `"${id}"` : []));
  const name = source ? nameOfOrigin(plan, origin) : spouts.join(' or ');
  // Whether that wait is healthy shows on the bolt above.
  if (source?.eventTime)
    return {
      tone: 'good',
      label: 'Waiting',
      why: `It waits for ${name}, which has earlier windows or timers to fire.`,
    };
  if (nowMs - sinceMs <= plan.settings.messageTimeoutMs)
    return {
      tone: 'good',
      label: 'Waiting',
      why: `A ${what} is due, once ${name} confirms that nothing older is on its way.`,
    };
  return {
    tone: 'warn',
    label: 'Held back',
    why:
      `A ${what} has been due for ${roughDuration(nowMs - sinceMs)}, but ${name} may still send older tuples. ` +
      'It has a backlog, is stopped, or is retrying a tuple that fails.',
  };
}
