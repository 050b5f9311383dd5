import type { Query } from '../questions.js';
import { isOver, type Snapshot } from '../snapshot.js';
import { isHidden, show } from './browser.js';
import { pageOf } from './page.js';
import type { Inquiry, State } from './state.js';

const POLL_MS = 1000;
const LOST = 'The connection is lost. These are the last figures seen. Trying again…';
/** What is asked again with each new snapshot. A search of a deployed topology's logs is too slow for that. */
const RENEWED = { local: ['tree', 'trace', 'dues', 'letters'], deployed: ['dues'] } as const;

let state: State = { pausedLists: {}, showsWholeGraph: false };
let isDrawDue = false;
let awaitsEnd = false;

/** Drawing moves the focus, whose events make changes too. So it waits until the caller is done. */
function change(changes: Partial<State>): void {
  state = { ...state, ...changes };
  if (isDrawDue) return;
  isDrawDue = true;
  queueMicrotask(() => {
    isDrawDue = false;
    show(state.snapshot ? `${state.snapshot.name} · Stormless` : 'Stormless', pageOf(state, change, ask));
  });
}

async function load<T>(path: string, query: Query = {}): Promise<T> {
  const search = String(new URLSearchParams(query));
  const response = await fetch(search ? `/${path}?${search}` : `/${path}`).catch(() =>
    Promise.reject(new Error(LOST)),
  );
  if (!response.ok) throw new Error(`This cannot be read: ${await response.text()}`);
  return (await response.json()) as T;
}

function ask(inquiry: Inquiry, query: Query): void {
  // A list that is being paged keeps its rows until the next come.
  change({ [inquiry]: { query, answer: inquiry === 'letters' ? state.letters?.answer : undefined } });
  void renew(inquiry);
}

/** An answer stays on the page if the run has since forgotten it, or has gone. */
async function renew(inquiry: Inquiry): Promise<void> {
  const { query } = state[inquiry] ?? {};
  if (!query) return;
  const news = await load(inquiry, query).then(
    (answer) => ({ answer }),
    (error: Error) => ({
      answer: undefined,
      error: error.message === LOST ? 'The live view has stopped.' : error.message,
    }),
  );
  const asked = state[inquiry];
  if (asked?.query === query && (news.answer ?? !asked.atMs))
    change({ [inquiry]: { query, atMs: Date.now(), ...news } });
}

/** Of an earlier run, only the questions that make sense for any run are kept. */
function take(snapshot: Snapshot): void {
  if (state.snapshot && state.snapshot.runId !== snapshot.runId) {
    const { componentId, showsWholeGraph, trace, dues } = state;
    state = {
      componentId,
      showsWholeGraph,
      pausedLists: {},
      trace: trace && { query: trace.query },
      dues: dues && { query: dues.query },
    };
  }
  change({ snapshot, trouble: undefined });
}

/** The server answers as it closes, so the final figures arrive even while the page is hidden. */
async function awaitEnd(): Promise<void> {
  awaitsEnd = true;
  const last = await load<Snapshot | null>('end').catch(() => null);
  awaitsEnd = false;
  if (last) take(last);
}

async function refresh(): Promise<void> {
  const before = state.snapshot;
  try {
    const snapshot = await load<Snapshot>('snapshot');
    take(snapshot);
    if (!awaitsEnd) void awaitEnd();
    const isNew = snapshot.atMs !== before?.atMs || snapshot.runId !== before.runId;
    if (isNew && snapshot.components.length > 0)
      await Promise.all(RENEWED[snapshot.roots ? 'local' : 'deployed'].map(renew));
  } catch (error) {
    if (!state.snapshot || !isOver(state.snapshot)) change({ trouble: (error as Error).message });
  }
}

change({});
for (;;) {
  // Reading a deployed topology costs money, so a page that nobody sees does not.
  if (!isHidden() || !state.snapshot) await refresh();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
