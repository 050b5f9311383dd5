import { h, type VNode } from 'snabbdom';
import {
  isOver,
  type ComponentView,
  type Figures,
  type History,
  type TaskStatus,
  type TaskView,
} from '../snapshot.js';
import { chartOf } from './chart.js';
import { ARROW_KEYS, choiceAttrs } from './choices.js';
import { duration, percent, short, UNKNOWN, whole } from './format.js';
import { section, table } from './parts.js';
import type { Page } from './state.js';

const NOTABLE_SKEW = 1.5;
const TONES: readonly TaskStatus['tone'][] = ['good', 'warn', 'bad'];

export const FIGURE_COLUMNS = {
  Emitted: 'Tuples, on all streams',
  Acked: '',
  Failed: '',
  Latency: "The mean. A spout's is from emit to ack; a bolt's is its time for one tuple",
  Backlog: "A bolt's messages in its queues, each a batch of tuples. A spout's records in its source",
};

const COLUMNS = {
  Component: '',
  Status: 'Of its windows, timers and state, in the task that is worst off',
  Rate: 'Tuples a second that a spout emits or a bolt takes',
  Lag: "How far a spout is behind its source, or how long a bolt's input waits in its queue",
  ...FIGURE_COLUMNS,
  State: "The fullest task's share of its limit",
  Skew: "The busiest task's tuples over the mean, and its hottest key",
};

export function cellsOf({ emitted, acked, failed, latencyMs, backlog }: Figures): VNode[] {
  return [
    h('td', whole(emitted)),
    h('td', whole(acked)),
    h('td', { class: { bad: Boolean(failed) } }, whole(failed)),
    h('td', duration(latencyMs)),
    h('td', whole(backlog)),
  ];
}

export function chartsOf({ perSecond, lagMs, stepMs }: History): ReturnType<typeof chartOf>[] {
  return [chartOf('Tuples a second', perSecond, stepMs, short), chartOf('Lag', lagMs, stepMs, duration)];
}

/** The first of the tasks that are worst off. */
export function worstTask({ tasks }: ComponentView): number {
  const severities = tasks.map(({ status }) => (status ? TONES.indexOf(status.tone) : -1));
  return severities.indexOf(Math.max(...severities));
}

export function stateShareOf({ stateBytes }: TaskView, { maxStateBytes }: ComponentView): number | undefined {
  return stateBytes === undefined || !maxStateBytes ? undefined : stateBytes / maxStateBytes;
}

export function toggle({ state, change, ask }: Page, component: ComponentView): void {
  const opens = component.id !== state.componentId;
  change({ componentId: opens ? component.id : undefined, dues: undefined, lookup: undefined });
  if (opens && component.timed) ask('dues', { component: component.id, task: String(worstTask(component)) });
}

function skewOf({ skew, tasks }: ComponentView): VNode {
  if (!skew) return h('td', UNKNOWN);
  const busiest = tasks.reduce((most, task) => ((task.share ?? 0) > (most.share ?? 0) ? task : most));
  const hottest = skew >= NOTABLE_SKEW ? busiest.hotKeys?.[0] : undefined;
  return h('td', { class: { warn: skew >= NOTABLE_SKEW } }, [
    `${skew.toFixed(2)}×`,
    hottest && h('code.brief', hottest.key),
  ]);
}

function rowOf(page: Page, component: ComponentView, at: number, chosenAt: number): VNode {
  const { id, kind, stateful, tasks, history, lagMs } = component;
  const { status } = tasks[worstTask(component)] ?? {};
  const [rates, lags] = history ? chartsOf(history) : [];
  const rate = isOver(page.snapshot) ? undefined : (history?.perSecond.at(-1) ?? undefined);
  const shares = tasks.flatMap((task) => stateShareOf(task, component) ?? []);
  return h('tr', { key: id, class: { open: at === chosenAt } }, [
    h('th', { attrs: { scope: 'row' } }, [
      h('button', { attrs: choiceAttrs(at, chosenAt), on: { click: () => toggle(page, component) } }, id),
      h('span.dim', ` ${stateful ? 'stateful ' : ''}${kind}${tasks.length > 1 ? ` ×${tasks.length}` : ''}`),
    ]),
    h('td', { attrs: { class: status?.tone ?? '', title: status?.why ?? '' } }, status?.label ?? ''),
    h('td.rate', [rate === undefined ? '' : `${short(rate)}/s`, rates?.drawing]),
    h('td.lag', [duration(lagMs), lags?.drawing]),
    ...cellsOf(component),
    h('td', percent(shares.length > 0 ? Math.max(...shares) : undefined)),
    skewOf(component),
  ]);
}

export function componentsOf(page: Page): VNode {
  const { components } = page.snapshot;
  const chosenAt = components.findIndex(({ id }) => id === page.state.componentId);
  const rows = components.map((component, at) => rowOf(page, component, at, chosenAt));
  return section('components', 'Components', 'choose one to see its tasks, windows, timers and keys', [
    h('div', { on: ARROW_KEYS }, [table(COLUMNS, rows)]),
  ]);
}
