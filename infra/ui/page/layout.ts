import type { Snapshot } from '../snapshot.js';
import { Graph, layout, type Box, type Point } from './dagre.js';

export const NODE_HEIGHT = 50;
/** Longer texts are cut to `most` characters. */
export const NAME = { most: 22, characterWidth: 8.2 };
export const LABEL = { most: 24, characterWidth: 6 };
const LEAST_NODE_WIDTH = 140;
const LEAST_LABEL_WIDTH = 52;
const LOOP_SIZE = 30;
/** Any smaller, and names cannot be read. A wider graph scrolls. */
export const LEAST_SCALE = 0.85;

export interface Layout {
  readonly width: number;
  readonly height: number;
  readonly nodeWidth: number;
  /** Centres, in the order of the components. */
  readonly nodes: readonly Point[];
  readonly edges: readonly { readonly path: string; readonly label: Point }[];
}

/** A curve from the first point to the last, drawn towards those between. */
function curveOf(points: readonly Point[]): string {
  const parts = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? 'M' : 'L'}${x},${y}`;
    const previous = points[index - 1]!;
    return `L${(previous.x + x) / 2},${(previous.y + y) / 2} Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return parts.join(' ');
}

function centreOf({ x = 0, y = 0 }: Partial<Point>): Point {
  return { x, y };
}

function textWidth(text: string, { most, characterWidth }: typeof NAME): number {
  return Math.min(text.length, most) * characterWidth;
}

/** The library leaves room for a bolt that feeds itself, right of it or below it, but draws the line badly. */
function loopOf(
  { x, y }: Point,
  nodeWidth: number,
  below: boolean,
  labelWidth: number,
): Layout['edges'][number] {
  const point = (out: number, along: number): Point =>
    below ? { x: x + along, y: y + NODE_HEIGHT / 2 + out } : { x: x + nodeWidth / 2 + out, y: y + along };
  const [from, ...rest] = [point(0, -13), point(LOOP_SIZE, -24), point(LOOP_SIZE, 24), point(0, 13)].map(
    (at) => `${at.x},${at.y}`,
  );
  return { path: `M${from} C${rest.join(' ')}`, label: point(LOOP_SIZE + (below ? 10 : labelWidth / 2), 0) };
}

function arrange({ components, edges }: Snapshot, rankdir: 'LR' | 'TB'): Layout {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({
    rankdir,
    nodesep: 18,
    edgesep: 12,
    ranksep: rankdir === 'LR' ? 44 : 30,
    marginx: 6,
    marginy: 6,
  });
  const nodeWidth = Math.max(LEAST_NODE_WIDTH, ...components.map(({ id }) => textWidth(id, NAME) + 16));
  const labels = edges.map(({ grouping }): Box => {
    return { width: Math.max(LEAST_LABEL_WIDTH, textWidth(grouping, LABEL)), height: 30, labelpos: 'c' };
  });
  // By number, because the library keeps names as keys of plain objects.
  const names = new Map(components.map(({ id }, index) => [id, `n${index}`]));
  for (const name of names.values()) graph.setNode(name, { width: nodeWidth, height: NODE_HEIGHT });
  edges.forEach(({ from, to }, index) =>
    graph.setEdge(names.get(from)!, names.get(to)!, labels[index]!, `e${index}`),
  );
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  const spare = edges.some(({ from, to }) => from === to) ? LOOP_SIZE : 0;
  const centre = (id: string): Point => centreOf(graph.node(names.get(id)!));
  return {
    width: width + spare,
    height: height + spare,
    nodeWidth,
    nodes: components.map(({ id }) => centre(id)),
    edges: edges.map(({ from, to }, index) => {
      const label = labels[index]!;
      if (from === to) return loopOf(centre(from), nodeWidth, rankdir === 'LR', label.width);
      return { path: curveOf(label.points ?? []), label: centreOf(label) };
    }),
  };
}

let latest: { readonly shape: string; readonly layout: Layout } | undefined;

/** Left to right, unless top to bottom needs less shrinking to fit the page's width. */
export function layoutOf(snapshot: Snapshot, roomWidth: number): Layout {
  const shape = JSON.stringify([
    roomWidth,
    snapshot.components.map(({ id }) => id),
    snapshot.edges.map(({ from, to, grouping }) => [from, to, grouping]),
  ]);
  if (latest?.shape !== shape) {
    const across = arrange(snapshot, 'LR');
    const down = across.width * LEAST_SCALE > roomWidth ? arrange(snapshot, 'TB') : across;
    latest = { shape, layout: down.width < across.width ? down : across };
  }
  return latest.layout;
}
