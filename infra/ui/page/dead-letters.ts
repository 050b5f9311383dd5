import { h, type VNode } from 'snabbdom';
import type { OpenLetter } from '../questions.js';
import type { LetterPage } from '../snapshot.js';
import { reveal } from './browser.js';
import { choiceAttrs, pausedList } from './choices.js';
import { whole } from './format.js';
import { answerOf, section } from './parts.js';
import type { Page } from './state.js';
import { traceOf } from './trees.js';

function openOf(letter: OpenLetter | null): VNode[] {
  if (!letter) return [h('p.dim', 'That letter is no longer in the queue.')];
  return [
    h('p.bad', letter.reason),
    h('code.whole.scroll', { hook: { insert: reveal } }, letter.values),
    ...traceOf(letter.trace),
  ];
}

function pagerOf(
  { ask, change, snapshot }: Page,
  { previous, next, skipped }: LetterPage,
): VNode | undefined {
  if (previous === undefined && next === undefined) return undefined;
  const button = (label: string, from: number | undefined): VNode => {
    // The first page comes with each snapshot, and so keeps up with new letters.
    const isFirst = label === 'Previous' && skipped <= snapshot.deadLetters.shown.length;
    const click = (): void => {
      if (isFirst) change({ letters: undefined });
      else if (from !== undefined) ask('letters', { from: String(from) });
    };
    return h(
      'button.action',
      { attrs: { 'aria-disabled': String(from === undefined) }, on: { click } },
      label,
    );
  };
  return h('span.controls', [button('Previous', previous), button('Next', next)]);
}

export function deadLettersOf(page: Page): VNode {
  const { letters, letter } = page.state;
  const { listed, on } = pausedList(page, 'letters');
  const onPage = letters?.answer ?? listed.deadLetters;
  const { shown, skipped } = onPage;
  const { count } = page.snapshot.deadLetters;
  const chosenAt = shown.findIndex(({ id }) => id === letter?.query.id);
  const entries = shown.map(({ id, component, values, reason }, at) =>
    h('li', { key: id }, [
      h('button', { attrs: choiceAttrs(at, chosenAt), on: { click: () => page.ask('letter', { id }) } }, [
        h('strong', component),
        h('span.dim', ` ${reason}`),
        h('code', values),
      ]),
    ]),
  );
  const note =
    count === shown.length
      ? whole(count)
      : `${whole(skipped + 1)} to ${whole(skipped + shown.length)} of ${whole(count)}`;
  return section(
    'dead-letters',
    'Dead letters',
    shown.length > 0 ? note : '',
    [
      letters?.error === undefined ? undefined : h('p.bad', letters.error),
      shown.length > 0
        ? h('ul.letters.entries.scroll', { on }, entries)
        : h('p.dim', count === 0 ? 'None.' : 'Not read.'),
      letter && h('div#letter', [answerOf(letter, openOf)]),
    ],
    pagerOf(page, onPage),
  );
}
