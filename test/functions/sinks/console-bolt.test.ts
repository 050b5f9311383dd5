import { ConsoleBolt } from 'stormless/connectors';
import { expect, onTestFinished, test, vi } from 'vitest';
import { drive, runSink, tuplesOf } from './harness.js';

function stdout({ isTTY = false, error } = {}) {
  const written = [];
  const wasTTY = process.stdout.isTTY;
  process.stdout.isTTY = isTTY;
  const spy = vi.spyOn(process.stdout, 'write').mockImplementation((text, done) => {
    written.push(text);
    done(error);
    return true;
  });
  onTestFinished(() => {
    process.stdout.isTTY = wasTTY;
    spy.mockRestore();
  });
  return () => written.join('');
}

const RAW = 'é\t\x1b[2J\x9b\x7f\r\n\u202e';
const raw = () => new ConsoleBolt({ format: ({ text }) => text });

test('each row is a line of JSON, and is acked', async () => {
  const printed = stdout();
  const run = await runSink(ConsoleBolt, [{ word: 'a\nb', n: 1n }, { word: 'c' }]);
  expect(printed()).toBe('{"word":"a\\nb","n":"1"}\n{"word":"c"}\n');
  expect(run.acked('rows')).toEqual([0, 1]);
});

test('a pipe gets formatted text as it is', async () => {
  const printed = stdout();
  await runSink(raw, [{ text: RAW }]);
  expect(printed()).toBe(`${RAW}\n`);
});

test('a terminal gets no control character but the tab', async () => {
  const printed = stdout({ isTTY: true });
  await runSink(raw, [{ text: RAW }]);
  await runSink(ConsoleBolt, [{ text: RAW }]);
  const [formatted, json] = printed().split('\n');
  expect(formatted).toBe('é\t\\u001b[2J\\u009b\\u007f\\u000d\\u000a\\u202e');
  expect(json).toMatch(/^[ -~é]+$/);
  expect(JSON.parse(json)).toEqual({ text: RAW });
});

test('a line that could not be written is not acked', async () => {
  const tuples = await tuplesOf([{ n: 1 }]);
  stdout({ error: new Error('ENOSPC') });
  const sink = await drive(new ConsoleBolt(), {});
  await sink.step(tuples);
  expect([sink.acked, sink.failed]).toEqual([[], [{ row: { n: 1 }, error: 'Error: ENOSPC' }]]);
});
