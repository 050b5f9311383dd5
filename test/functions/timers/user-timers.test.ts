import { BasicBolt, PermanentError, TopologyBuilder } from 'stormless';
import { expect, test } from 'vitest';
import { captureOutput, HOUR, MINUTE, records, Source, start, START_MS } from '../windows/harness.js';

/** Sets the timer `key` for `inMs` after the start, or deletes it. */
async function alarmClock(rows, ring = (_key, _context) => {}) {
  class Alarms extends BasicBolt {
    context;
    declareOutputFields(declarer) {
      declarer.declare(['key', 'afterMs']);
    }
    prepare(_conf, context) {
      this.context = context;
    }
    initState() {}
    execute({ record: { key, inMs, fails } }) {
      if (inMs === undefined) this.context.timers.delete(key);
      else this.context.timers.set(key, START_MS + inMs);
      if (fails) throw new PermanentError('undone');
    }
    async onTimer(key, collector) {
      collector.emit([key, this.context.now() - START_MS]);
      await ring(key, this.context);
    }
  }
  const source = new Source(['key', 'inMs', 'fails']);
  source.rows.push(...rows);
  const builder = new TopologyBuilder();
  builder.setSpout('source', source.spout);
  builder.setBolt('alarms', Alarms).globalGrouping('source');
  const run = await start(builder);
  return { run, rung: () => records(run, 'alarms').map(({ key }) => key) };
}

test("timers fire in order and within seconds, even past SQS's 15 minutes", async () => {
  const delays = [2 * HOUR, 5 * MINUTE, 16 * MINUTE];
  const { run } = await alarmClock(delays.map((inMs) => ({ key: { inMs }, inMs })));
  await run.advance(2 * HOUR + 5000);
  const rung = records(run, 'alarms');
  expect(rung.map(({ key }) => key.inMs)).toEqual([5 * MINUTE, 16 * MINUTE, 2 * HOUR]);
  for (const { key, afterMs } of rung)
    expect(afterMs - key.inMs).toSatisfy((lateMs) => lateMs >= 0 && lateMs < 5000);
});

test('a timer can be moved or deleted, and a failed tuple sets none', async () => {
  captureOutput();
  const { run, rung } = await alarmClock([
    { key: 'moved', inMs: MINUTE },
    { key: 'deleted', inMs: MINUTE },
    { key: 'failed', inMs: MINUTE, fails: true },
    { key: 'moved', inMs: 3 * MINUTE },
    { key: 'deleted' },
  ]);
  await run.advance(2 * MINUTE);
  expect(rung()).toEqual([]);
  await run.advance(2 * MINUTE);
  expect(rung()).toEqual(['moved']);
});

test('a task waits with one wake-up, however many timers it has', async () => {
  const costOfWaiting = async (count) => {
    const { run, rung } = await alarmClock(
      Array.from({ length: count }, (_, key) => ({ key, inMs: HOUR + key })),
    );
    const requests = () =>
      run.usage().components.__timers.sqs.requests + run.usage().components.alarms.lambda.requests;
    await run.advance(10 * MINUTE);
    const before = requests();
    await run.advance(49 * MINUTE);
    const cost = requests() - before;
    await run.advance(2 * MINUTE);
    expect(rung()).toHaveLength(count);
    return cost;
  };
  expect(await costOfWaiting(1000)).toBeLessThanOrEqual((await costOfWaiting(1)) * 1.1);
});

test('a drain leaves timers unfired', async () => {
  const { run, rung } = await alarmClock([{ key: 'a', inMs: HOUR }]);
  await run.drain();
  expect([run.acked('source'), rung()]).toEqual([[0], []]);
});

test.each([
  ['throws', () => Promise.reject(new Error('broken')), 'broken'],
  ['never returns', (context) => context.sleep(HOUR), 'did not finish'],
])(
  'an onTimer that %s is retried and then dead-lettered, and other timers fire',
  async (_how, fail, reason) => {
    captureOutput();
    const rows = [
      { key: 'bad', inMs: MINUTE },
      { key: 'good', inMs: 2 * MINUTE },
    ];
    const { run, rung } = await alarmClock(rows, (key, context) =>
      key === 'bad' ? fail(context) : undefined,
    );
    await run.advance(10 * MINUTE);
    expect(run.deadLetters()).toEqual([]);
    await run.advance(10 * MINUTE);
    expect(rung()).toEqual(['good']);
    expect(run.deadLetters()).toMatchObject([
      { values: { timer: 'bad' }, reason: expect.stringContaining(reason) },
    ]);
  },
);
