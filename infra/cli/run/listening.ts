// A loopback port that stands in for an event source.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { HttpResponse } from '../../../functions/sources/events/http-spout.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import type { LocalRun } from '../../local/local-run.js';
import { UsageError } from '../program.js';

const LOOPBACK = '127.0.0.1';

/** Takes a body that holds records. */
type Put = (body: Buffer) => Promise<void>;

async function answer(
  run: LocalRun,
  spout: string,
  put: Put,
  request: IncomingMessage,
): Promise<HttpResponse> {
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
  else await put(body);
  return { statusCode: 202, headers: {}, body: '' };
}

export async function listen(run: LocalRun, spout: string, port: number, put: Put): Promise<Server> {
  const server = createServer((request, response) => {
    answer(run, spout, put, request).then(
      ({ statusCode, headers, body }) => response.writeHead(statusCode, headers).end(body),
      (error: Error) => response.writeHead(400, { 'content-type': 'text/plain' }).end(`${error.message}\n`),
    );
  });
  await once(server.listen(port, LOOPBACK), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new UsageError(
      `Cannot listen on port ${port} (${error.code}). Choose another, or 0 for any free one.`,
    );
  });
  process.stderr.write(
    `Feeding "${spout}" from http://${LOOPBACK}:${(server.address() as AddressInfo).port}/\n`,
  );
  return server;
}
