// Runs a topology again whenever its source changes. A fresh process each time leaves none of the
// old code's timers, sockets or memory behind, and can be ended even in an endless loop.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { displayPath } from '../../bundle/compile.js';
import { loadTopology } from '../../bundle/load-topology.js';
import { printable } from '../../common/text.js';
import { serveLiveView } from '../../ui/server.js';
import { EXIT } from '../program.js';
import { FileWatch } from './file-watch.js';
import type { RunSettings } from './run-once.js';
import { stopsFromSignals } from './stop-requests.js';
import { WATCHED_VARIABLE, type PageQuestion, type News, type Order } from './watch-channel.js';
import { WatchedView } from './watched-view.js';

/** An editor's save is several events. */
const SETTLE_MS = 100;
/** How long a run has to drain before a restart, and again to quit. With state to keep, waiting is worth more. */
const PATIENCE_MS = { withState: 10_000, without: 1000 };

interface Child {
  readonly ended: Promise<number>;
  readonly order: (order: Order) => void;
  readonly kill: () => void;
}

/** `url` is that of the live view, if it is served. */
function startChild(
  args: readonly string[],
  view: WatchedView,
  url: string | undefined,
  onNews: (news: News) => void,
): Child {
  const child = fork(process.argv[1]!, args, { env: { ...process.env, [WATCHED_VARIABLE]: url ?? '1' } });
  // It may have ended already.
  const send = (message: Order | PageQuestion): void => void child.send(message, () => undefined);
  view.begin(send);
  child.on('message', (news: News) => {
    view.hear(news);
    if (news.files ?? news.failure) onNews(news);
  });
  const ended = once(child, 'close').then(([given]) => {
    const code = (given as number | null) ?? EXIT.interrupted;
    view.end(code);
    return code;
  });
  return { ended, order: send, kill: () => void child.kill('SIGKILL') };
}

/** Asks it to drain, then to quit when `impatience` resolves, and at last kills it. */
async function end(
  child: Child,
  order: Order,
  impatience: Promise<unknown>,
  quitMs: number,
): Promise<number> {
  child.order(order);
  await Promise.race([child.ended, impatience]);
  child.order(order);
  await Promise.race([child.ended, sleep(quitMs)]);
  child.kill();
  return child.ended;
}

/** `args` are the command line of one run. Resolves to the exit code. */
export async function watchAndRun(settings: RunSettings, args: readonly string[]): Promise<number> {
  const entry = await findEntry(settings.entry);
  const view = new WatchedView();
  const served =
    settings.port === undefined ? undefined : await serveLiveView(view.ask.bind(view), settings.port);
  const code = await runAgainAndAgain(settings, entry, served?.url, (onNews) =>
    startChild(args, view, served?.url, onNews),
  );
  await served?.close(view.snapshot);
  return code;
}

async function runAgainAndAgain(
  settings: RunSettings,
  entry: string,
  url: string | undefined,
  start: (onNews: (news: News) => void) => Child,
): Promise<number> {
  const patienceMs = settings.stateFolder === undefined ? PATIENCE_MS.without : PATIENCE_MS.withState;
  const stops = stopsFromSignals();
  let known: readonly string[] = [entry];
  let noteChange: (file: string) => void = () => undefined;
  const files = new FileWatch((file) => noteChange(file));

  while (!stops.requested) {
    const changed = new Promise<string>((resolve) => (noteChange = resolve));
    const startMs = Date.now();
    files.watch(known, startMs, false);
    const child = start((news) => {
      known = news.files ? [entry, ...news.files] : known;
      // A failed load lists no files. The fix is in the one that it names, or in a new one nearby.
      const named = /^(.+?):\d+: /.exec(news.failure ?? '')?.[1];
      files.watch(named ? [...known, resolve(named)] : known, startMs, !news.files);
    });
    const ended = await Promise.race([child.ended.then(() => true), changed.then(() => false), stops.first]);
    if (stops.requested) return end(child, 'stop', stops.second, patienceMs);
    if (ended && url) process.stderr.write(`Live view: ${url}\n`);
    if (ended) process.stderr.write('Waiting for a change. Press Ctrl-C to stop.\n');
    const file = await Promise.race([changed, stops.first]);
    if (file === undefined) break;
    process.stderr.write(`\n${printable(displayPath(file))} changed. Restarting.\n`);
    const impatience = Promise.race([sleep(patienceMs), stops.second]);
    await Promise.all([end(child, 'restart', impatience, patienceMs), sleep(SETTLE_MS)]);
  }
  return EXIT.ok;
}

async function findEntry(entry: string): Promise<string> {
  // Loading has the message for a path that leads nowhere.
  return realpath(entry).catch(() => loadTopology(entry).then(() => realpath(entry)));
}
