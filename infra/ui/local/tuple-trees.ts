// Follows a sample of the spouts' tuples. For every other tuple it looks at one counter.
import { performance } from 'node:perf_hooks';
import type { Tap, TaskRef } from '../../../functions/runtime/ports.js';
import type { Tuple } from '../../../shared/model/tuple.js';
import type { Plan } from '../../../shared/plan/plan.js';
import type { Lineage } from '../../../shared/wire/lineage.js';
import type { RootView, TreeView, TupleView } from '../snapshot.js';
import { clip, valuesText } from '../text.js';
import { RootIds } from './root-ids.js';

export const TREES_PER_SPOUT = 30;
export const MAX_DESCENDANTS = 200;
/** A spout's first tuples are all followed. After those, one in this time. */
export const SAMPLE_PERIOD_MS = 1000;

interface Tree {
  readonly root: TupleView;
  readonly number: number;
  readonly descendants: Map<string, TreeView['descendants'][number]>;
  outcome: RootView['outcome'];
  cut: boolean;
  failures: number;
  lastReason?: string;
}

interface Sample {
  readonly rootIds: RootIds;
  /** Oldest first. */
  readonly trees: Tree[];
  takenAtMs: number;
}

function viewOf({ component, taskIndex }: TaskRef, tuple: Tuple): TupleView {
  const stream = tuple.getSourceStreamId();
  return { id: tuple.id, component, taskIndex, stream, values: valuesText(tuple.record) };
}

function rootViewOf({ root, outcome }: Tree): RootView {
  return { ...root, outcome };
}

/** Sixteen bits of an id, which a lineage gives with no text being made. */
function bucketOf({ a, slot }: Pick<Lineage, 'a' | 'slot'>): number {
  return (a ^ slot) & 0xffff;
}

function bucketOfId(id: string): number {
  return bucketOf({ a: parseInt(id.slice(0, 8), 16), slot: parseInt(id.slice(-2), 16) });
}

export class TupleTrees implements Tap {
  readonly #samples = new Map<string, Sample>();
  /** By the id of any tuple in them. A tuple with several anchors may be in several. */
  readonly #trees = new Map<string, Set<Tree>>();
  /** How many of those ids fall in each bucket. */
  readonly #buckets = new Uint32Array(0x10000);
  readonly #now: () => number;
  #taken = 0;

  constructor({ components }: Plan, now: () => number = () => performance.now()) {
    this.#now = now;
    for (const spout of components.filter(({ kind }) => kind === 'spout'))
      this.#samples.set(spout.id, { rootIds: new RootIds(spout), trees: [], takenAtMs: -Infinity });
  }

  follows(anchor: Lineage): boolean {
    return this.#buckets[bucketOf(anchor)] !== 0;
  }

  emitted(task: TaskRef, tuple: Tuple, parents: readonly string[]): void {
    if (parents.length === 0) return this.#offer(task, tuple);
    for (const parent of parents) {
      const trees = this.#trees.get(parent);
      if (trees) for (const tree of trees) this.#grow(tree, parent, task, tuple);
    }
  }

  acked(task: TaskRef, messageId: unknown): void {
    for (const tree of this.#treesOf(task, messageId)) tree.outcome = 'acked';
  }

  failed(task: TaskRef, messageId: unknown, reason: string): void {
    for (const tree of this.#treesOf(task, messageId))
      Object.assign(tree, { outcome: 'failed', failures: tree.failures + 1, lastReason: clip(reason) });
  }

  /** Newest first. */
  roots(): RootView[] {
    const trees = [...this.#samples.values()].flatMap((sample) => sample.trees);
    return trees.sort((left, right) => right.number - left.number).map(rootViewOf);
  }

  tree(rootId: string): TreeView | undefined {
    const [tree] = this.#trees.get(rootId) ?? [];
    if (tree?.root.id !== rootId) return undefined;
    const { cut, failures, lastReason } = tree;
    return { root: rootViewOf(tree), descendants: [...tree.descendants.values()], cut, failures, lastReason };
  }

  #offer(task: TaskRef, tuple: Tuple): void {
    const sample = this.#samples.get(task.component);
    if (!sample) return;
    const isFull = sample.trees.length === TREES_PER_SPOUT;
    if ((isFull && this.#now() - sample.takenAtMs < SAMPLE_PERIOD_MS) || this.#trees.has(tuple.id)) return;
    if (isFull) this.#forget(sample.trees.shift()!);
    const root = viewOf(task, tuple);
    const tree: Tree = {
      root,
      number: this.#taken++,
      descendants: new Map(),
      outcome: 'emitted',
      cut: false,
      failures: 0,
    };
    sample.trees.push(tree);
    sample.takenAtMs = this.#now();
    this.#index(root.id, tree);
  }

  #grow(tree: Tree, parent: string, task: TaskRef, tuple: Tuple): void {
    // A replay emits the same ids again.
    if (tree.descendants.has(tuple.id)) return;
    if (tree.descendants.size === MAX_DESCENDANTS) {
      tree.cut = true;
      return;
    }
    tree.descendants.set(tuple.id, { ...viewOf(task, tuple), parent });
    this.#index(tuple.id, tree);
  }

  #index(id: string, tree: Tree): void {
    if (!this.#trees.has(id)) this.#buckets[bucketOfId(id)]!++;
    this.#trees.set(id, (this.#trees.get(id) ?? new Set<Tree>()).add(tree));
  }

  #forget(tree: Tree): void {
    for (const id of [tree.root.id, ...tree.descendants.keys()]) {
      const trees = this.#trees.get(id);
      trees?.delete(tree);
      if (trees?.size !== 0) continue;
      this.#trees.delete(id);
      this.#buckets[bucketOfId(id)]!--;
    }
  }

  #treesOf(task: TaskRef, messageId: unknown): Tree[] {
    const ids = this.#samples.get(task.component)?.rootIds.of(task.taskIndex, messageId) ?? [];
    return ids.flatMap((id) => [...(this.#trees.get(id) ?? [])]);
  }
}
