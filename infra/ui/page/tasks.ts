// The chosen component: its charts, its tasks, what they wait for, and what they keep for a key.
import { h, type VNode } from 'snabbdom';
import { counted } from '../../common/text.js';
import type { DueList, LookupEntry } from '../questions.js';
import type { ComponentView, TaskView } from '../snapshot.js';
import { reveal } from './browser.js';
import { ARROW_KEYS, choiceAttrs } from './choices.js';
import { cellsOf, chartsOf, FIGURE_COLUMNS, stateShareOf } from './components.js';
import { percent, size, time, UNKNOWN, whole } from './format.js';
import { answerOf, searchForm, section, table } from './parts.js';
import type { Page } from './state.js';

const TASK_COLUMNS = {
  Task: '',
  ...FIGURE_COLUMNS,
  Share: "Of its bolt's tuples",
  State: 'Against its limit',
  'Hot keys': "The most frequent values of its grouping fields, each with its share of the task's tuples",
};
const NEARLY_FULL = 0.7;

function stateOf(task: TaskView, component: ComponentView): VNode {
  const value = stateShareOf(task, component);
  if (value === undefined) return h('td', UNKNOWN);
  return h('td', [
    `${size(task.stateBytes!)} of ${size(component.maxStateBytes!)}`,
    h('meter', { attrs: { value, high: NEARLY_FULL, 'aria-label': 'State in use' } }),
  ]);
}

function taskRow(task: TaskView, index: number, component: ComponentView): VNode {
  const hot = task.hotKeys?.map(({ key, share }) =>
    h('span.hot', [h('code.brief', key), ` ${percent(share)} `]),
  );
  return h('tr.task', [
    h('th', { attrs: { scope: 'row' } }, `task ${index}`),
    ...cellsOf(task),
    h('td', percent(task.share)),
    stateOf(task, component),
    h('td.prose', hot?.length === 0 ? 'none has 1%' : (hot ?? UNKNOWN)),
  ]);
}

function waitsOf({ state, ask }: Page, { id, tasks, timed }: ComponentView): VNode {
  const chosenAt = Number(state.dues?.query.task ?? -1);
  const waits = tasks.map(({ status, watermarkMs, greatestMs }, at) => {
    if (!status) return undefined;
    const click = (): void => ask('dues', { component: id, task: String(at) });
    const times = [
      h('p.dim', `Watermark: ${time(watermarkMs)}`),
      h('p.dim', `Newest timestamp: ${time(greatestMs)}`),
    ];
    return h('li', { class: { open: at === chosenAt } }, [
      timed ? h('button', { attrs: choiceAttrs(at, chosenAt), on: { click } }, `task ${at}`) : `task ${at}`,
      h('strong', { attrs: { class: status.tone } }, ` ${status.label}. `),
      status.why,
      ...((watermarkMs ?? greatestMs) === undefined ? [] : times),
    ]);
  });
  return h('ul.waits.entries.scroll', { on: ARROW_KEYS }, waits);
}

function duesOf({ count, shown, definition }: DueList, task: string | undefined): VNode[] {
  const what = definition ? `${counted(count, 'key')} with an open window` : counted(count, 'timer');
  const rows = shown.map(({ kind, key, when }) =>
    h('tr', [h('th', [h('code', key)]), h('td.prose', kind), h('td.prose', when)]),
  );
  return [
    h('h3', `Task ${task} has ${what}${count > shown.length ? `. The first ${whole(shown.length)}` : ''}`),
    ...(definition ? [h('p.dim', `Its bolt has ${definition}.`)] : []),
    ...(count > 0 ? [table({ Key: '', What: '', Fires: '' }, rows)] : []),
  ];
}

function entriesOf(found: readonly LookupEntry[], key: string | undefined): VNode {
  if (found.length === 0)
    return h(
      'p.dim',
      `No task keeps anything for ${key || 'the empty key'}. Write a key of several fields as a JSON list.`,
    );
  const entries = found.map(({ task, what, text }) =>
    h('li', [h('p.dim', `task ${task}, ${what}`), h('code', text)]),
  );
  return h('ul.entries.scroll', entries);
}

export function tasksOf(page: Page, component: ComponentView): VNode {
  const { id, history, tasks, stateful } = component;
  const { dues, lookup } = page.state;
  const charts = (history ? chartsOf(history) : []).map(({ drawing, caption }) =>
    h('figure', [drawing, h('figcaption.dim', caption)]),
  );
  return section('tasks', id, counted(tasks.length, 'task'), [
    h('div.charts', { key: id, hook: { insert: reveal } }, charts),
    table(
      TASK_COLUMNS,
      tasks.map((task, at) => taskRow(task, at, component)),
    ),
    h('div.halves', [
      tasks.some(({ status }) => status) ? waitsOf(page, component) : undefined,
      dues && h('div#dues', [answerOf(dues, (list) => duesOf(list, dues.query.task))]),
    ]),
    stateful ? searchForm('Key', 'Look up', (key) => page.ask('lookup', { component: id, key })) : undefined,
    lookup &&
      h('div#lookup', [
        answerOf(lookup, (found) => [
          h('p.dim', `At ${new Date(lookup.atMs!).toLocaleTimeString()}:`),
          entriesOf(found, lookup.query.key),
        ]),
      ]),
  ]);
}
