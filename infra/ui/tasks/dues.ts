// A task's timers and open windows, as its ledger has them.
import type { Deadline } from '../../../functions/log/deadlines.js';
import type { Ledger } from '../../../functions/log/ledger.js';
import { timeText } from '../../../shared/base/time-text.js';
import type { ComponentPlan } from '../../../shared/plan/plan.js';
import { partOf } from '../../../shared/streams/rows/keys.js';
import { AT_FLUSH, READY } from '../../../shared/windows/series.js';
import { isWaitingTuple } from '../../../shared/windows/waiting-tuples.js';
import { valuesOfKeyText } from '../../../shared/windows/window-keys.js';
import { valueOfMapKey, type MapKey } from '../../../shared/wire/keys.js';
import { admittingClasses } from '../../operate/tagged.js';

export interface Due {
  readonly kind: string;
  /** As the user would name it: one value, or a list of them. */
  readonly key: unknown;
  readonly when: string;
}

/** A step of `stormless/streams` keeps several parts for one key. */
export function userKeyOf(
  bolt: ComponentPlan,
  stored: MapKey,
): { readonly part: string; readonly key: unknown } {
  return admittingClasses(() =>
    bolt.ofStreams ? partOf(valueOfMapKey(stored)) : { part: '', key: valueOfMapKey(stored) },
  );
}

export function keyOfSeries(name: string): unknown {
  const values = admittingClasses(() => valuesOfKeyText(name.slice(1)));
  return values.length > 1 ? values : values[0];
}

function whenDue(atMs: number, clock: 'watermark' | 'clock'): string {
  if (atMs === READY) return 'now';
  return atMs === AT_FLUSH
    ? 'when more tuples come, or after a retry'
    : `once the ${clock} passes ${timeText(atMs)}`;
}

function windowOf(bolt: ComponentPlan, { key, atMs }: Deadline): Due {
  const when = whenDue(atMs, bolt.eventTime ? 'watermark' : 'clock');
  if (isWaitingTuple(key as string)) return { kind: 'tuple to be counted', key: undefined, when };
  return { kind: 'window', key: keyOfSeries(key as string), when };
}

/** The earliest first, of each clock. It works only as far as it is read. */
export function* duesIn(bolt: ComponentPlan, { timers, eventTimers }: Ledger): Generator<Due> {
  for (const { key, atMs } of eventTimers.dueBy(Infinity))
    yield { kind: 'event timer', key: userKeyOf(bolt, key).key, when: whenDue(atMs, 'watermark') };
  // A windowed bolt has no timers of its own, and keeps there when each key's next window is due.
  for (const timer of timers.dueBy(Infinity)) {
    yield bolt.windowed
      ? windowOf(bolt, timer)
      : { kind: 'timer', key: userKeyOf(bolt, timer.key).key, when: whenDue(timer.atMs, 'clock') };
  }
}
