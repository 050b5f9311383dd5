// Serves the page and its data to this machine alone. It only ever reads.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { finished } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { TopologyError } from '../../shared/base/errors.js';
import { buildAssets, type Asset } from './assets/assets.js';
import { QUESTIONS, type Ask } from './questions.js';
import type { Snapshot } from './snapshot.js';

const LOOPBACK = '127.0.0.1';
/** Any other name is a site that has pointed itself at this machine. Any port, so that a tunnel works. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
/** A browser opens six connections to one server, for all its pages together. */
const MOST_AWAITING_END = 4;
const LAST_REPLY_MS = 500;
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
  allow: 'GET, HEAD',
};

export interface LiveView {
  readonly url: string;
  readonly port: number;
  /** Each open page gets `last`, even one that is hidden and has stopped asking. */
  close(last?: Snapshot): Promise<void>;
}

interface Reply extends Asset {
  readonly status?: number;
}

function refusal(status: number, body: string): Reply {
  return { status, type: 'text/plain', body };
}

function json(value: unknown): Reply {
  return { type: 'application/json', body: JSON.stringify(value) };
}

function refusalOf({ headers, method }: IncomingMessage): Reply | undefined {
  if (!OWN_HOST.test(headers.host ?? '')) return refusal(403, `Use the address ${LOOPBACK}.`);
  return method === 'GET' || method === 'HEAD' ? undefined : refusal(405, 'The live view only reads.');
}

async function replyTo(
  { url = '', headers }: IncomingMessage,
  ask: Ask,
  assets: Map<string, Asset>,
): Promise<Reply> {
  const [path = '', query] = url.split('?');
  const question = QUESTIONS.find((each) => path === `/${each}`);
  if (!question) return assets.get(path) ?? refusal(404, 'There is no such page.');
  // Another site could not read the answer, but could have AWS billed for it.
  if (/-site$/.test(headers['sec-fetch-site'] ?? '')) return refusal(403, 'Only the live view may ask.');
  return json(await ask(question, Object.fromEntries(new URLSearchParams(query))));
}

function headersFor(type: string): Record<string, string> {
  return { ...HEADERS, 'content-type': `${type}; charset=utf-8` };
}

/** Port 0 takes a free one. */
export async function serveLiveView(ask: Ask, wantedPort: number): Promise<LiveView> {
  const assets = await buildAssets();
  /** The requests for `/end`, which is answered when the server closes. */
  const awaitingEnd: ServerResponse[] = [];
  const server = createServer((request, response) => {
    const refused = refusalOf(request);
    if (!refused && request.url === '/end') {
      response.writeHead(200, headersFor('application/json')).flushHeaders();
      if (awaitingEnd.push(response) > MOST_AWAITING_END) awaitingEnd.shift()!.end('null');
      return;
    }
    void Promise.resolve(refused ?? replyTo(request, ask, assets))
      .catch((error: unknown) => refusal(503, error instanceof Error ? error.message : String(error)))
      .then(({ status = 200, type, body }) => response.writeHead(status, headersFor(type)).end(body));
  });
  // A virtual clock waits for open sockets, which it takes for the user's.
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(wantedPort, LOOPBACK), 'listening').catch((error: NodeJS.ErrnoException) => {
    const why = error.code === 'EADDRINUSE' ? 'it is in use' : error.message;
    throw new TopologyError(
      `The live view cannot listen on port ${wantedPort}: ${why}. Give another --port.`,
    );
  });
  const { port } = server.address() as AddressInfo;
  return {
    port,
    url: `http://${LOOPBACK}:${port}/`,
    async close(last) {
      const told = awaitingEnd.map((response) => finished(response.end(JSON.stringify(last ?? null))));
      await Promise.race([Promise.allSettled(told), delay(LAST_REPLY_MS)]);
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
