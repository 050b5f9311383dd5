import { once } from 'node:events';
import { createServer } from 'node:http';
import { LocalCluster } from 'stormless/local';
import { onTestFinished } from 'vitest';

/** Runs a topology on a virtual clock until the test ends. */
export function submit(topology, { conf = {}, ...options } = {}) {
  const cluster = new LocalCluster({ virtualTime: true, ...options });
  onTestFinished(() => cluster.shutdown());
  return cluster.submitTopology('example', conf, topology);
}

/** Serves `answer(query, response)` on loopback until the test ends, and resolves to its URL. */
export async function serve(answer) {
  const server = createServer((request, response) =>
    answer(new URL(request.url, 'http://test').searchParams, response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}
