import { h, type VNode } from 'snabbdom';
import { outcomeOf } from '../branches.js';
import { isOver, type RootView } from '../snapshot.js';
import { choiceAttrs, pausedList } from './choices.js';
import { answerOf, searchForm, section } from './parts.js';
import type { Page } from './state.js';
import { traceOf, treeOf } from './trees.js';

function toneOf({ outcome, hasFailed, isDeadLettered }: RootView): string {
  if (isDeadLettered || outcome === 'failed') return 'bad';
  return hasFailed ? 'warn' : outcome === 'acked' ? 'good' : 'dim';
}

function rootsOf(page: Page, roots: readonly RootView[]): VNode {
  const { listed, isPaused, on } = pausedList(page, 'roots');
  const fresh = new Map(roots.map((root) => [root.id, root]));
  const shown = listed.roots?.length ? listed.roots.map((root) => fresh.get(root.id) ?? root) : roots;
  const chosenAt = shown.findIndex(({ id }) => id === page.state.tree?.query.root);
  const rows = shown.map((root, at) => {
    const click = (): void => {
      page.change({ trace: undefined });
      page.ask('tree', { root: root.id });
    };
    return h('li', { key: root.id }, [
      h('button', { attrs: choiceAttrs(at, chosenAt), on: { click } }, [
        h('strong', root.component),
        h('code', root.values),
        h('span', { attrs: { class: toneOf(root) } }, outcomeOf(root)),
      ]),
    ]);
  });
  const hint =
    isPaused && !isOver(page.snapshot)
      ? 'The list stands still while you are in it.'
      : 'Failed tuples come first.';
  return h('div', [
    h('ul.roots.scroll', { on }, rows),
    h('p.dim', rows.length > 0 ? hint : 'No spout has emitted yet.'),
  ]);
}

function chosenOf({ state: { tree, trace }, snapshot }: Page): VNode {
  if (trace) return answerOf(trace, traceOf);
  if (tree)
    return answerOf(tree, (found) =>
      found ? treeOf(found) : h('p.dim', 'That tree is no longer kept. Choose a newer tuple.'),
    );
  return h(
    'p.dim',
    `${snapshot.roots ? 'Choose a tuple, or give' : 'Give'} a message id, to see all that came of it.`,
  );
}

export function tuplesOf(page: Page): VNode {
  const { roots } = page.snapshot;
  const follow = (id: string): void => {
    page.change({ tree: undefined, trace: undefined });
    if (id !== '') page.ask('trace', { id });
  };
  return section('trees', 'Tuples', '', [
    searchForm('Message id', 'Follow', follow),
    h('div.halves', [roots && rootsOf(page, roots), chosenOf(page)]),
  ]);
}
