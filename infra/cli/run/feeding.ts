// The flags that stand in for a topology's event sources: files, stdin and loopback ports.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { DeadLetter } from '../../../functions/replay/dead-letters.js';
import type { HttpResponse } from '../../../functions/sources/events/http-spout.js';
import { openContent, type ByteSource, type Content } from '../../../functions/sources/file/content.js';
import { FileProblem } from '../../../functions/sources/file/file-problem.js';
import { listFiles } from '../../../functions/sources/file/list-files.js';
import { TopologyError } from '../../../shared/api/errors.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import type { LocalRun } from '../../local/local-run.js';
import type { Flag, Given } from '../command.js';
import { UsageError } from '../program.js';
import { readFeedRecords } from './feed-records.js';

export const FEED_FLAGS: Readonly<Record<string, Flag>> = {
  feed: { value: 'SPOUT=FILE', help: "Put a file's lines or JSON array (- for stdin) in a spout's source" },
  listen: { value: 'SPOUT=PORT', help: "Put what is posted to 127.0.0.1:PORT in a spout's source" },
};

const STDIN = '-';
const LOOPBACK = '127.0.0.1';
/** A file is read no further ahead of its spout than this many records. */
const MAX_BACKLOG = 20_000;

type Pair = readonly [spout: string, where: string];

function pairsOf(given: Given, flag: string): Pair[] {
  return (given.get(flag) ?? []).map((text) => {
    const [, spout, where] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
    if (spout && where) return [spout, where];
    throw new UsageError(`--${flag} takes ${FEED_FLAGS[flag]!.value}, but got "${text}".`);
  });
}

function contentOf(chunks: AsyncIterable<Buffer> | Buffer[]): Content {
  return {
    compressed: false,
    async *read() {
      yield* chunks;
    },
  };
}

async function locate(
  letters: DeadLetter[],
  file: ByteSource,
  places: Map<DeadLetter, string>,
): Promise<void> {
  const byBody = new Map<unknown, DeadLetter[]>();
  for (const letter of [...letters].reverse()) {
    const { body } = letter.values;
    if (typeof body === 'string') (byBody.get(body) ?? byBody.set(body, []).get(body)!).push(letter);
  }
  if (byBody.size === 0) return;
  for await (const records of readFeedRecords(await openContent(file))) {
    for (const { line, text } of records) {
      const letter = byBody.get(text)?.pop();
      if (letter) places.set(letter, `${file.name}, line ${line}`);
    }
  }
}

export class Feeding {
  readonly #files: Pair[];
  readonly #ports: Pair[];
  readonly #servers: Server[] = [];
  readonly #fedFiles: { readonly spout: string; readonly file: ByteSource }[] = [];
  #stopped = false;

  constructor(given: Given) {
    this.#files = pairsOf(given, 'feed');
    this.#ports = pairsOf(given, 'listen');
    if (this.#files.filter(([, path]) => path === STDIN).length > 1)
      throw new UsageError('Only one --feed can read stdin.');
    if (this.#ports.length > 0 && given.has('drain'))
      throw new UsageError('--listen never runs dry, so it cannot go with --drain. Stop it with Ctrl-C.');
    const bad = this.#ports.find(([, port]) => !/^\d+$/.test(port) || Number(port) > 65_535);
    if (bad) throw new UsageError(`--listen needs a port from 0 to 65535, but got "${bad[1]}".`);
  }

  /** Resolves when the ports are open and every file has been fed. */
  async start(run: LocalRun): Promise<void> {
    for (const [spout] of [...this.#files, ...this.#ports]) run.feeds.of(spout);
    this.#warnOfUnfed(run);
    for (const [spout, port] of this.#ports) await this.#listen(run, spout, Number(port));
    try {
      await Promise.all(this.#files.map(([spout, path]) => this.#feedPath(run, spout, path)));
    } catch (error) {
      if (!this.#stopped) throw error instanceof FileProblem ? new TopologyError(error.message) : error;
    }
  }

  stop(): void {
    this.#stopped = true;
    for (const server of this.#servers) server.close().closeIdleConnections();
    if (this.#files.some(([, path]) => path === STDIN)) process.stdin.destroy();
  }

  /** The file and line of each record that its spout refused. Reading them again spares remembering every line. */
  async placesOf(letters: readonly DeadLetter[]): Promise<Map<DeadLetter, string>> {
    const places = new Map<DeadLetter, string>();
    for (const { spout, file } of this.#fedFiles) {
      const unplaced = letters.filter((letter) => letter.component === spout && !places.has(letter));
      // A file that has gone since must not cost the summary.
      await locate(unplaced, file, places).catch(() => {});
    }
    return places;
  }

  #warnOfUnfed({ plan, cloud }: LocalRun): void {
    const fed = new Set([...this.#files, ...this.#ports].map(([spout]) => spout));
    for (const { id, trigger } of plan.components) {
      if (trigger && trigger.type !== 'schedule' && !fed.has(id))
        cloud.monitor.warn(
          `Nothing feeds "${id}", so it emits nothing. Give it records with --feed ${id}=FILE.`,
        );
    }
  }

  async #feedPath(run: LocalRun, spout: string, path: string): Promise<void> {
    const { trigger } = componentOf(run.plan, spout);
    const upload = (name: string, body: Buffer): Promise<void> => {
      const { prefix = '', suffix = '' } = trigger?.type === 's3' ? trigger : {};
      return run.feeds.feed(spout, [{ key: prefix + name + (name.endsWith(suffix) ? '' : suffix), body }]);
    };
    if (path === STDIN && trigger?.type === 's3') return upload('stdin', await buffer(process.stdin));
    if (path === STDIN) return this.#feedLines(run, spout, 'stdin', contentOf(process.stdin));
    for (const file of (await listFiles(path, path, false)).files) {
      if (trigger?.type === 's3') await upload(basename(file.name), await buffer(file.read(0)));
      else {
        this.#fedFiles.push({ spout, file });
        await this.#feedLines(run, spout, file.name, await openContent(file));
      }
    }
  }

  async #feedLines(run: LocalRun, spout: string, name: string, content: Content): Promise<void> {
    const feed = run.feeds.of(spout);
    for await (const records of readFeedRecords(content)) {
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

  async #listen(run: LocalRun, spout: string, port: number): Promise<void> {
    const server = createServer((request, response) => {
      this.#answer(run, spout, request).then(
        ({ statusCode, headers, body }) => response.writeHead(statusCode, headers).end(body),
        (error: Error) => response.writeHead(400, { 'content-type': 'text/plain' }).end(`${error.message}\n`),
      );
    });
    this.#servers.push(server);
    await once(server.listen(port, LOOPBACK), 'listening').catch((error: NodeJS.ErrnoException) => {
      throw new UsageError(
        `Cannot listen on port ${port} (${error.code}). Choose another, or 0 for any free one.`,
      );
    });
    process.stderr.write(
      `Feeding "${spout}" from http://${LOOPBACK}:${(server.address() as AddressInfo).port}/\n`,
    );
  }

  async #answer(run: LocalRun, spout: string, request: IncomingMessage): Promise<HttpResponse> {
    const { method, url: path = '/' } = request;
    const headers = Object.fromEntries(
      Object.entries(request.headers).map(([name, value]) => [name, String(value)]),
    );
    // Any web page can make a browser post to a loopback port, and a browser says so.
    if (headers.origin !== undefined) return { statusCode: 403, headers: {}, body: '' };
    const body = await buffer(request);
    const type = componentOf(run.plan, spout).trigger?.type;
    if (type === 'http') return run.feeds.request(spout, { method, path, headers, body });
    if (method !== 'POST' && method !== 'PUT')
      return { statusCode: 405, headers: { allow: 'POST, PUT' }, body: '' };
    if (type === 's3') await run.feeds.feed(spout, [{ key: decodeURIComponent(path.slice(1)), body }]);
    else await this.#feedLines(run, spout, 'A request', contentOf([body]));
    return { statusCode: 202, headers: {}, body: '' };
  }
}
