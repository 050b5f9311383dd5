import { h, type VNode } from 'snabbdom';
import { counted } from '../../common/text.js';
import type { ErrorView, Frame, Snapshot, ThrownView } from '../snapshot.js';
import { section } from './parts.js';

function frameOf({ text, inUserCode }: Frame): VNode {
  return h('code.frame', { class: { dim: !inUserCode } }, text);
}

/** Its frames, and then each cause with its own. */
export function stackOf({ frames, cause }: ThrownView, isWhole: boolean): VNode[] {
  return [
    ...frames.filter(({ inUserCode }) => isWhole || inUserCode).map(frameOf),
    ...(cause ? [h('code.cause', `Caused by ${cause.message}`), ...stackOf(cause, isWhole)] : []),
  ];
}

function errorOf(error: ErrorView): VNode {
  const { component, phase, place, message, frames, times, lastAtMs } = error;
  const when = `${counted(times, 'time')}, last at ${new Date(lastAtMs).toLocaleTimeString()}`;
  return h('li', { key: `${component} ${place}` }, [
    h('p', [h('strong', component), h('span.dim', phase ? ` in ${phase}, ${when}` : ` ${when}`)]),
    h('code.bad', message),
    h('div', stackOf(error, false)),
    frames.length > 0 ? h('details', [h('summary.dim', 'Whole stack'), ...stackOf(error, true)]) : undefined,
  ]);
}

export function errorsOf({ errors }: Snapshot): VNode {
  return section('errors', 'Recent errors', 'the latest from each place', [
    errors.length > 0 ? h('ul.entries.scroll', errors.map(errorOf)) : h('p.dim', 'None.'),
  ]);
}
