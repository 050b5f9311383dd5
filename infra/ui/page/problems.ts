import { h, type VNode } from 'snabbdom';
import { counted } from '../../common/text.js';
import type { ErrorView, Frame, Snapshot } from '../snapshot.js';
import { section, whole } from './parts.js';

function listOf(entries: VNode[]): VNode {
  return entries.length > 0 ? h('ul.entries.scroll', entries) : h('p.dim', 'None.');
}

function frameOf({ text, inUserCode }: Frame): VNode {
  return h('code.frame', { class: { dim: !inUserCode } }, text);
}

function errorOf({ component, phase, message, frames, times, lastAtMs }: ErrorView): VNode {
  const when = `${counted(times, 'time')}, last at ${new Date(lastAtMs).toLocaleTimeString()}`;
  return h('li', { key: JSON.stringify([component, phase, message]) }, [
    h('p', [h('strong', component), h('span.dim', phase ? ` in ${phase}, ${when}` : ` ${when}`)]),
    h('code.bad', message),
    ...frames.filter(({ inUserCode }) => inUserCode).map(frameOf),
    ...(frames.length > 0 ? [h('details', [h('summary.dim', 'Whole stack'), ...frames.map(frameOf)])] : []),
  ]);
}

export function errorsOf({ errors }: Snapshot): VNode {
  return section('errors', 'Recent errors', '', [listOf(errors.map(errorOf))]);
}

export function deadLettersOf({ deadLetters: { count, shown } }: Snapshot): VNode {
  const entries = shown.map(({ component, values, reason }) =>
    h('li', [h('p', [h('strong', component), h('span.dim', ` ${reason}`)]), h('code', values)]),
  );
  const note = count === shown.length ? whole(count) : `${whole(shown.length)} of ${whole(count)}`;
  const unread = count !== 0 && shown.length === 0;
  return section('dead-letters', 'Dead letters', count ? note : '', [
    unread ? h('p.dim', 'Not read.') : listOf(entries),
  ]);
}
