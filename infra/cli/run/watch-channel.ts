// Under --watch each run has a process of its own. This is how the two processes talk.
import { STOP_SIGNALS } from '../program.js';
import { StopRequests } from './stop-requests.js';

export const WATCHED_VARIABLE = 'STORMLESS_WATCHED';

export type Order = 'stop' | 'restart';

export interface News {
  readonly files?: readonly string[];
  /** Why the topology did not load. */
  readonly failure?: string;
  readonly port?: number;
}

export interface Watcher {
  readonly stops: StopRequests;
  tell(news: News): Promise<void>;
}

/** Undefined unless a watching process has started this one. */
export function connectToWatcher(): Watcher | undefined {
  if (!process.env[WATCHED_VARIABLE] || !process.send) return undefined;
  const stops = new StopRequests();
  // The terminal signals both processes, and the watcher passes each keypress on.
  for (const signal of STOP_SIGNALS) process.on(signal, () => undefined);
  process.on('message', (order: Order) => {
    stops.restarting = order === 'restart';
    stops.request();
  });
  process.on('disconnect', () => process.exit());
  return { stops, tell: (news) => new Promise((resolve) => process.send?.(news, () => resolve())) };
}
