import type { RootView, Snapshot, TreeView } from '../snapshot.js';

export interface State {
  readonly snapshot?: Snapshot;
  /** Why the snapshot is not fresh. */
  readonly trouble?: string;
  /** The component whose tasks are shown. */
  readonly componentId?: string;
  readonly rootId?: string;
  /** Null if the run had forgotten it before it was chosen. */
  readonly tree?: TreeView | null;
  /** The list as it was when the pointer came over it, so that nothing moves from under a click. */
  readonly heldRoots?: readonly RootView[];
  readonly actualSize: boolean;
}

export type Change = (changes: Partial<State>) => void;
