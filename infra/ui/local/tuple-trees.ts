// Follows the spouts' tuples as far as a budget allows, and every tuple that fails.
import { performance } from 'node:perf_hooks';
import type { TaskRef } from '../../../functions/runtime/ports.js';
import { isFailure, type TupleEvent } from '../../../functions/runtime/tuple-events.js';
import { SYSTEM_COMPONENT } from '../../../shared/model/tuple.js';
import type { Plan } from '../../../shared/plan/plan.js';
import { hashOfMessageId, type Lineage } from '../../../shared/wire/lineage.js';
import { messageHashesOf } from '../../common/typed-value.js';
import type { TreeView } from '../questions.js';
import type { RootView, ThrownView } from '../snapshot.js';
import { treeEventOf, Tree, type TreeEvent } from '../tree.js';
import { IdFilter } from './id-filter.js';

/** How many trees of each category are kept, and so the longest burst of a spout that is followed whole. */
export const TREES_KEPT = 1000;
export const FOLLOWED_PER_SECOND = 100;
export const ROOTS_LISTED = 30;
const UNCLAIMED_ANCHORS = 20_000;
const FAILURES_PER_ANCHOR = 5;
const AWAITED_IDS = 100;

interface Budget {
  trees: number;
  atMs: number;
}

function dropOldest<K>(keys: Set<K> | Map<K, unknown>, most: number): K | undefined {
  if (keys.size <= most) return undefined;
  const oldest = keys.keys().next().value as K;
  keys.delete(oldest);
  return oldest;
}

export class TupleTrees {
  /** By spout. */
  readonly #budgets = new Map<string, Budget>();
  /** The trees of each category, oldest first. Each has its own limit, so acked trees never push out failed ones. */
  readonly #categories = new Map<string, Set<Tree>>();
  readonly #kept = new Map<Tree, { category: string; readonly messageHash?: string }>();
  /** By the id of any tuple in them. A tuple with several anchors may be in several. */
  readonly #trees = new Map<string, Set<Tree>>();
  readonly #filter = new IdFilter();
  /** Failures of tuples in no tree, by anchor, until their sender hears of them. */
  readonly #unclaimed = new Map<string, TreeEvent[]>();
  /** The hashes of the message ids that someone has asked for. */
  readonly #awaited = new Set<string>();
  readonly #plan: Plan;
  readonly #now: () => number;

  constructor(plan: Plan, now: () => number = () => performance.now()) {
    this.#plan = plan;
    this.#now = now;
    for (const { id, kind } of plan.components)
      if (kind === 'spout') this.#budgets.set(id, { trees: TREES_KEPT, atMs: now() });
  }

  follows(tuple: Lineage): boolean {
    return this.#filter.mayHave(tuple);
  }

  add(task: TaskRef, event: TupleEvent, thrown?: ThrownView): void {
    const { kind, tuple, outcome, anchors = [] } = event;
    const isFromSpout = kind === 'emitted' && this.#budgets.has(task.component) && !event.parents?.length;
    if (isFromSpout && !this.#admits(task, event)) return;
    const trees = this.#treesOf(event);
    // A tick or a timer that fails is no tuple of the user's.
    const hasFailed = isFailure(outcome) && tuple.source.component !== SYSTEM_COMPONENT;
    if (trees.size === 0 && !hasFailed && !isFromSpout) return;

    const own = treeEventOf(task, event, thrown);
    if (trees.size === 0 && kind !== 'settled' && anchors.length > 0)
      return this.#leaveForSender(own, anchors);
    // A replay has its tree already, and spends none of the budget.
    if (trees.size === 0 && isFromSpout) this.#budgets.get(task.component)!.trees--;
    if (trees.size === 0) trees.set(this.#addTree(own, event.messageId), []);
    const claimed = kind === 'settled' ? this.#claim(anchors) : [];
    for (const [tree, parents] of trees) {
      for (const failure of claimed) this.#index(tree, tree.addIndirect(tuple.id, failure));
      this.#index(tree, tree.add({ ...own, parents }));
      if (hasFailed) this.#categorise(tree);
    }
  }

  /** Those that have failed, and then the rest, each newest first. */
  roots(): RootView[] {
    const newest = [...this.#kept.keys()].reverse();
    const some = (hasFailed: boolean): Tree[] =>
      newest.filter((tree) => tree.hasFailed === hasFailed).slice(0, ROOTS_LISTED);
    return [...some(true), ...some(false)].map(({ root }) => root);
  }

  treesWith(tupleId: string): TreeView[] {
    return Array.from(this.#trees.get(tupleId) ?? [], (tree) => tree.view());
  }

  /** The trees of a message id, which from now on is followed whatever the budget. */
  follow(typed: string): TreeView[] {
    const hashes = messageHashesOf(typed);
    for (const hash of hashes) dropOldest(this.#awaited.add(hash), AWAITED_IDS);
    const found = [...this.#kept].filter(([, { messageHash = '' }]) => hashes.includes(messageHash));
    for (const [tree] of found) this.#categorise(tree);
    return found.map(([tree]) => tree.view());
  }

  /** The trees whose root has this text in its message id or its values, newest first. */
  search(text: string): Tree[] {
    return [...this.#kept.keys()]
      .reverse()
      .filter(({ root }) => root.values.includes(text) || root.messageId?.includes(text));
  }

  /** The trees that have the tuple or any of its parents, each with those parents. */
  #treesOf({ tuple, parents = [] }: TupleEvent): Map<Tree, string[]> {
    const trees = new Map<Tree, string[]>();
    for (const tree of this.#trees.get(tuple.id) ?? []) trees.set(tree, []);
    for (const parent of parents)
      for (const tree of this.#trees.get(parent) ?? [])
        (trees.get(tree) ?? trees.set(tree, []).get(tree)!).push(parent);
    return trees;
  }

  #admits({ component }: TaskRef, { messageId }: TupleEvent): boolean {
    const budget = this.#budgets.get(component)!;
    if (this.#awaited.size > 0 && this.#awaited.has(hashOfMessageId(messageId) ?? '')) return true;
    const nowMs = this.#now();
    budget.trees = Math.min(TREES_KEPT, budget.trees + ((nowMs - budget.atMs) * FOLLOWED_PER_SECOND) / 1000);
    budget.atMs = nowMs;
    return budget.trees >= 1;
  }

  #addTree(root: TreeEvent, messageId: unknown): Tree {
    const tree = new Tree(this.#plan, root);
    const messageHash = messageId === undefined ? undefined : hashOfMessageId(messageId);
    this.#kept.set(tree, { category: '', messageHash });
    this.#index(tree, tree.ids);
    this.#categorise(tree);
    return tree;
  }

  #leaveForSender(failure: TreeEvent, anchors: readonly string[]): void {
    for (const anchor of anchors) {
      const failures = this.#unclaimed.get(anchor) ?? [];
      if (failures.length < FAILURES_PER_ANCHOR) this.#unclaimed.set(anchor, [...failures, failure]);
      dropOldest(this.#unclaimed, UNCLAIMED_ANCHORS);
    }
  }

  #claim([anchor = '']: readonly string[]): TreeEvent[] {
    const failures = this.#unclaimed.get(anchor) ?? [];
    this.#unclaimed.delete(anchor);
    return failures;
  }

  #categorise(tree: Tree): void {
    const kept = this.#kept.get(tree);
    if (!kept) return;
    this.#categories.get(kept.category)?.delete(tree);
    if (this.#awaited.has(kept.messageHash ?? '')) kept.category = 'asked for';
    else if (tree.hasFailed) kept.category = tree.isDeadLettered ? 'dead-lettered' : 'failed';
    else kept.category = `of spout ${tree.root.component}`;
    const peers = this.#categories.get(kept.category) ?? new Set<Tree>();
    this.#categories.set(kept.category, peers.add(tree));
    const oldest = dropOldest(peers, TREES_KEPT);
    if (oldest) this.#forget(oldest);
  }

  #index(tree: Tree, ids: Iterable<string>): void {
    if (!this.#kept.has(tree)) return;
    for (const id of ids) {
      if (!this.#trees.has(id)) this.#filter.add(id);
      this.#trees.set(id, (this.#trees.get(id) ?? new Set<Tree>()).add(tree));
    }
  }

  #forget(tree: Tree): void {
    this.#kept.delete(tree);
    for (const id of tree.ids) {
      const trees = this.#trees.get(id);
      trees?.delete(tree);
      if (trees?.size !== 0) continue;
      this.#trees.delete(id);
      this.#filter.delete(id);
    }
  }
}
