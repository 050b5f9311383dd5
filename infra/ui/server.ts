// Serves the page and its data to this machine alone. It only ever reads.
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { TopologyError } from '../../shared/base/errors.js';
import { buildAssets, type Asset } from './assets/assets.js';
import type { Source } from './snapshot.js';

const LOOPBACK = '127.0.0.1';
/** Any other name is a site that has pointed itself at this machine. Any port, so that a tunnel works. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

export interface LiveView {
  readonly url: string;
  readonly port: number;
  close(): Promise<void>;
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

async function replyTo(request: IncomingMessage, source: Source, assets: Map<string, Asset>): Promise<Reply> {
  if (!OWN_HOST.test(request.headers.host ?? '')) return refusal(403, `Use the address ${LOOPBACK}.`);
  if (request.method !== 'GET' && request.method !== 'HEAD') return refusal(405, 'The live view only reads.');
  const [path = '', query] = (request.url ?? '').split('?');
  if (path === '/snapshot') return json(await source.snapshot());
  if (path === '/tree') return json(source.tree?.(new URLSearchParams(query).get('root') ?? '') ?? null);
  return assets.get(path) ?? refusal(404, 'There is no such page.');
}

/** Port 0 takes a free one. */
export async function serveLiveView(source: Source, wantedPort: number): Promise<LiveView> {
  const assets = await buildAssets();
  const server = createServer((request, response) => {
    void replyTo(request, source, assets)
      .catch((error: unknown) => refusal(503, error instanceof Error ? error.message : String(error)))
      .then(({ status = 200, type, body }) => {
        response.writeHead(status, {
          ...HEADERS,
          allow: 'GET, HEAD',
          'content-type': `${type}; charset=utf-8`,
        });
        response.end(body);
      });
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
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
