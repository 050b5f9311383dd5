import { h, type VNode } from 'snabbdom';
import { counted } from '../../common/text.js';
import type { RootView, TreeView, TupleView } from '../snapshot.js';
import { section } from './parts.js';
import type { Change, State } from './state.js';

const TONES = { emitted: 'dim', acked: 'good', failed: 'bad' };

function rootOf({ id, component, values, outcome }: RootView, chosen: boolean, change: Change): VNode {
  const click = (): void => change({ rootId: id, tree: undefined });
  return h('li', { key: id }, [
    h('button', { attrs: { 'aria-pressed': String(chosen) }, on: { click } }, [
      h('strong', component),
      h('code', values),
      h(`span.${TONES[outcome]}`, outcome),
    ]),
  ]);
}

function branchOf({ id, component, taskIndex, stream, values }: TupleView, tree: TreeView): VNode {
  const children = tree.descendants
    .filter(({ parent }) => parent === id)
    .map((child) => branchOf(child, tree));
  return h('li', [
    h('strong', component),
    h('span.dim', ` task ${taskIndex}${stream === 'default' ? '' : ` on ${stream}`} `),
    h('code', values),
    children.length > 0 ? h('ul', children) : undefined,
  ]);
}

function treeOf(tree: TreeView): VNode[] {
  const { root, descendants, cut, failures, lastReason } = tree;
  const size = `${cut ? 'The first ' : ''}${counted(descendants.length + 1, 'tuple')}, ${root.outcome}`;
  return [
    h('p.dim', size),
    ...(failures > 0 ? [h('p.bad', `Failed ${counted(failures, 'time')}: ${lastReason}`)] : []),
    h('ul', [branchOf(root, tree)]),
  ];
}

function hintOf(roots: readonly RootView[], { tree }: State): string {
  if (tree === null) return 'That tree is no longer kept. Choose a newer tuple.';
  return roots.length > 0 ? 'Choose a spout tuple to see all that came of it.' : 'No spout has emitted yet.';
}

export function treesOf(roots: readonly RootView[], state: State, change: Change): VNode {
  const { rootId, tree, heldRoots } = state;
  const fresh = new Map(roots.map((root) => [root.id, root]));
  const listed = heldRoots?.map((root) => fresh.get(root.id) ?? root) ?? roots;
  const on = {
    mouseenter: () => change({ heldRoots: roots.length > 0 ? roots : undefined }),
    mouseleave: () => change({ heldRoots: undefined }),
  };
  return section('trees', 'Tuple trees', 'a sample of recent spout tuples', [
    h('div.trees', [
      h(
        'ul.roots.scroll',
        { on },
        listed.map((root) => rootOf(root, root.id === rootId, change)),
      ),
      h('div.tree.scroll', tree ? treeOf(tree) : [h('p.dim', hintOf(roots, state))]),
    ]),
  ]);
}
