// All that one task keeps for one key: its values, its timers, and what its open windows hold so far.
import type { Ledger } from '../../../functions/log/ledger.js';
import { expiryOf, keysOf, valueOf } from '../../../functions/log/read-state.js';
import { WINDOW_PREFIX } from '../../../functions/log/window-keys.js';
import { timeText } from '../../../shared/base/time-text.js';
import type { ComponentPlan } from '../../../shared/plan/plan.js';
import { recentPanesIn, valueName } from '../../../shared/windows/panes.js';
import { definesCount, definesSessions } from '../../../shared/windows/spec.js';
import { mapKeyOf } from '../../../shared/wire/keys.js';
import { thaw } from '../../../shared/wire/values.js';
import { counted } from '../../common/text.js';
import { admittingClasses } from '../../operate/tagged.js';
import type { LookupEntry } from '../questions.js';
import { clip, wholeText } from '../text.js';
import { duesIn, keyOfSeries, userKeyOf } from './dues.js';

const MAX_TEXT_LENGTH = 100_000;

type Entry = Omit<LookupEntry, 'task'>;

/** `spellings` are the keys that the user may mean. */
export function* lookUp(
  bolt: ComponentPlan,
  ledger: Ledger,
  spellings: readonly unknown[],
  nowMs: number,
): Generator<Entry> {
  const wanted = new Set(spellings.map(mapKeyOf));
  const isWanted = (key: unknown): boolean => wanted.has(mapKeyOf(key));
  for (const stored of keysOf(ledger, nowMs)) {
    const { part, key } = userKeyOf(bolt, stored);
    if (!isWanted(key)) continue;
    const expiresAtMs = expiryOf(ledger, stored);
    const what = `${part || 'value'}${expiresAtMs === undefined ? '' : `, until ${timeText(expiresAtMs)}`}`;
    yield { what, text: textOf(() => valueOf(ledger, stored)) };
  }
  for (const { kind, key, when } of duesIn(bolt, ledger))
    if (isWanted(key)) yield { what: kind === 'window' ? 'next window' : kind, text: `fires ${when}` };
  const { windows } = ledger.notes;
  if (!windows || definesCount(windows.definition)) return;
  for (const name of ledger.timers.entries.keys() as Iterable<string>)
    if (isWanted(keyOfSeries(name))) yield* panesOf(ledger, name, definesSessions(windows.definition));
}

function* panesOf({ values }: Ledger, series: string, areSessions: boolean): Generator<Entry> {
  const stored = (name: string): unknown => thaw(values.entries.get(WINDOW_PREFIX + name));
  for (const pane of recentPanesIn(stored(series))) {
    const { firstMs, lastMs, count } = pane;
    const span = firstMs === lastMs ? timeText(lastMs) : `${timeText(firstMs)} to ${timeText(lastMs)}`;
    const aggregate =
      values.entries.has(WINDOW_PREFIX + valueName(pane)) && textOf(() => stored(valueName(pane)));
    yield {
      what: `so far, in ${areSessions ? 'the session of' : 'windows that end at'} ${span}`,
      text: `${counted(count, 'tuple')}${aggregate ? `: ${aggregate}` : ''}`,
    };
  }
}

function textOf(decode: () => unknown): string {
  return clip(wholeText(admittingClasses(decode)), MAX_TEXT_LENGTH);
}
