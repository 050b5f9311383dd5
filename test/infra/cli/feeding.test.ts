import { expect, onTestFinished, test } from 'vitest';
import { project } from '../bundle/project.js';
import { start, stormless } from './shell.js';

const path = project({
  'topology.ts': `import { BasicBolt, resource, TopologyBuilder } from 'stormless';
    import { HttpSpout, KinesisSpout, S3Spout, SqsSpout } from 'stormless/connectors';
    class Print extends BasicBolt { execute(input) { console.log(input.getSourceComponent(), input.get('n')); } }
    const fields = ['n'];
    const builder = new TopologyBuilder();
    builder.setSpout('queue', () => new SqsSpout({ queue: resource('q'), fields }));
    builder.setSpout('stream', () => new KinesisSpout({ stream: resource('s'), fields }));
    builder.setSpout('bucket', () => new S3Spout({ bucket: resource('b'), prefix: 'in/', format: 'csv', fields }));
    builder.setSpout('web', () => new HttpSpout({ fields }));
    builder.setBolt('print', Print).shuffleGrouping('queue').shuffleGrouping('stream').shuffleGrouping('bucket').shuffleGrouping('web');
    export default builder.createTopology();`,
  'records.jsonl': '\uFEFF{"n":1}\r\n\r\n{"n":2}',
  'pretty.json': '[\n  {\n    "n": 1\n  },\n  {"n": oops},\n  {"n": 2}\n]\n',
  'bad.jsonl': '{"n":3}\n\n{"n"\n',
  'rows.csv': 'N\n3\n',
});
const TOPOLOGY = path('topology.ts');

test('files and stdin are fed to their spouts, and a drain waits for them', async () => {
  const feeds = [`queue=${path('records.jsonl')}`, `bucket=${path('rows.csv')}`, 'stream=-'];
  const { child, ended } = start('run', TOPOLOGY, '--drain', ...feeds.flatMap((feed) => ['--feed', feed]));
  child.stdin.end('{"n":4}\n');
  const { code, stdout } = await ended;
  expect([code, stdout.trim().split('\n').sort()]).toEqual([
    0,
    ['bucket 3', 'queue 1', 'queue 2', 'stream 4'],
  ]);
});

test('a pretty-printed array is fed by item, and a bad record is named', async () => {
  const feeds = [`queue=${path('pretty.json')}`, `stream=${path('bad.jsonl')}`, `web=${path('bad.jsonl')}`];
  const flags = feeds.flatMap((feed) => ['--feed', feed]);
  const { stdout, stderr } = await stormless('run', TOPOLOGY, '--drain', ...flags);
  expect(stdout.trim().split('\n').sort()).toEqual(['queue 1', 'queue 2', 'stream 3', 'web 3']);
  expect(stderr).toMatch(/from queue \(.*pretty\.json, line 5\)/);
  expect(stderr).toMatch(/from stream \(.*bad\.jsonl, line 3\)/);
  expect(stderr).toContain('"web" refused the record');
  expect(stderr.match(/Nothing feeds "\w+"/g)).toEqual(['Nothing feeds "bucket"']);
});

test('a drain with nothing fed says how to feed it', async () => {
  const { stderr } = await stormless('run', TOPOLOGY, '--drain');
  expect(stderr).toContain('--feed queue=FILE');
  expect(stderr).toMatch(/\(a model\)\.\n$/);
});

test('a loopback port answers as the function URL would, and queues for any other source', async () => {
  const { child, ended, prints } = start('run', TOPOLOGY, '--listen', 'web=0', '--listen', 'queue=0');
  onTestFinished(() => void child.kill('SIGKILL'));
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  await prints('stderr', 'Feeding "queue"');
  const [web, queue] = stderr.match(/http:\/\/127\.0\.0\.1:\d+/g);
  const post = async (url, body, headers) => (await fetch(url, { method: 'POST', body, headers })).status;
  expect(await post(web, '{"n":1}')).toBe(200);
  expect(await post(web, '{"n"')).toBe(400);
  expect(await post(queue, '{"n":9}', { origin: 'https://page.example' })).toBe(403);
  expect(await post(queue, '{"n":2}')).toBe(202);
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 0, stdout: 'web 1\nqueue 2\n' });
});

test.each([
  [['--feed', 'queue'], '--feed takes SPOUT=FILE'],
  [['--listen', 'web=0', '--drain'], 'cannot go with --drain'],
  [['--feed', 'queue=missing.jsonl'], 'There is no file "missing.jsonl"'],
  [['--feed', 'queue=missing*.jsonl'], 'No file matches "missing*.jsonl". Check the pattern.\n'],
])('%j is refused', async (flags, message) => {
  const { code, stderr } = await stormless('run', TOPOLOGY, ...flags);
  expect(code).not.toBe(0);
  expect(stderr).toContain(message);
});
