import { h, type VNode } from 'snabbdom';
import type { ComponentView, Figures, Snapshot, TaskView } from '../snapshot.js';
import { reveal } from './browser.js';
import { duration, section, whole } from './parts.js';
import type { Change, State } from './state.js';

const NOTABLE_SKEW = 1.5;
const COLUMNS = {
  Component: '',
  Tasks: '',
  Emitted: 'Tuples, on all streams',
  Acked: '',
  Failed: '',
  Latency: "The mean. A spout's is from emit to ack; a bolt's is its time for one tuple",
  Backlog: 'Messages in its queues, each a batch of tuples',
  Skew: "The busiest task's tuples over the mean. For a task, its share",
};

function cellsOf({ emitted, acked, failed, latencyMs, backlog }: Figures): VNode[] {
  return [
    h('td', whole(emitted)),
    h('td', whole(acked)),
    h('td', { class: { bad: Boolean(failed) } }, whole(failed)),
    h('td', duration(latencyMs)),
    h('td', whole(backlog)),
  ];
}

function taskRow(task: TaskView, index: number): VNode {
  const share = task.share === undefined ? whole(undefined) : `${whole(task.share * 100)}%`;
  return h('tr.task', { hook: index === 0 ? { insert: reveal } : {} }, [
    h('th', `task ${index}`),
    h('td'),
    ...cellsOf(task),
    h('td', share),
  ]);
}

function rowsOf(component: ComponentView, open: boolean, change: Change): VNode {
  const { id, kind, stateful, skew, tasks } = component;
  const click = (): void => change({ componentId: open ? undefined : id });
  return h('tbody', { key: id }, [
    h('tr', { class: { open } }, [
      h('th', { attrs: { scope: 'row' } }, [
        h('button', { attrs: { 'aria-expanded': String(open) }, on: { click } }, id),
        h('span.dim', ` ${stateful ? 'stateful ' : ''}${kind}`),
      ]),
      h('td', whole(tasks.length)),
      ...cellsOf(component),
      h(
        'td',
        { class: { warn: (skew ?? 1) >= NOTABLE_SKEW } },
        skew ? `${skew.toFixed(2)}×` : whole(undefined),
      ),
    ]),
    ...(open ? tasks.map(taskRow) : []),
  ]);
}

export function componentsOf({ components }: Snapshot, { componentId }: State, change: Change): VNode {
  const heads = Object.entries(COLUMNS).map(([name, title]) =>
    h('th', { attrs: { title, scope: 'col' } }, name),
  );
  const bodies = components.map((component) => rowsOf(component, component.id === componentId, change));
  return section('components', 'Components', 'choose one to see its tasks', [
    h('div.scroll', [h('table', [h('thead', [h('tr', heads)]), ...bodies])]),
  ]);
}
