import type { Snapshot, TreeView } from '../snapshot.js';
import { isHidden, show } from './browser.js';
import { pageOf } from './page.js';
import type { State } from './state.js';

const POLL_MS = 1000;
const LOST = 'The connection is lost. These are the last figures seen. Trying again…';

let state: State = { actualSize: false };

function change(changes: Partial<State>): void {
  state = { ...state, ...changes };
  show(state.snapshot ? `${state.snapshot.name} · Stormless` : 'Stormless', pageOf(state, change));
  if (changes.rootId) void loadTree().catch(() => undefined);
}

async function load<T>(path: string): Promise<T> {
  const response = await fetch(path).catch(() => Promise.reject(new Error(LOST)));
  if (!response.ok) throw new Error(`The figures cannot be read: ${await response.text()}`);
  return (await response.json()) as T;
}

/** A tree that the run has forgotten stays on the page. */
async function loadTree(): Promise<void> {
  const { rootId } = state;
  if (!rootId) return;
  const tree = await load<TreeView | null>(`/tree?root=${encodeURIComponent(rootId)}`);
  if (rootId === state.rootId && (tree || !state.tree)) change({ tree });
}

async function refresh(): Promise<void> {
  try {
    change({ snapshot: await load<Snapshot>('/snapshot'), trouble: undefined });
    await loadTree();
  } catch (error) {
    change({ trouble: (error as Error).message });
  }
}

change({});
for (;;) {
  // Reading a deployed topology costs money, so a page that nobody sees does not.
  if (!isHidden() || !state.snapshot) await refresh();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
