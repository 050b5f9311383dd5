import { h, type Attrs, type VNode } from 'snabbdom';
import { counted } from '../../common/text.js';
import { isOver, type ComponentView, type EdgeView } from '../snapshot.js';
import { pageWidth, type PageEvent } from './browser.js';
import { ARROW_KEYS, choiceAttrs } from './choices.js';
import { toggle, worstTask } from './components.js';
import type { Point } from './dagre.js';
import { short } from './format.js';
import { LABEL, layoutOf, LEAST_SCALE, NAME, NODE_HEIGHT } from './layout.js';
import { section } from './parts.js';
import type { Page } from './state.js';

/** The page's and the section's padding and borders. */
const MARGINS_WIDTH = 74;

/** In the middle, because names often differ only at the end. */
function cut(text: string, maxLength: number): string {
  const characters = [...text];
  if (characters.length <= maxLength) return text;
  const half = maxLength / 2;
  return `${characters.slice(0, half).join('')}…${characters.slice(1 - half).join('')}`;
}

function at({ x, y }: Point): string {
  return `translate(${x},${y})`;
}

function arrow(id: string): VNode {
  const size = { markerWidth: 9, markerHeight: 8, refX: 8, refY: 4, markerUnits: 'userSpaceOnUse' };
  return h('marker', { attrs: { id, orient: 'auto', ...size } }, [
    h('path', { attrs: { d: 'M0,0 9,4 0,8z' } }),
  ]);
}

/** The line under a component's name: its trouble, if it has any. */
function captionOf(component: ComponentView): { readonly tone: string; readonly text: string } {
  const { kind, tasks, failed = 0 } = component;
  const { status } = tasks[worstTask(component)] ?? {};
  if (status && status.tone !== 'good') return { tone: status.tone, text: status.label };
  if (failed > 0) return { tone: 'bad', text: `${short(failed)} failed` };
  return { tone: 'dim', text: `${status ? 'waiting' : kind}, ${counted(tasks.length, 'task')}` };
}

function nodeOf(page: Page, component: ComponentView, attrs: Attrs, width: number): VNode {
  const { id, kind } = component;
  const height = NODE_HEIGHT;
  const click = (): void => toggle(page, component);
  const keydown = (event: PageEvent): void => {
    if (event.key !== 'Enter' && event.key !== ' ') return;
    event.preventDefault();
    click();
  };
  const { tone, text } = captionOf(component);
  return h(
    'g',
    { attrs: { ...attrs, role: 'button', class: `node ${kind} ${tone}` }, on: { click, keydown } },
    [
      h('title', `${id}: ${text}`),
      h('rect', {
        attrs: { x: -width / 2, y: -height / 2, width, height, rx: kind === 'spout' ? height / 2 : 6 },
      }),
      h('text.name', { attrs: { y: -3 } }, cut(id, NAME.most)),
      h('text.caption', { attrs: { y: 14 } }, text),
    ],
  );
}

function labelOf({ from, to, grouping, tuples, perSecond }: EdgeView, centre: Point, live: boolean): VNode {
  const figure = live ? perSecond : tuples;
  return h('g.label', { attrs: { transform: at(centre) } }, [
    h('title', `${from} to ${to}: ${grouping}`),
    h('text.rate', { attrs: { y: -5 } }, figure === undefined ? '' : `${short(figure)}${live ? '/s' : ''}`),
    h('text.dim', { attrs: { y: 13 } }, cut(grouping, LABEL.most)),
  ]);
}

export function graphOf(page: Page): VNode {
  const { snapshot, state, change } = page;
  const roomWidth = pageWidth() - MARGINS_WIDTH;
  const { width, height, nodeWidth, nodes, edges } = layoutOf(snapshot, roomWidth);
  const fit = Math.min(1, roomWidth / width);
  const scale = state.showsWholeGraph || fit >= LEAST_SCALE ? fit : LEAST_SCALE;
  const live = !isOver(snapshot);
  const chosenAt = snapshot.components.findIndex(({ id }) => id === state.componentId);
  const drawing = h(
    'svg',
    { attrs: { width: width * scale, height: height * scale, viewBox: `0 0 ${width} ${height}` } },
    [
      h('defs', [arrow('arrow'), arrow('arrow-flowing')]),
      ...snapshot.edges.map(({ perSecond = 0 }, index) =>
        h('g', { class: { edge: true, flowing: live && perSecond > 0 } }, [
          h('path', { attrs: { d: edges[index]!.path } }),
        ]),
      ),
      ...snapshot.edges.map((edge, index) => labelOf(edge, edges[index]!.label, live)),
      ...snapshot.components.map((component, index) =>
        nodeOf(page, component, { transform: at(nodes[index]!), ...choiceAttrs(index, chosenAt) }, nodeWidth),
      ),
    ],
  );
  const click = (): void => change({ showsWholeGraph: !state.showsWholeGraph });
  const zoom =
    fit < LEAST_SCALE
      ? h('button.action.controls', { on: { click } }, state.showsWholeGraph ? 'Enlarge' : 'Fit')
      : undefined;
  const canvas = h('div.canvas', { on: ARROW_KEYS }, [drawing]);
  return section('graph', 'Topology', live ? 'tuples a second' : 'tuples in all', [canvas], zoom);
}
