import { h, type VNode } from 'snabbdom';
import type { BillView, Snapshot } from '../snapshot.js';
import { componentsOf } from './components.js';
import { graphOf } from './graph.js';
import { section } from './parts.js';
import { deadLettersOf, errorsOf } from './problems.js';
import type { Change, State } from './state.js';
import { treesOf } from './trees.js';

const PHASES: Record<Snapshot['phase'], readonly [label: string, tone: string]> = {
  running: ['Running', 'good'],
  draining: ['Draining', 'warn'],
  deactivated: ['Deactivated', 'warn'],
  unknown: ['Deployed', 'dim'],
  ended: ['The run has ended', 'dim'],
  failed: ['The run has failed', 'bad'],
};

function billOf({ total, lines, caveat }: BillView): VNode {
  const rows = lines.map(({ what, amount }) => h('tr', [h('th', what), h('td', amount)]));
  return section('bill', 'Bill', 'a model', [
    h('p.total', total),
    h('table', [h('tbody', rows)]),
    h('p.dim', caveat),
  ]);
}

function headerOf({ snapshot, trouble }: State): VNode {
  const [label, tone] = trouble
    ? ['Not live', 'bad']
    : snapshot
      ? PHASES[snapshot.phase]
      : ['Loading', 'dim'];
  return h('header', [
    h('h1', snapshot?.name ?? 'Stormless'),
    h('span', { attrs: { role: 'status', class: `phase ${tone}` } }, label),
    h('span.dim', snapshot?.scope ?? ''),
  ]);
}

export function pageOf(state: State, change: Change): VNode {
  const { snapshot, trouble } = state;
  return h(
    'div',
    [
      headerOf(state),
      h('div', { attrs: { role: 'alert' } }, [
        trouble && h('p.notice.bad', trouble),
        ...(snapshot?.notices ?? []).map((notice) => h('p.notice', notice)),
      ]),
      snapshot &&
        h('main', [
          graphOf(snapshot, state, change),
          componentsOf(snapshot, state, change),
          billOf(snapshot.bill),
          errorsOf(snapshot),
          deadLettersOf(snapshot),
          snapshot.roots && treesOf(snapshot.roots, state, change),
        ]),
    ].filter((part) => part !== undefined),
  );
}
