// Tells a healthy wait from a stuck task, by the notes of its last commit.
import type { TaskNotes } from '../../../functions/log/notes.js';
import type { Held } from '../../../functions/log/watermark-notes.js';
import { originsOf } from '../../../functions/progress/origins.js';
import type { ComponentPlan, Plan } from '../../../shared/plan/plan.js';
import { UNORDERED } from '../../../shared/windows/input-clock.js';
import { roughDuration } from '../../common/text.js';
import { nameOfOrigin, placeOfOrigin } from '../../common/watermarks.js';
import type { TaskStatus } from '../snapshot.js';

/** A wake-up goes through the timer queue and may meet a cold start, so it is often a little late. */
const WAKE_UP_GRACE_MS = 60_000;

export interface Surroundings {
  readonly plan: Plan;
  readonly bolt: ComponentPlan;
  readonly nowMs: number;
  /** The stateful bolts whose output has been failing for longer than a message timeout. */
  readonly retrying: ReadonlySet<string>;
}

export function isRetrying({ retryingSinceMs = Infinity }: TaskNotes, plan: Plan, nowMs: number): boolean {
  return nowMs - retryingSinceMs > plan.settings.messageTimeoutMs;
}

/** Undefined for a task that has no windows or timers, and is in no trouble. */
export function statusOf(notes: TaskNotes, around: Surroundings): TaskStatus | undefined {
  return troubleOf(notes, around) ?? (around.bolt.timed ? waitOf(notes, around) : undefined);
}

function nounFor({ windowed }: ComponentPlan): string {
  return windowed ? 'window' : 'timer';
}

function troubleOf(notes: TaskNotes, { plan, bolt, nowMs }: Surroundings): TaskStatus | undefined {
  const { windows, eventTime, timerTrouble, fullSinceMs, alarm } = notes;
  const { messageTimeoutMs } = plan.settings;
  const since = (atMs: number): string => roughDuration(nowMs - atMs);
  if (fullSinceMs !== undefined) {
    const why = `Its state has been full for ${since(fullSinceMs)}, and its input waits. Raise stormless.state.max.bytes, or add tasks.`;
    return { tone: 'bad', label: 'Full', why };
  }
  const failing = windows?.troubles?.[0] ?? eventTime?.failing ?? timerTrouble;
  if (failing) {
    const why = `A ${nounFor(bolt)} has been failing for ${since(failing.sinceMs)}, and is tried again until it is dead-lettered. See the errors.`;
    return { tone: 'bad', label: 'Failing', why };
  }
  if (bolt.timed && alarm && nowMs - alarm.dueMs > messageTimeoutMs + WAKE_UP_GRACE_MS) {
    const why = `It should have woken ${since(alarm.dueMs)} ago. Its function may be throttled or dying: see its backlog and errors.`;
    return { tone: 'bad', label: 'Overdue', why };
  }
  if (isRetrying(notes, plan, nowMs)) {
    const why = `Some of its output has been failing in a bolt below for ${since(notes.retryingSinceMs!)}. See the errors.`;
    return { tone: 'warn', label: 'Retrying', why };
  }
  const behindSinceMs = windows?.behind?.sinceMs ?? eventTime?.backlogSinceMs ?? Infinity;
  if (nowMs - behindSinceMs <= messageTimeoutMs) return undefined;
  const why = `For ${since(behindSinceMs)}, ${nounFor(bolt)}s have come due faster than they fire. Add tasks.`;
  return { tone: 'warn', label: 'Behind', why };
}

function waiting(why: string): TaskStatus {
  return { tone: 'good', label: 'Waiting', why };
}

function waitOf({ windows, eventTime, timersHeld, alarm }: TaskNotes, around: Surroundings): TaskStatus {
  const { bolt, nowMs } = around;
  const held = (windows ?? eventTime)?.held ?? timersHeld;
  if (held) return heldBy(held, around);
  const next =
    alarm && alarm.dueMs > nowMs
      ? ` With no more input, it looks again in ${roughDuration(alarm.dueMs - nowMs)}.`
      : '';
  return waiting(`No ${nounFor(bolt)} is due yet.${next}`);
}

function heldBy({ sinceMs, origin }: Held, { plan, bolt, nowMs, retrying }: Surroundings): TaskStatus {
  const above = originsOf(plan, bolt);
  const source = placeOfOrigin(plan, origin)?.component;
  const due = `A ${nounFor(bolt)} has been due for ${roughDuration(nowMs - sinceMs)}`;
  const heldBack = (why: string): TaskStatus => ({
    tone: 'warn',
    label: 'Held back',
    why: `${due}, but ${why}`,
  });

  const retrier = above.find(({ id }) => retrying.has(id));
  if (retrier) return heldBack(`"${retrier.id}" is retrying older output, which fails on its way here.`);
  // Whether a wait for another timed bolt is healthy shows on that bolt.
  const isFromSpout = source?.kind === 'spout' || origin === UNORDERED;
  const earlier = source?.timed ? source : isFromSpout ? undefined : above.findLast(({ timed }) => timed);
  if (earlier)
    return waiting(`It waits for "${earlier.id}", which has earlier ${nounFor(earlier)}s to fire.`);

  // A source with no order has no origin to name.
  const spouts = above.flatMap(({ id, kind }) => (kind === 'spout' ? `"${id}"` : []));
  const name = source ? nameOfOrigin(plan, origin) : spouts.join(' or ');
  if (nowMs - sinceMs <= plan.settings.messageTimeoutMs)
    return waiting(`A ${nounFor(bolt)} is due, once ${name} confirms that nothing older is on its way.`);
  return heldBack(
    `${name} may still send older tuples. It has a backlog, is stopped, or is retrying a tuple that fails.`,
  );
}
