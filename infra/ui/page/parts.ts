import { h, type VNode, type VNodeChildren } from 'snabbdom';
import type { Answer } from '../questions.js';
import type { PageEvent } from './browser.js';
import type { Asked, Inquiry } from './state.js';

type Part = VNode | string | undefined;

export function section(id: string, title: string, note: string, body: Part[], control?: VNode): VNode {
  return h(`section#${id}`, { key: id, attrs: { 'aria-label': title, tabindex: -1 } }, [
    h('div.heading', [h('h2', title), h('span.dim', note), control]),
    ...body,
  ]);
}

/** `columns` gives each name its explanation. */
export function table(columns: Readonly<Record<string, string>>, rows: VNode[]): VNode {
  const heads = Object.entries(columns).map(([name, title]) =>
    h('th', { attrs: { title, scope: 'col' } }, name),
  );
  return h('div.scroll', [h('table', [h('thead', [h('tr', heads)]), h('tbody', rows)])]);
}

export function searchForm(label: string, action: string, submit: (text: string) => void): VNode {
  const on = {
    submit: (event: PageEvent) => {
      event.preventDefault();
      submit(event.currentTarget.querySelector('input')!.value.trim());
    },
  };
  return h('form', { key: label, on }, [h('label', [`${label} `, h('input')]), h('button.action', action)]);
}

/** Draws the answer, or says why there is none. */
export function answerOf<Q extends Inquiry>(
  { answer, error }: Asked<Q>,
  draw: (answer: Answer<Q>) => VNodeChildren,
): VNode {
  if (answer !== undefined) return h('div.answer', draw(answer));
  return h('div.answer', [error === undefined ? h('p.dim', 'Reading…') : h('p.bad', error)]);
}
