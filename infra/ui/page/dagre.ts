// The library's own declarations do not resolve as Node resolves modules, so what is used is typed here.
import * as library from '@dagrejs/dagre';

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** `layout` fills in where its centre goes and, for an edge's label, the edge's points. */
export interface Box extends Partial<Point> {
  readonly width: number;
  readonly height: number;
  readonly labelpos?: 'c';
  readonly points?: readonly Point[];
}

interface Graph {
  setGraph(options: Readonly<Record<string, string | number>>): void;
  setNode(name: string, box: Box): void;
  setEdge(from: string, to: string, label: Box, name: string): void;
  node(name: string): Box;
  graph(): Partial<Box>;
}

interface Library {
  readonly Graph: new (options: { multigraph: boolean }) => Graph;
  readonly layout: (graph: Graph) => void;
}

export const { Graph, layout } = library as Library;
