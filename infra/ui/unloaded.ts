import type { Snapshot } from './snapshot.js';
import { clip } from './text.js';

/** For a run that has yet to start, or that `failure` has kept from starting. */
export function unloadedSnapshot(failure?: string): Snapshot {
  return {
    name: 'Stormless',
    runId: '',
    atMs: Date.now(),
    scope: '',
    phase: failure === undefined ? 'starting' : 'failed',
    notices: failure === undefined ? [] : [clip(failure)],
    components: [],
    edges: [],
    errors: [],
    deadLetters: { count: 0, shown: [], skipped: 0 },
  };
}
