import { h, type VNode } from 'snabbdom';
import { counted } from '../../common/text.js';
import type { ComponentView, EdgeView, Snapshot } from '../snapshot.js';
import type { Point } from './dagre.js';
import { LABEL, layoutOf, NAME, NODE_HEIGHT, ROOM_WIDTH } from './layout.js';
import { section, short } from './parts.js';
import type { Change, State } from './state.js';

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

function nodeOf(
  component: ComponentView,
  centre: Point,
  width: number,
  selected: boolean,
  toggle: () => void,
): VNode {
  const { id, kind, tasks, failed = 0 } = component;
  const height = NODE_HEIGHT;
  const keydown = (event: { key: string; preventDefault(): void }): void => {
    if (event.key !== 'Enter' && event.key !== ' ') return;
    event.preventDefault();
    toggle();
  };
  const facts = `${kind}, ${counted(tasks.length, 'task')}`;
  return h(
    'g',
    {
      attrs: { transform: at(centre), tabindex: 0, role: 'button', 'aria-pressed': String(selected) },
      class: { node: true, spout: kind === 'spout', failing: failed > 0 },
      on: { click: toggle, keydown },
    },
    [
      h('title', `${id}: ${facts}`),
      h('rect', {
        attrs: { x: -width / 2, y: -height / 2, width, height, rx: kind === 'spout' ? height / 2 : 6 },
      }),
      h('text.name', { attrs: { y: -3 } }, cut(id, NAME.most)),
      h(
        failed > 0 ? 'text.bad' : 'text.dim',
        { attrs: { y: 14 } },
        failed > 0 ? `${short(failed)} failed` : facts,
      ),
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

export function graphOf(snapshot: Snapshot, { componentId, actualSize }: State, change: Change): VNode {
  const { width, height, nodeWidth, nodes, edges } = layoutOf(snapshot);
  const live = snapshot.phase !== 'ended' && snapshot.phase !== 'failed';
  const drawing = h('svg', { attrs: { width, height, viewBox: `0 0 ${width} ${height}` } }, [
    h('defs', [arrow('arrow'), arrow('arrow-flowing')]),
    ...snapshot.edges.map(({ perSecond = 0 }, index) =>
      h('g', { class: { edge: true, flowing: live && perSecond > 0 } }, [
        h('path', { attrs: { d: edges[index]!.path } }),
      ]),
    ),
    ...snapshot.edges.map((edge, index) => labelOf(edge, edges[index]!.label, live)),
    ...snapshot.components.map((component, index) => {
      const selected = component.id === componentId;
      const toggle = (): void => change({ componentId: selected ? undefined : component.id });
      return nodeOf(component, nodes[index]!, nodeWidth, selected, toggle);
    }),
  ]);
  const zoom = h(
    'button',
    { class: { rare: width <= ROOM_WIDTH }, on: { click: () => change({ actualSize: !actualSize }) } },
    actualSize ? 'Fit' : 'Actual size',
  );
  const canvas = h('div.canvas', { class: { fit: !actualSize } }, [drawing]);
  return section('graph', 'Topology', live ? 'tuples a second' : 'tuples in all', [canvas], zoom);
}
