import { h, type VNode } from 'snabbdom';
import { summaryOf, trunkOf, type Branch } from '../branches.js';
import type { Trace, TreeView } from '../questions.js';
import { stackOf } from './errors.js';

function branchOf({ title, isTuple, remark, isFailed, reason, thrown, branches }: Branch): VNode {
  return h('li', { class: { failed: isFailed } }, [
    h(isTuple ? 'code' : 'strong', title),
    h('span.dim', ` ${remark}`),
    reason && h('div.reason', [h('p.bad', reason), ...(thrown ? stackOf(thrown, false) : [])]),
    branches.length > 0 ? h('ul', branches.map(branchOf)) : undefined,
  ]);
}

export function treeOf(tree: TreeView): VNode {
  return h('div.tree.scroll', [h('p.dim', summaryOf(tree)), h('ul', [branchOf(trunkOf(tree))])]);
}

export function traceOf({ trees, note }: Trace): VNode[] {
  return [...(note ? [h('p.dim', note)] : []), ...trees.map(treeOf)];
}
