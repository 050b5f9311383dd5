// A loopback port that stands in for an event source.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { finished } from 'node:stream';
import type { HttpResponse } from '../../../functions/connectors/sources/events/http-spout.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import type { LocalRun } from '../../local/local-run.js';
import { UsageError } from '../program.js';
import { bodyLimitOf, readBody } from './body-limit.js';

const LOOPBACK = '127.0.0.1';

/** Takes a body that holds records. */
type Put = (body: Buffer) => Promise<void>;

function tooLarge(message: string): HttpResponse {
  return {
    statusCode: 413,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ message }),
  };
}

/** Calls `invite` once it wants the body. */
async function answer(
  run: LocalRun,
  spout: string,
  put: Put,
  request: IncomingMessage,
  invite: () => void,
): Promise<HttpResponse> {
  const { method, url: path = '/' } = request;
  const headers = Object.fromEntries(
    Object.entries(request.headers).map(([name, value]) => [name, String(value)]),
  );
  // Any web page can make a browser post to a loopback port, and a browser says so.
  if (headers.origin !== undefined) return { statusCode: 403, headers: {}, body: '' };
  const type = componentOf(run.plan, spout).trigger?.type;
  if (type !== 'http' && method !== 'POST' && method !== 'PUT')
    return { statusCode: 405, headers: { allow: 'POST, PUT' }, body: '' };
  const { maxBytes, refusal } = bodyLimitOf(spout, type);
  if (Number(headers['content-length']) > maxBytes) return tooLarge(refusal);
  invite();
  const body = await readBody(request, maxBytes);
  if (!body) return tooLarge(refusal);
  if (type === 'http') return run.feeds.request(spout, { method, path, headers, body });
  if (type === 's3') await run.feeds.feed(spout, [{ key: decodeURIComponent(path.slice(1)), body }]);
  else await put(body);
  return { statusCode: 202, headers: {}, body: '' };
}

function reply(response: ServerResponse, { statusCode, headers, body }: HttpResponse): void {
  const request = response.req;
  if (request.complete) return void response.writeHead(statusCode, headers).end(body);
  // Ending may close the connection, and a client that is still sending would see a reset and not the answer.
  // So the whole answer goes out now, and the end waits until the rest of the body has been thrown away.
  response.writeHead(statusCode, { ...headers, 'content-length': Buffer.byteLength(body) }).write(body);
  finished(request.resume(), () => response.end());
}

export async function listen(run: LocalRun, spout: string, port: number, put: Put): Promise<Server> {
  const serve = (request: IncomingMessage, response: ServerResponse, invite = (): void => {}): void => {
    answer(run, spout, put, request, invite).then(
      (answered) => reply(response, answered),
      (error: Error) => response.writeHead(400, { 'content-type': 'text/plain' }).end(`${error.message}\n`),
    );
  };
  // A client that asks first, as curl does for a large body, is refused before it sends any.
  const server = createServer(serve).on('checkContinue', (request, response) =>
    serve(request, response, () => response.writeContinue()),
  );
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
