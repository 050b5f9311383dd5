// The flags that stand in for a topology's event sources: files, stdin and loopback ports.
import type { Server } from 'node:http';
import type { DecodedDeadLetter } from '../../../functions/emit/dead-letters.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import { isEventSpout } from '../../common/plan-queries.js';
import type { LocalRun } from '../../local/local-run.js';
import { readObjects, readRecords, readStreamed, STDIN, type FeedChunk } from '../../records/files.js';
import type { Flag, Given } from '../command.js';
import { FEED_FLAG, feedsOf } from '../feed-flag.js';
import { spoutPairsOf } from '../flag-values.js';
import { parsePort } from '../port-flag.js';
import { UsageError } from '../program.js';
import { listen } from './listening.js';

export const FEED_FLAGS: Readonly<Record<string, Flag>> = {
  feed: FEED_FLAG,
  listen: { value: 'SPOUT=PORT', help: "Put what is posted to 127.0.0.1:PORT in a spout's source" },
};

/** A file is read no further ahead of its spout than this many records. */
const MAX_BACKLOG = 20_000;

async function locate(
  letters: DecodedDeadLetter[],
  path: string,
  places: Map<DecodedDeadLetter, string>,
): Promise<void> {
  const byBody = new Map<unknown, DecodedDeadLetter[]>();
  for (const letter of [...letters].reverse()) {
    const { body } = letter.values;
    if (typeof body === 'string') (byBody.get(body) ?? byBody.set(body, []).get(body)!).push(letter);
  }
  if (byBody.size === 0) return;
  for await (const { name, records } of readRecords(path)) {
    for (const { line, text } of records) {
      const letter = byBody.get(text)?.pop();
      if (letter) places.set(letter, `${name}, line ${line}`);
    }
  }
}

export class Feeding {
  readonly #files: [spout: string, path: string][];
  readonly #ports: [spout: string, port: number][];
  readonly #servers: Server[] = [];
  /** Those of `#files` that hold records and can be read again. */
  readonly #rereadable: [spout: string, path: string][] = [];
  #stopped = false;

  constructor(given: Given) {
    this.#files = feedsOf(given);
    this.#ports = spoutPairsOf(given, 'listen', 'PORT').map(([spout, port]) => [
      spout,
      parsePort('listen', port),
    ]);
    if (this.#ports.length > 0 && given.has('drain'))
      throw new UsageError('--listen never runs dry, so it cannot go with --drain. Stop it with Ctrl-C.');
  }

  /** Resolves when the ports are open and every file has been fed. */
  async start(run: LocalRun): Promise<void> {
    const fed = [...this.#files, ...this.#ports].map(([spout]) => spout);
    // Throws for a name that cannot be fed.
    for (const spout of fed) run.feeds.of(spout);
    for (const { id } of run.plan.components.filter(isEventSpout)) {
      if (!fed.includes(id))
        run.cloud.monitor.warn(
          `Nothing feeds "${id}", so it emits nothing. Give it records with --feed ${id}=FILE.`,
        );
    }
    for (const [spout, port] of this.#ports) {
      const put = (body: Buffer): Promise<void> => this.#put(run, spout, readStreamed('A request', [body]));
      this.#servers.push(await listen(run, spout, port, put));
    }
    try {
      await Promise.all(this.#files.map(([spout, path]) => this.#feedPath(run, spout, path)));
    } catch (error) {
      if (!this.#stopped) throw error;
    }
  }

  stop(): void {
    this.#stopped = true;
    for (const server of this.#servers) server.close().closeIdleConnections();
    if (this.#files.some(([, path]) => path === STDIN)) process.stdin.destroy();
  }

  /** The file and line of each record that its spout refused. Reading them again spares remembering every line. */
  async placesOf(letters: readonly DecodedDeadLetter[]): Promise<Map<DecodedDeadLetter, string>> {
    const places = new Map<DecodedDeadLetter, string>();
    for (const [spout, path] of this.#rereadable) {
      const unplaced = letters.filter((letter) => letter.component === spout && !places.has(letter));
      // A file that has gone since must not cost the summary.
      await locate(unplaced, path, places).catch(() => {});
    }
    return places;
  }

  async #feedPath(run: LocalRun, spout: string, path: string): Promise<void> {
    const { trigger } = componentOf(run.plan, spout);
    if (trigger?.type !== 's3') {
      if (path !== STDIN) this.#rereadable.push([spout, path]);
      return this.#put(run, spout, readRecords(path));
    }
    for await (const object of readObjects(path, trigger)) {
      if (this.#stopped) return;
      await run.feeds.feed(spout, [object]);
    }
  }

  async #put(run: LocalRun, spout: string, chunks: AsyncIterable<FeedChunk>): Promise<void> {
    const feed = run.feeds.of(spout);
    for await (const { name, records } of chunks) {
      if (this.#stopped) return;
      const puts = records.map(async ({ line, text, problem }) => {
        try {
          if (problem) throw new Error(`${problem}.`);
          await feed.put(text, {});
        } catch (error) {
          run.cloud.monitor.warn(`${name}, line ${line} was not fed: ${(error as Error).message}`);
        }
      });
      await Promise.all(puts);
      if (feed.backlog > MAX_BACKLOG) await run.until(() => feed.backlog <= MAX_BACKLOG / 2);
    }
  }
}
