import { h, type VNode } from 'snabbdom';
import type { BillView, Snapshot } from '../snapshot.js';
import { componentsOf } from './components.js';
import { deadLettersOf } from './dead-letters.js';
import { errorsOf } from './errors.js';
import { graphOf } from './graph.js';
import { section } from './parts.js';
import type { Page, State } from './state.js';
import { tasksOf } from './tasks.js';
import { tuplesOf } from './tuples.js';

const PHASES: Record<Snapshot['phase'], readonly [label: string, tone: string]> = {
  starting: ['Starting', 'dim'],
  running: ['Running', 'good'],
  draining: ['Draining', 'warn'],
  silent: ['Not answering', 'bad'],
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

function sectionsOf(page: Page): VNode {
  const { snapshot, state } = page;
  const chosen = snapshot.components.find(({ id }) => id === state.componentId);
  return h('main', [
    graphOf(page),
    componentsOf(page),
    chosen && tasksOf(page, chosen),
    tuplesOf(page),
    errorsOf(snapshot),
    deadLettersOf(page),
    snapshot.bill && billOf(snapshot.bill),
  ]);
}

export function pageOf(state: State, change: Page['change'], ask: Page['ask']): VNode {
  const { snapshot, trouble } = state;
  const isFailed = snapshot?.phase === 'failed';
  return h('div', [
    headerOf(state),
    h('div', { attrs: { role: 'alert' } }, [
      trouble && h('p.notice.bad', trouble),
      ...(snapshot?.notices ?? []).map((notice, at) =>
        h('p.notice', { class: { bad: isFailed && at === 0 } }, notice),
      ),
    ]),
    snapshot?.components.length ? sectionsOf({ state, snapshot, change, ask }) : undefined,
  ]);
}
