import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { BasicBolt, PermanentError, resource, TopologyBuilder, WindowedBolt } from 'stormless';
import {
  DynamoDBStreamSpout,
  EventBridgeSpout,
  FileSpout,
  HttpSpout,
  KafkaSpout,
  KinesisSpout,
  S3Spout,
  SqsSpout,
} from 'stormless/connectors';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { withSources } from '../../../infra/local/sources.js';
import { StateDir } from '../../../infra/local/state-dir.js';
import { project } from '../bundle/project.js';

/** What `runOnce` left of 'a bad b' when stopped after 80 ms. */
const FIXTURE = readFileSync(new URL('fixtures/state-v1.jsonl', import.meta.url), 'utf8');

class Count extends BasicBolt {
  declareOutputFields(declarer) {
    declarer.declare(['line']);
  }
  initState(state) {
    this.state = state;
  }
  execute(input, collector) {
    const line = input.get('line');
    if (line === 'bad') throw new PermanentError('no good');
    this.state.put(line, this.state.get(line, 0) + 1);
    collector.emit({ line });
  }
}

/** Drains, or stops dead after `forMs`. The spout goes on from its place in `words`. */
async function runOnce(folder, words, { forMs = undefined, last = 'second' } = {}) {
  const builder = new TopologyBuilder();
  builder.setSpout('lines', () => new FileSpout({ path: 'unused' }));
  builder.setBolt('first', Count).shuffleGrouping('lines').exactlyOnce();
  builder.setBolt(last, Count).shuffleGrouping('first').exactlyOnce();
  const { topology } = withSources(builder.createTopology(), {
    lines: words.split(' ').map((word) => [word]),
  });
  const dir = new StateDir(folder);
  const run = startLocalRun(topology, { ...dir.options, write: () => {} });
  try {
    dir.resume(run.cloud, run.plan);
    await (forMs === undefined ? run.drain() : run.advance(forMs));
    dir.save(run.cloud);
    const letters = (await run.deadLetters()).map(({ values }) => values.line);
    return { counts: Object.fromEntries(await run.state(last)), letters };
  } finally {
    dir.close();
    await run.stop();
  }
}

test('each run goes on from the state and the dead letters of the one before', async () => {
  const folder = project()('new/folder');
  expect(await runOnce(folder, 'a bad b')).toEqual({ counts: { a: 1, b: 1 }, letters: ['bad'] });
  expect(await runOnce(folder, 'x x x a c')).toEqual({ counts: { a: 2, b: 1, c: 1 }, letters: ['bad'] });
  expect(readdirSync(folder)).toEqual(['state.jsonl']);
});

test.each([0, 1, 30])(
  'wherever a run is cut off, one %i days later counts every tuple once',
  async (days) => {
    const now = vi.spyOn(Date, 'now');
    onTestFinished(() => now.mockRestore());
    const countedAtCut = new Set();
    for (let forMs = 0; forMs <= 300; forMs += 15) {
      const folder = project()();
      now.mockReturnValue(Date.UTC(2030, 0, 1));
      countedAtCut.add((await runOnce(folder, 'a b a', { forMs })).counts.a);
      now.mockReturnValue(Date.UTC(2030, 0, 1 + days));
      expect((await runOnce(folder, 'a b a c')).counts, `cut at ${forMs} ms`).toEqual({ a: 2, b: 1, c: 1 });
    }
    expect(countedAtCut).toEqual(new Set([undefined, 2]));
  },
);

test.each([
  ['as written', FIXTURE],
  ['saved on Windows', `\ufeff${FIXTURE.replaceAll('\n', '\r\n')}\r\n`],
])('a file of version 1, %s, still delivers its pending tuples', async (_, text) => {
  const folder = project({ 'state.jsonl': text })();
  expect(await runOnce(folder, 'a bad b')).toEqual({ counts: { a: 1, b: 1 }, letters: ['bad'] });
});

test.each([
  ['empty', '', /does not begin as a state file/],
  ['foreign', '{"a":1}\n', /does not begin as a state file/],
  ['cut in a line', FIXTURE.slice(0, -200), /is damaged/],
  ['cut at a line', FIXTURE.replace(/.*\n$/, ''), /is damaged/],
  ['changed', FIXTURE.replace('"receiveCount":', '"receiveCount":7,"was":'), /is damaged/],
  ['newer', FIXTURE.replace('"version":1', '"version":2'), /format version 2.*Upgrade/],
])('a file that is %s is refused and left as it is', async (_, text, message) => {
  const path = project({ 'state.jsonl': text });
  await expect(runOnce(path(), 'a')).rejects.toThrow(message);
  expect([readdirSync(path()), readFileSync(path('state.jsonl'), 'utf8')]).toEqual([['state.jsonl'], text]);
});

test('tuples for a bolt that is gone are not thrown away', async () => {
  const path = project({ 'state.jsonl': FIXTURE });
  await expect(runOnce(path(), 'a', { last: 'renamed' })).rejects.toThrow(
    /holds tuples for the queue "second-/,
  );
  expect(readFileSync(path('state.jsonl'), 'utf8')).toBe(FIXTURE);
});

test('a folder serves one run at a time, and a killed run does not keep it', async () => {
  const path = project({ lock: `${process.ppid}\n` });
  await expect(runOnce(path(), 'a')).rejects.toThrow(`Another run, process ${process.ppid}`);
  expect(existsSync(path('lock'))).toBe(true);
  writeFileSync(path('lock'), '2147483647\n');
  expect((await runOnce(path(), 'a')).counts).toEqual({ a: 1 });
});

test('a file in place of the folder is named', () => {
  expect(() => new StateDir(project({ taken: '' })('taken'))).toThrow(/taken: it is a file/);
});

test('a drain that a later run goes on from leaves the windows open', async () => {
  const sizes = [];
  class Sizes extends WindowedBolt {
    execute(window) {
      sizes.push(window.get().length);
    }
  }
  const builder = new TopologyBuilder();
  builder.setSpout('lines', () => new FileSpout({ path: 'unused' }));
  builder.setBolt('sizes', () => new Sizes().withTumblingWindow({ count: 3 })).shuffleGrouping('lines');
  const folder = project()();
  for (const lines of [
    [['a'], ['b']],
    [['a'], ['b'], ['c']],
  ]) {
    const dir = new StateDir(folder);
    const run = startLocalRun(withSources(builder.createTopology(), { lines }).topology, dir.options);
    dir.resume(run.cloud, run.plan);
    await run.advance(5000);
    run.deactivate({ resumable: true });
    await run.drain().finally(() => run.stop());
    dir.save(run.cloud);
    dir.close();
  }
  expect(sizes).toEqual([3]);
});

const fields = ['line'];
const FED_SPOUTS = {
  sqs: () => new SqsSpout({ queue: resource('in'), fields }),
  fifo: () => new SqsSpout({ queue: resource('in'), fifo: true, fields }),
  kinesis: () => new KinesisSpout({ stream: resource('in'), fields }),
  dynamodb: () => new DynamoDBStreamSpout({ table: resource('in'), fields }),
  kafka: () => new KafkaSpout({ cluster: resource('in'), topic: 'lines', fields }),
  eventbridge: () => new EventBridgeSpout({ bus: resource('in'), pattern: { source: ['shop'] }, fields }),
  http: () => new HttpSpout({ fields }),
  s3: () => new S3Spout({ bucket: resource('in'), format: 'notifications' }),
};

/** Resolves to how many tuples this run and those before it have counted. */
async function countFed(folder, spout, drive) {
  class Total extends BasicBolt {
    initState(state) {
      this.state = state;
    }
    execute() {
      this.state.put('all', this.state.get('all', 0) + 1);
    }
  }
  const builder = new TopologyBuilder();
  builder.setSpout('in', spout);
  builder.setBolt('total', Total).globalGrouping('in').exactlyOnce();
  const dir = new StateDir(folder);
  const run = startLocalRun(builder.createTopology(), dir.options);
  try {
    dir.resume(run.cloud, run.plan);
    await drive(run);
    dir.save(run.cloud);
    return (await run.state('total')).get('all') ?? 0;
  } finally {
    dir.close();
    await run.stop();
  }
}

const RECORD = { line: 'a', key: 'a.log', body: 'a' };

test.each(Object.entries(FED_SPOUTS))(
  "a record fed to %s is not taken for an earlier run's",
  async (_, spout) => {
    const folder = project()();
    const feedTwo = (run) => run.feeds.feed('in', [RECORD, RECORD]).then(() => run.drain());
    for (const total of [2, 4, 6]) expect(await countFed(folder, spout, feedTwo)).toBe(total);
  },
);

test("a request with no idempotency key is not taken for an earlier run's, and one with a key is", async () => {
  const folder = project()();
  const post = (run) =>
    Promise.all([
      run.feeds.request('in', { body: RECORD }),
      run.feeds.request('in', { body: RECORD, headers: { 'Idempotency-Key': 'same' } }),
      run.advance(60_000),
    ]);
  for (const total of [2, 3, 4]) expect(await countFed(folder, FED_SPOUTS.http, post)).toBe(total);
});

test('a fed record that was counted just before a run was cut off is not counted again', async () => {
  const folder = project()();
  const cutOff = async (run) => {
    await run.feeds.feed('in', [RECORD]);
    while ((await run.state('total')).size === 0) await run.advance(5);
    expect(run.feeds.behind).toBe('in');
  };
  await countFed(folder, FED_SPOUTS.sqs, cutOff);
  expect(await countFed(folder, FED_SPOUTS.sqs, (run) => run.drain())).toBe(1);
});
