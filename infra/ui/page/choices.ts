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

/** For a list whose rows come and go: the snapshot to draw it from, and the listeners that hold it still. */
export function heldList(
  { state, snapshot, change }: Page,
  name: string,
): { listed: Snapshot; isHeld: boolean; on: On } {
  const { heldLists } = state;
  const held = heldLists[`${name} focus`] ?? heldLists[`${name} pointer`];
  const hold = (by: string, isIn: boolean): void =>
    change({ heldLists: { ...heldLists, [`${name} ${by}`]: isIn ? (held ?? snapshot) : undefined } });
  const on = {
    keydown,
    mouseenter: () => hold('pointer', true),
    mouseleave: () => hold('pointer', false),
    // A click gives the focus too, and must not stop the list for good.
    focusin: ({ target }: PageEvent) => hold('focus', target.closest(':focus-visible') !== null),
    focusout: () => hold('focus', false),
  };
  return { listed: held ?? snapshot, isHeld: held !== undefined, on };
}
