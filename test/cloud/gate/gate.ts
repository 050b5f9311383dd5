// Stands between the functions and the emulators, as IAM does: it records each request as the SDK sent
// it, and refuses what the caller's policy does not allow. A caller's access key is its name.
import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { accessesOf, queueNameOf } from './accesses.js';
import { isAllowed } from './policy.js';

const S3_OPERATIONS = { GET: 'GetObject', HEAD: 'GetObject', PUT: 'PutObject', DELETE: 'DeleteObject' };

function readRequest({ method, url, headers }, body) {
  const [, caller, service] = /Credential=([^/]+)\/\d+\/[\w-]+\/(\w+)\//.exec(headers.authorization);
  if (service === 'cloudformation') {
    const input = Object.fromEntries(new URLSearchParams(body.toString()));
    return { caller, service, operation: input.Action, input };
  }
  if (service !== 's3')
    return { caller, service, operation: headers['x-amz-target'].split('.')[1], input: JSON.parse(body) };
  const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
  const [, Bucket, Key] = /^\/([^/]+)\/?(.*)$/s.exec(decodeURIComponent(pathname));
  const input = { Bucket, Key, Prefix: searchParams.get('prefix') ?? undefined };
  return { caller, service, operation: Key ? S3_OPERATIONS[method] : 'ListBucket', input };
}

function deny({ service }, response) {
  const isJson = service === 'sqs' || service === 'dynamodb';
  response.writeHead(403, { 'content-type': isJson ? 'application/x-amz-json-1.0' : 'text/xml' });
  response.end(isJson ? '{"__type":"AccessDenied"}' : '<Error><Code>AccessDenied</Code></Error>');
}

function forward(endpoint, { method, url, headers }, body, response) {
  const options = { method, headers: { ...headers, 'content-length': body.length } };
  httpRequest(endpoint + url, options, (answer) => {
    response.writeHead(answer.statusCode, answer.headers);
    answer.pipe(response);
  })
    .on('error', () => response.destroy())
    .end(body);
}

export async function startGate(aws, policyOf) {
  const gate = { requests: [], denied: [], stackStatus: 'UPDATE_IN_PROGRESS' };

  async function serve(incoming, response) {
    const body = await buffer(incoming);
    const request = readRequest(incoming, body);
    const { caller, service, input } = request;
    const refused = accessesOf(request).filter((access) => !isAllowed(policyOf(caller), access));
    gate.requests.push(request);
    gate.denied.push(...refused.map(({ action, resource }) => `${caller} ${action} ${resource}`));
    if (refused.length > 0) return deny(request, response);
    if (service === 'cloudformation') {
      const stacks = `<Stacks><member><StackStatus>${gate.stackStatus}</StackStatus></member></Stacks>`;
      return response.end(
        `<DescribeStacksResponse><DescribeStacksResult>${stacks}</DescribeStacksResult></DescribeStacksResponse>`,
      );
    }
    const QueueUrl = service === 'sqs' && aws.queueUrl(queueNameOf(input.QueueUrl));
    const sent = QueueUrl ? Buffer.from(JSON.stringify({ ...input, QueueUrl })) : body;
    forward(service === 'dynamodb' ? aws.tableEndpoint : aws.endpoint, incoming, sent, response);
  }

  const server = createServer((incoming, response) =>
    serve(incoming, response).catch((error) => {
      if (incoming.complete) gate.denied.push(`not understood: ${incoming.url} ${error}`);
      response.destroy();
    }),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return Object.assign(gate, {
    endpoint: `http://127.0.0.1:${server.address().port}`,
    stop() {
      server.closeAllConnections();
      server.close();
    },
  });
}
