import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { json, text as readText } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { project } from '../bundle/project.js';
import { start } from './shell.js';

const MIB = 2 ** 20;
const path = project({
  'topology.ts': `import { BasicBolt, resource, TopologyBuilder } from 'stormless';
    import { HttpSpout, S3Spout, SqsSpout } from 'stormless/connectors';
    class Ignore extends BasicBolt { execute() {} }
    const fields = ['n'];
    const builder = new TopologyBuilder();
    builder.setSpout('web', () => new HttpSpout({ fields }));
    builder.setSpout('queue', () => new SqsSpout({ queue: resource('q'), fields }));
    builder.setSpout('bucket', () => new S3Spout({ bucket: resource('b'), format: 'csv', fields }));
    builder.setBolt('ignore', Ignore).shuffleGrouping('web').shuffleGrouping('queue').shuffleGrouping('bucket');
    export default builder.createTopology();`,
});
const LIMITS = [
  ['web', 6 * MIB, /over 6 MiB.*function URL.*several requests/],
  ['queue', 64 * MIB, /over 64 MiB.*several requests, or use --feed queue=FILE/],
  ['bucket', 64 * MIB, /over 64 MiB.*smaller object, or use --feed bucket=FILE/],
];
const urls = {};
let run;

beforeAll(async () => {
  run = start('run', path('topology.ts'), ...LIMITS.flatMap(([spout]) => ['--listen', `${spout}=0`]));
  let stderr = '';
  run.child.stderr.on('data', (text) => (stderr += text));
  await run.prints('stderr', 'Feeding "bucket"');
  for (const [, spout, url] of stderr.matchAll(/Feeding "(\w+)" from (\S+)/g)) urls[spout] = url;
}, 60_000);
afterAll(() => void run.child.kill('SIGKILL'));

function post(spout, headers) {
  const sending = request(urls[spout], { method: 'POST', headers, agent: false });
  onTestFinished(() => void sending.on('error', () => {}).destroy());
  sending.flushHeaders();
  return sending;
}

async function answerTo(sending) {
  const [response] = await once(sending, 'response');
  return [response.statusCode, (await json(response)).message];
}

test.each(LIMITS)(
  'a body for %s is refused by its length, before any of it is sent',
  async (spout, max, text) => {
    const sending = post(spout, { 'content-length': max + 1 });
    expect(await answerTo(sending)).toEqual([413, expect.stringMatching(text)]);
  },
);

test.each(LIMITS)(
  'a streamed body for %s is refused at the limit, before it ends',
  async (spout, max, text) => {
    const sending = post(spout, {});
    sending.write(Buffer.alloc(max + 1));
    expect(await answerTo(sending)).toEqual([413, expect.stringMatching(text)]);
  },
);

test('a body of just the limit is taken', async () => {
  const response = await fetch(urls.web, { method: 'POST', body: '{"n":1}'.padEnd(6 * MIB) });
  expect(response.status).toBe(200);
});

test('a client that sends its whole body before it reads still gets the refusal', async () => {
  const socket = connect(new URL(urls.web).port, '127.0.0.1').pause();
  socket.write(`POST / HTTP/1.1\r\nHost: local\r\nConnection: close\r\nContent-Length: ${32 * MIB}\r\n\r\n`);
  if (!socket.write(Buffer.alloc(32 * MIB))) await once(socket, 'drain');
  expect(await readText(socket)).toMatch(/^HTTP\/1.1 413 .*over 6 MiB/s);
});

test('a client that asks first is invited to send only a body that fits', async () => {
  const invited = [];
  const ask = (length) => {
    const sending = post('queue', { expect: '100-continue', 'content-length': length });
    sending.on('continue', () => invited.push(length) && sending.end('{"n":1}'));
    return once(sending, 'response').then(([{ statusCode }]) => statusCode);
  };
  expect([await ask(65 * MIB), await ask(7), invited]).toEqual([413, 202, [7]]);
});
