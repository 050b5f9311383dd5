import { expect, test } from 'vitest';
import { CloudWatchMonitor } from '../../../functions/aws/cloudwatch-monitor.js';

const task = { component: 'split', taskIndex: 1 };
const idle = {
  executed: 0,
  acked: 0,
  failed: 0,
  deadLettered: 0,
  emitted: new Map(),
  latencyMs: 0,
  backlogMs: 0,
};

function start() {
  const seen = { lines: [], nowMs: 0 };
  const write = (line) => seen.lines.push(JSON.parse(line));
  return {
    seen,
    monitor: new CloudWatchMonitor({
      topology: 'words',
      isDebugged: () => false,
      now: () => seen.nowMs,
      write,
    }),
  };
}

test('a log line is JSON with its component and task, whatever it is given', () => {
  const { seen, monitor } = start();
  const circular = {};
  circular.self = circular;
  monitor.log(task, 'debug', 'hidden');
  monitor.log(task, 'info', 'two\n"lines"', { big: 1n, level: 'mine' });
  monitor.log(task, 'warn', 'loop', circular);
  expect(seen.lines).toMatchObject([
    {
      level: 'INFO',
      component: 'split',
      task: 1,
      message: 'two\n"lines"',
      details: { big: '1', level: 'mine' },
    },
    { level: 'WARN', details: expect.stringContaining('Circular') },
  ]);
});

test('the tasks of an inline bolt share one line, which is written when their host reports', () => {
  const { seen, monitor } = start();
  for (const taskIndex of [0, 1])
    monitor.activity(
      { component: 'guest', taskIndex },
      { ...idle, isInline: true, acked: 2, failed: taskIndex, latencyMs: 6 },
    );
  monitor.activity(task, { ...idle, acked: 4 });
  expect(seen.lines).toMatchObject([
    { Component: 'guest', Acked: 4, Failed: 1, Latency: 3 },
    { Component: 'split', Acked: 4 },
  ]);
});

test('two components of one function may use the same name for a metric', () => {
  const { seen, monitor } = start();
  for (const [value, component] of ['host', 'guest'].entries())
    monitor.metric({ component, taskIndex: 0 }, 'size', value);
  monitor.flush();
  expect(seen.lines).toMatchObject([
    { Component: 'host', size: [0] },
    { Component: 'guest', size: [1] },
  ]);
});

test('metrics go by component, and a dry run writes none', () => {
  const { seen, monitor } = start();
  monitor.activity(task, { ...idle, backlogMs: 40 });
  const emitted = new Map(Object.entries({ default: 5, other: 2 }));
  monitor.activity(task, { ...idle, executed: 4, acked: 4, emitted, latencyMs: 10, backlogMs: 30 });
  expect(seen.lines).toMatchObject([
    { Topology: 'words', Component: 'split', Emitted: 7, Acked: 4, Latency: 2.5, Backlog: 30 },
  ]);
  expect(seen.lines[0]._aws.CloudWatchMetrics).toEqual([
    {
      Namespace: 'Stormless',
      Dimensions: [['Topology', 'Component']],
      Metrics: [
        { Name: 'Emitted', Unit: 'Count' },
        { Name: 'Acked', Unit: 'Count' },
        { Name: 'Latency', Unit: 'Milliseconds' },
        { Name: 'Backlog', Unit: 'Milliseconds' },
      ],
    },
  ]);
});

test("every value of a user's metric is written, a hundred to a line", () => {
  const { seen, monitor } = start();
  const values = Array.from({ length: 250 }, (_, index) => index);
  for (const value of values) monitor.metric(task, 'size', value);
  monitor.flush();
  monitor.flush();
  expect(seen.lines.map(({ size }) => size.length)).toEqual([100, 100, 50]);
  expect(seen.lines.flatMap(({ size }) => size)).toEqual(values);
});

test.each([
  ['size', NaN],
  ['Component', 1],
  ['', 1],
])('a metric that CloudWatch would misread is reported: "%s" = %d', (name, value) => {
  const { seen, monitor } = start();
  monitor.metric(task, name, value);
  monitor.flush();
  expect(seen.lines).toMatchObject([{ level: 'ERROR', message: expect.stringContaining('was dropped') }]);
});

test('a flood of errors costs a few lines a minute, and is counted', () => {
  const { seen, monitor } = start();
  for (let index = 0; index < 500; index++) monitor.error(task, 'execute', new Error('same'));
  expect(seen.lines).toMatchObject([{ phase: 'execute', message: 'Error: same' }]);
  for (let index = 0; index < 500; index++) monitor.error(task, 'execute', new Error(`row ${index}`));
  seen.nowMs = 60_000;
  monitor.error(task, 'execute', new Error('same'));
  expect(seen.lines).toHaveLength(1 + 5 + 1);
  expect(seen.lines.reduce((sum, { suppressed = 0 }) => sum + 1 + suppressed, 0)).toBe(1001);
});

test('errors from one line do not crowd out those from another, even with the same message', () => {
  const { seen, monitor } = start();
  const thrownAt = (line, message) =>
    Object.assign(new Error(message), { stack: `Error\n    at f (bolt.ts:${line}:1)` });
  for (let index = 0; index < 500; index++) monitor.error(task, 'execute', thrownAt(1, `row ${index}`));
  for (let line = 2; line < 100; line++) monitor.error(task, 'execute', thrownAt(line, 'row 0'));
  expect(seen.lines.map(({ stack }) => Number(/bolt.ts:(\d+)/.exec(stack)[1]))).toEqual([
    ...[1, 1, 1, 1, 1],
    ...Array.from({ length: 15 }, (_, at) => at + 2),
  ]);
});

test('each report of a full state writes the metric of its alarm, though the error is logged once', () => {
  const { seen, monitor } = start();
  for (const phase of ['stuck', 'stuck', 'execute']) monitor.error(task, phase, new Error('full'));
  const metrics = seen.lines.filter(({ _aws }) => _aws);
  const metric = {
    Topology: 'words',
    StateFull: 1,
    _aws: { CloudWatchMetrics: [{ Dimensions: [['Topology']] }] },
  };
  expect([metrics, seen.lines.length]).toMatchObject([[metric, metric], 4]);
});

test('lag is written even when a task has got nothing done', () => {
  const { seen, monitor } = start();
  monitor.activity(task, { ...idle, stateShare: 0.5 });
  monitor.activity(task, { ...idle, backlogMs: 6 * 3_600_000 });
  monitor.activity(task, { ...idle, watermarkLagMs: 4000, stateShare: 0.8125 });
  expect(seen.lines).toMatchObject([{ Backlog: 21_600_000 }, { WatermarkLag: 4000, StateShare: 81.3 }]);
  expect(seen.lines[1]._aws.CloudWatchMetrics[0].Metrics.slice(1)).toEqual([
    { Name: 'WatermarkLag', Unit: 'Milliseconds' },
    { Name: 'StateShare', Unit: 'Percent' },
  ]);
});
