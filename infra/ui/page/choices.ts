// A set of choices is one stop for Tab, and the arrow keys move within it.
import type { Attrs, On } from 'snabbdom';
import type { Snapshot } from '../snapshot.js';
import type { PageEvent } from './browser.js';
import type { Page } from './state.js';

const STEPS: Readonly<Record<string, number>> = {
  ArrowDown: 1,
  ArrowRight: 1,
  ArrowUp: -1,
  ArrowLeft: -1,
  End: Infinity,
  Home: -Infinity,
};

function keydown(event: PageEvent): void {
  const step = STEPS[event.key];
  const choices = [...event.currentTarget.querySelectorAll('[data-choice]')];
  const at = choices.indexOf(event.target);
  if (step === undefined || at < 0) return;
  event.preventDefault();
  choices[Math.max(0, Math.min(at + step, choices.length - 1))]!.focus();
}

/** For the element around the choices. */
export const ARROW_KEYS: On = { keydown };

/** `chosenAt` is -1 if none is chosen. */
export function choiceAttrs(at: number, chosenAt: number): Attrs {
  return {
    'data-choice': '',
    'aria-pressed': String(at === chosenAt),
    tabindex: at === Math.max(chosenAt, 0) ? 0 : -1,
  };
}

/** For a list whose rows come and go: the snapshot to draw it from, and the listeners that pause it. */
export function pausedList(
  { state, snapshot, change }: Page,
  name: string,
): { listed: Snapshot; isPaused: boolean; on: On } {
  const { pausedLists } = state;
  const paused = pausedLists[`${name} focus`] ?? pausedLists[`${name} pointer`];
  const pause = (by: string, isIn: boolean): void =>
    change({ pausedLists: { ...pausedLists, [`${name} ${by}`]: isIn ? (paused ?? snapshot) : undefined } });
  const on = {
    keydown,
    mouseenter: () => pause('pointer', true),
    mouseleave: () => pause('pointer', false),
    // A click gives the focus too, and must not stop the list for good.
    focusin: ({ target }: PageEvent) => pause('focus', target.closest(':focus-visible') !== null),
    focusout: () => pause('focus', false),
  };
  return { listed: paused ?? snapshot, isPaused: paused !== undefined, on };
}
