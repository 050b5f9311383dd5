import { json } from 'node:stream/consumers';
import { LocalCluster, testBolt } from 'stormless/local';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { serve, submit } from '../examples/surroundings.js';
import { project } from '../infra/bundle/project.js';
import { recipe } from './recipes.js';

const FAULTS = { duplicate: 0.1, crash: 0.05, throttle: 0.05, lostReply: 0.05, recycle: 0.1 };
const range = (length) => Array.from({ length }, (_, n) => n);

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

test.each([
  ['', { acme: 6, 'smoke-test': 1 }],
  ['smoke-test', { acme: 6 }],
])('a stage that ignores the customer "%s" stores the other totals', async (ignored, totals) => {
  const running = await submit((await recipe('totals.ts')).default);
  vi.stubEnv('IGNORED_CUSTOMER', ignored);
  await running.feed('usage', [
    { customer: 'acme', units: 2 },
    { customer: 'smoke-test', units: 1 },
    { customer: 'acme', units: 4 },
  ]);
  await running.drain();
  const { rows } = running.resource('totals');
  expect(Object.fromEntries(rows.map(({ customer, units }) => [customer, units]))).toEqual(totals);
});

describe('secrets', () => {
  const USAGE = { customer: 'acme', units: 1 };

  /** An API that takes only this key. Returns the header of each request. */
  function stubApi(key) {
    const sent = [];
    vi.stubGlobal('fetch', async (_, { headers }) => {
      sent.push(headers.Authorization);
      return new Response('', { status: headers.Authorization === `Bearer ${key}` ? 200 : 401 });
    });
    return sent;
  }

  test('a test takes the key from the variable that is bound', async () => {
    const sent = stubApi('test');
    vi.stubEnv('API_KEY', 'test');
    const report = testBolt((await recipe('report.ts')).Report, { resources: { apiKey: 'API_KEY' } });
    await report.feed([USAGE]);
    expect([sent, report.acked()]).toEqual([['Bearer test'], [USAGE]]);
  });

  test('an ARN is read from Secrets Manager once, and again when its key is refused', async () => {
    const arn = 'arn:aws:secretsmanager:us-east-1:000000000000:secret:api-key-AbCdEf';
    const asked = [];
    const secretsManager = await serve(async (_, response) => {
      asked.push((await json(response.req)).SecretId);
      response.end(JSON.stringify({ SecretString: asked.length === 1 ? 'old' : 'new' }));
    });
    vi.stubEnv('AWS_ENDPOINT_URL', secretsManager);
    const sent = stubApi('new');
    const cluster = new LocalCluster({ virtualTime: true });
    onTestFinished(() => cluster.shutdown());
    const { default: topology } = await recipe('report.ts');
    const running = await cluster.submitTopology('report', {}, topology, { resources: { apiKey: arn } });
    await running.feed('usage', [USAGE, USAGE]);
    await running.drain();
    expect(sent).toEqual(['Bearer old', 'Bearer new', 'Bearer new']);
    expect([asked, running.deadLetters()]).toEqual([[arn, arn], []]);
  });
});

describe('a backfill', () => {
  const HOUR_MS = 3_600_000;
  const timeOf = (hour) => Date.parse('2025-06-01T00:00Z') + hour * HOUR_MS;
  const eventAt = (hour, units = 1) => ({
    customer: 'acme',
    at: new Date(timeOf(hour)).toISOString(),
    units,
  });
  const lines = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');
  const daysOf = (running) =>
    running
      .resource('days')
      .rows.sort((a, b) => a.start - b.start)
      .map(({ units }) => units);

  // An event each hour. The cutover is at hour 60, the stream begins at 50, and the files of two hosts end at 70.
  const EVENTS = range(110).map((hour) => eventAt(hour));
  const ofHost = (host) => lines(EVENTS.slice(0, 70).filter((_, hour) => hour % 2 === host));

  async function start(files, options = {}, edit = undefined) {
    const path = project(files);
    const conf = { input: path('*.jsonl') };
    const { default: topology } = await recipe('daily.ts', edit);
    const running = await submit(topology, { conf, startTime: timeOf(110), ...options });
    await running.feed('usage', EVENTS.slice(50));
    return running;
  }

  test.each([1, 2, 3])('counts each event once where files and stream overlap (seed %i)', async (seed) => {
    const running = await start({ 'a.jsonl': ofHost(0), 'b.jsonl': ofHost(1) }, { seed, faults: FAULTS });
    await running.advance({ minutes: 20 });
    expect(daysOf(running)).toEqual([24, 24, 24, 24]);
    await running.drain();
    expect([daysOf(running), running.deadLetters()]).toEqual([[24, 24, 24, 24, 14], []]);
  });

  test('starts a running total from a balance', async () => {
    const running = await start({ 'balances.jsonl': lines([eventAt(59, 1000)]) }, {}, (code) =>
      code.replace(/\.window\(.*/, ''),
    );
    await running.drain();
    expect(daysOf(running)).toEqual([1050]);
  });
});

describe('a rate-limited API', () => {
  /** `answer` gets an event's id, and how often it has come. */
  async function start(count, answer) {
    const calls = [];
    vi.stubGlobal('fetch', async (_, { headers }) => {
      const id = headers['Idempotency-Key'];
      calls.push(id);
      return new Response('', answer(id, calls.filter((each) => each === id).length));
    });
    const running = await submit((await recipe('send.ts')).default);
    await running.feed(
      'usage',
      range(count).map((n) => ({ eventId: `e${n}`, customer: 'acme', units: 1 })),
    );
    return { running, calls };
  }

  test('gets at most ten requests in each second, and in the end every row', async () => {
    const { running, calls } = await start(300, () => ({ status: 200 }));
    const perSecond = [];
    for (let second = 0; second < 120; second++) {
      const before = calls.length;
      await running.advance({ seconds: 1 });
      perSecond.push(calls.length - before);
    }
    expect(Math.max(...perSecond)).toBeLessThanOrEqual(10);
    expect([new Set(calls).size, running.deadLetters()]).toEqual([300, []]);
  });

  test('is not asked again before its Retry-After, and other rows go on', async () => {
    const busy = { status: 429, headers: { 'Retry-After': '120' } };
    const { running, calls } = await start(3, (id, nth) =>
      id === 'e0' && nth === 1 ? busy : { status: 200 },
    );
    await running.advance({ seconds: 119 });
    expect(calls.toSorted()).toEqual(['e0', 'e1', 'e2']);
    await running.drain();
    expect([calls.slice(3), running.deadLetters()]).toEqual([['e0'], []]);
  });

  test('has a wrong row dead-lettered at once, and a failing one after 15 minutes', async () => {
    const { running } = await start(3, (id) => ({ status: { e0: 422, e1: 500 }[id] ?? 200 }));
    const dead = () => running.deadLetters().map(({ values }) => values.eventId);
    await running.advance({ minutes: 1 });
    expect(dead()).toEqual(['e0']);
    await running.advance({ minutes: 13 });
    expect(dead()).toEqual(['e0']);
    await running.advance({ minutes: 7 });
    expect(dead()).toEqual(['e0', 'e1']);
  });
});
