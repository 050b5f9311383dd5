// Under --watch each run has a process of its own. This is how the two processes talk.
import { inspect } from 'node:util';
import type { Ask, Query, Question } from '../../ui/questions.js';
import type { LiveView } from '../../ui/server.js';
import type { Snapshot } from '../../ui/snapshot.js';
import { STOP_SIGNALS } from '../program.js';
import { StopRequests } from './stop-requests.js';

/** Its value is the live view's address, or 1 if there is none. */
export const WATCHED_VARIABLE = 'STORMLESS_WATCHED';

const SNAPSHOT_PERIOD_MS = 1000;

export type Order = 'stop' | 'restart';

/** A question of the page's, passed on. */
export interface PageQuestion {
  readonly number: number;
  readonly question: Question;
  readonly query: Query;
}

export interface News {
  readonly files?: readonly string[];
  /** Why the topology did not load. */
  readonly failure?: string;
  /** Sent each second, so that the watcher has figures to show if the run dies or hangs. */
  readonly snapshot?: Snapshot;
  readonly reply?: { readonly number: number; readonly answer?: unknown; readonly error?: string };
  /** What is about to kill the process. */
  readonly crash?: string;
}

export interface Watcher {
  readonly stops: StopRequests;
  tell(news: News): Promise<void>;
  show(ask: Ask): Pick<LiveView, 'url' | 'close'>;
}

function tell(news: News): Promise<void> {
  return new Promise((resolve) => process.send?.(news, () => resolve()));
}

async function replyTo({ number, question, query }: PageQuestion, ask: Ask): Promise<void> {
  const outcome = await ask(question, query).then(
    (answer) => ({ answer }),
    (error: Error) => ({ error: error.message }),
  );
  await tell({ reply: { number, ...outcome } });
}

/** Undefined unless a watching process has started this one. */
export function connectToWatcher(): Watcher | undefined {
  const url = process.env[WATCHED_VARIABLE];
  if (!url || !process.send) return undefined;
  const stops = new StopRequests();
  // The terminal signals both processes, and the watcher passes each keypress on.
  for (const signal of STOP_SIGNALS) process.on(signal, () => undefined);
  process.on('message', (order: Order | PageQuestion) => {
    if (typeof order !== 'string') return;
    stops.restarting = order === 'restart';
    stops.request();
  });
  process.on('disconnect', () => process.exit());
  process.on('uncaughtExceptionMonitor', (error) => void tell({ crash: inspect(error) }));
  return {
    stops,
    tell,
    show(ask) {
      process.on(
        'message',
        (asked: Order | PageQuestion) => void (typeof asked !== 'string' && replyTo(asked, ask)),
      );
      const report = (): void =>
        void ask('snapshot', {}).then(
          (snapshot) => tell({ snapshot: snapshot as Snapshot }),
          () => undefined,
        );
      setImmediate(report);
      const reporting = setInterval(report, SNAPSHOT_PERIOD_MS).unref();
      const close = (snapshot?: Snapshot): Promise<void> => {
        clearInterval(reporting);
        return tell({ snapshot });
      };
      return { url, close };
    },
  };
}
