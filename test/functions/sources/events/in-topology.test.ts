import { gzipSync } from 'node:zlib';
import { BasicBolt, FailedError, PermanentError, resource } from 'stormless';
import * as connectors from 'stormless/connectors';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { failIf, numbered, running } from './running.js';

const {
  DynamoDBStreamSpout,
  EventBridgeSpout,
  EventSpout,
  HttpSpout,
  KafkaSpout,
  KinesisSpout,
  S3Spout,
  SqsSpout,
} = connectors;
const schema = z.object({ n: z.number() });
const source = resource('source');
const MINUTE = 60_000;

const KEEPING = {
  sqs: (more) => new SqsSpout({ queue: source, schema, ...more }),
  fifo: (more) => new SqsSpout({ queue: source, fifo: true, schema, ...more }),
  kinesis: (more) => new KinesisSpout({ stream: source, schema, ...more }),
  dynamodb: (more) => new DynamoDBStreamSpout({ table: source, schema, ...more }),
  kafka: (more) => new KafkaSpout({ cluster: source, topic: 'clicks', schema, ...more }),
  eventbridge: (more) => new EventBridgeSpout({ pattern: { source: ['shop'] }, schema, ...more }),
  s3: (more) => new S3Spout({ bucket: source, format: 'jsonl', schema, ...more }),
};
const ALL = { ...KEEPING, http: (more) => new HttpSpout({ schema, ...more }) };

let objects = 0;
function feed(run, name, records) {
  const body = records.map((record) => JSON.stringify(record)).join('\n');
  return run.feed('in', name === 's3' ? [{ key: `part ${objects++}.jsonl`, body }] : records);
}
const distinct = (seen) => [...new Set(seen.map(({ n }) => n))].sort((a, b) => a - b);
const range = (count) => numbered(count).map(({ n }) => n);

class Tally extends BasicBolt {
  initState(state) {
    this.state = state;
  }
  execute({ record: { n } }) {
    this.state.put(n, this.state.get(n, 0) + 1);
  }
}
const tallying = (builder) => builder.setBolt('tally', Tally, 2).fieldsGrouping('in', ['n']).exactlyOnce();

describe.each(Object.keys(ALL))('%s', (name) => {
  test('every record arrives once, and one that does not decode is dead-lettered', async () => {
    const { run, seen } = await running(() => ALL[name]());
    await feed(run, name, [...numbered(100), { n: 'one' }, ...numbered(100, 100)]);
    await run.drain();
    expect(seen.toSorted((a, b) => a.n - b.n)).toEqual(numbered(200));
    if (!['sqs', 'eventbridge', 'http'].includes(name)) expect(seen).toEqual(numbered(200));
    expect(run.deadLetters()).toMatchObject([
      { component: 'in', reason: expect.stringMatching(/n: .*expected number/) },
    ]);
    expect(run.errors()).toEqual([]);
  });

  test.each([1, 2])('duplicates, crashes and throttles change no count (seed %i)', async (seed) => {
    const faults = { duplicate: 0.2, crash: 0.1, throttle: 0.05, lostReply: 0.02 };
    const { run } = await running(() => ALL[name](), { wire: tallying, seed, faults });
    for (let round = 0; round < 10; round++) {
      await feed(run, name, numbered(15, 15 * round));
      await run.advance(3000);
    }
    await run.drain();
    expect(run.state('tally')).toEqual(new Map(range(150).map((n) => [n, 1])));
    expect(run.deadLetters()).toEqual([]);
  });

  test("with the user's own message id, a producer's retry counts once", async () => {
    const { run } = await running(() => ALL[name]({ messageId: ({ n }) => `n${n}` }), { wire: tallying });
    await feed(run, name, numbered(3));
    await feed(run, name, numbered(3));
    await run.drain();
    expect(run.acked('in')).toHaveLength(6);
    expect([...run.state('tally').values()]).toEqual([1, 1, 1]);
  });
});

describe.each(Object.keys(KEEPING))('%s', (name) => {
  test('a poison record blocks nothing, and is dead-lettered once, by age', async () => {
    const { run, seen } = await running(() => KEEPING[name](), { check: failIf(({ n }) => n === 3) });
    await feed(run, name, numbered(20));
    await run.advance(5000);
    await feed(run, name, numbered(20, 20));
    await run.advance(5000);
    expect(seen).toHaveLength(39);
    await run.advance(14 * MINUTE);
    expect(run.deadLetters()).toEqual([]);
    await run.drain();
    expect(run.deadLetters()).toEqual([
      { component: 'in', values: { n: 3 }, reason: expect.stringContaining('no good') },
    ]);
    expect(seen).toHaveLength(39);
  });

  test('in an outage the data waits in its source, and does not age', async () => {
    let down = false;
    const conf = { 'stormless.retry.max.age.secs': 60 };
    const { run, seen } = await running(() => KEEPING[name](), { check: failIf(() => down), conf });
    await feed(run, name, numbered(200));
    await run.drain();
    down = true;
    await feed(run, name, numbered(1000, 200));
    await run.advance(3 * MINUTE);
    down = false;
    await run.drain();
    const dead = run.deadLetters().map(({ values }) => values);
    expect(dead.length).toBeGreaterThan(0);
    expect(dead.length).toBeLessThan(300);
    expect(distinct(dead)).toHaveLength(dead.length);
    expect(distinct([...seen, ...dead])).toEqual(range(1200));
  });

  test('a batch that is all poison ends as dead letters', async () => {
    const conf = { 'stormless.retry.max.age.secs': 60 };
    const { run } = await running(() => KEEPING[name](), { check: failIf(() => true), conf });
    await feed(run, name, numbered(50));
    await run.drain();
    expect(
      run
        .deadLetters()
        .map(({ values }) => values.n)
        .sort((a, b) => a - b),
    ).toEqual(range(50));
  });
});

test('a warm environment sends a large batch at once, and does not crawl up to it again', async () => {
  const { run, seen } = await running(() => KEEPING.kinesis({ batchSize: 10_000 }));
  const steps = async () => {
    const before = run.usage().components.check?.lambda.requests ?? 0;
    await run.feed('in', numbered(10_000));
    await run.drain();
    return run.usage().components.check.lambda.requests - before;
  };
  const cold = await steps();
  expect(await steps()).toBeLessThan(cold / 2);
  expect(seen).toHaveLength(20_000);
});

test('a Kafka batch that is too slow for one invocation goes on where it stopped', async () => {
  const check = (_, context) => context.sleep(200);
  const { run, seen } = await running(() => KEEPING.kafka(), { check });
  await run.feed('in', numbered(600));
  await run.drain();
  expect(run.errors().map(({ error }) => error.message)).toContainEqual(
    expect.stringContaining('must come again'),
  );
  expect(run.acked('in')).toHaveLength(600);
  expect(distinct(seen)).toEqual(range(600));
});

test('records with one key keep their order over several shards', async () => {
  const { run, seen } = await running(
    () =>
      new KinesisSpout({
        stream: source,
        fields: ['n', 'shardId'],
        decode: (body, { shardId }) => ({ ...JSON.parse(body), shardId }),
      }),
  );
  await run.feed(
    'in',
    range(200).map((n) => ({ n, user: `u${n % 10}` })),
    { key: 'user' },
  );
  await run.drain();
  expect(new Set(seen.map(({ shardId }) => shardId)).size).toBeGreaterThan(1);
  for (const user of range(10))
    expect(seen.map(({ n }) => n).filter((n) => n % 10 === user)).toEqual(
      range(20).map((at) => 10 * at + user),
    );
});

describe('decoding', () => {
  async function decoded(options, records) {
    const { run, seen } = await running(() => new KinesisSpout({ stream: source, ...options }));
    await run.feed('in', records);
    await run.drain();
    return { seen, reasons: run.deadLetters().map(({ reason }) => reason), run };
  }

  test('a valibot schema gives the fields, converts values and names what is wrong', async () => {
    const schema = v.object({
      at: v.pipe(
        v.string(),
        v.transform((text) => new Date(text)),
      ),
    });
    const { seen, reasons } = await decoded({ schema }, [{ at: '2030-01-02', extra: 1 }, { at: 5 }]);
    expect(seen).toEqual([{ at: new Date('2030-01-02') }]);
    expect(reasons).toEqual([expect.stringContaining('at: Invalid type')]);
  });

  test('JSON with a byte order mark reads the same, and a list is several tuples', async () => {
    const { seen, reasons } = await decoded({ fields: ['n'] }, ['\uFEFF{"n":0}', '[{"n":1},7,{"n":2}]']);
    expect(seen).toEqual(numbered(3));
    expect(reasons).toEqual([expect.stringMatching(/^Item 1 of .* it is 7, and not an object/)]);
  });

  test('what is not JSON, or not text, is dead-lettered as it came', async () => {
    const { run } = await decoded({ fields: ['n'] }, ['{"n":', Uint8Array.of(0xff, 1), 'null']);
    const bodies = run
      .deadLetters()
      .map(({ values: { body } }) => (typeof body === 'string' ? body : [...body]));
    expect(bodies).toEqual(['{"n":', [0xff, 1], 'null']);
  });

  test('decode may skip a record, and may ask for it again', async () => {
    let registryIsUp = false;
    const decode = async (body) => {
      if (body === '1' && !registryIsUp && (registryIsUp = true)) throw new FailedError('registry down');
      return body === 'skip' ? undefined : { n: Number(body) };
    };
    const { seen, reasons } = await decoded({ fields: ['n'], decode }, ['0', 'skip', '1', '2']);
    expect([seen, reasons]).toEqual([numbered(3), []]);
  });

  test('a record with no message id, or with a value that cannot travel, is dead-lettered', async () => {
    const decode = (body) => ({
      id: body === 'anonymous' ? undefined : body,
      n: body === 'odd' ? () => {} : 1,
    });
    const { seen, reasons } = await decoded({ fields: ['n'], decode, messageId: ({ id }) => id }, [
      'anonymous',
      'odd',
      'fine',
    ]);
    expect(seen).toHaveLength(1);
    expect(reasons).toEqual([
      expect.stringContaining('its messageId is undefined'),
      expect.stringContaining('field "n"'),
    ]);
  });

  test("a table's values come through its stream as they went in", async () => {
    const item = {
      s: '',
      n: -1.5,
      big: 2n ** 70n,
      no: false,
      nil: null,
      b: Uint8Array.of(1),
      l: [{ a: 1 }],
      ns: new Set([1, 2]),
    };
    const { run, seen } = await running(
      () => new DynamoDBStreamSpout({ table: source, fields: Object.keys(item) }),
    );
    await run.feed('in', [item]);
    await run.feed('in', [item], { eventName: 'REMOVE' });
    await run.drain();
    expect(seen).toEqual([item]);
  });
});

describe('S3', () => {
  test('gzipped CSV is read as FileSpout reads it, and a broken row names its key and line', async () => {
    const { run, seen } = await running(
      () => new S3Spout({ bucket: source, format: 'csv', fields: ['id', 'total'] }),
    );
    await run.feed('in', [
      { key: 'día 1+2.csv.gz', body: gzipSync('\uFEFFID;Total\r\n1;5\r\n2;6;7;8\r\n3;9') },
    ]);
    await run.drain();
    expect(seen).toEqual([
      { id: '1', total: '5' },
      { id: '3', total: '9' },
    ]);
    expect(run.deadLetters()).toMatchObject([{ values: { file: 's3://source/día 1+2.csv.gz', line: 3 } }]);
  });

  test('an object that takes several invocations is read once, no faster than the bolts go', async () => {
    let mostAhead = 0;
    const check = (_, context) => {
      mostAhead = Math.max(mostAhead, run.tuples('in').length - seen.length);
      return context.sleep(100);
    };
    const { run, seen } = await running(() => new S3Spout({ bucket: source }), { check });
    const lines = range(1500).map(String);
    await run.feed('in', [{ key: 'big.log', body: lines.join('\n') }]);
    await run.drain();
    expect(run.usage().components.in.lambda.requests).toBeGreaterThan(2);
    expect(seen.map(({ line }) => line)).toEqual(lines);
    expect(mostAhead).toBeLessThan(300);
  });

  test('an object that is overwritten or is not text is dead-lettered, and the others are read', async () => {
    const { run, seen } = await running(() => new S3Spout({ bucket: source }));
    const zip = Buffer.from('504b0304', 'hex');
    await run.feed('in', [
      { key: 'a', body: 'old' },
      { key: 'z', body: zip },
      { key: 'dir/', body: '' },
      { key: 'a', body: 'new' },
    ]);
    await run.drain();
    expect(seen).toEqual([{ line: 'new' }]);
    expect(run.deadLetters().map(({ reason }) => reason)).toEqual([
      expect.stringContaining('overwritten'),
      expect.stringContaining('zip archive'),
    ]);
  });

  test('notifications alone are emitted with no object read, for the keys that match', async () => {
    const { run, seen } = await running(
      () => new S3Spout({ bucket: source, format: 'notifications', suffix: '.png' }),
    );
    await run.feed('in', [
      { key: 'my cat.png', body: 'abc' },
      { key: 'notes.txt', body: 'x' },
    ]);
    await run.drain();
    expect(seen).toMatchObject([{ bucket: 'source', key: 'my cat.png', sizeBytes: 3 }]);
    expect(run.usage().s3.requests).toBe(0);
  });
});

describe('HTTP', () => {
  const check = ({ n }, context) => {
    if (n === 13) throw new FailedError('secret detail');
    if (n === 66) throw new PermanentError('secret detail');
    return context.sleep(2000);
  };

  test.each([
    [{ body: { n: 1 } }, 200, 1],
    [{ body: numbered(2) }, 200, 2],
    [{ body: '{"n":1}\r\n\r\n{"n":2}', headers: { 'Content-Type': 'application/x-ndjson' } }, 200, 2],
    [{ body: '{"n":' }, 400, 0],
    [{ body: [{ n: 1 }, { n: 'two' }] }, 400, 1],
    [{}, 400, 0],
    [{ method: 'GET' }, 405, 0],
    [{ body: { n: 66 } }, 422, 0],
    [{ body: [{ n: 1 }, { n: 13 }] }, 503, 1],
  ])('%j is answered %i when its trees have ended', async (request, status, finished) => {
    const { run, seen } = await running(() => ALL.http(), { check });
    const { statusCode, body } = await run.request('in', request);
    expect([statusCode, seen.length]).toEqual([status, finished]);
    expect(body).not.toContain('secret');
  });

  test("nothing is kept of a failed request, and one caller's failures shut no other out", async () => {
    const { run } = await running(() => ALL.http(), { check });
    for (let tries = 0; tries < 12; tries++) await run.request('in', { body: { n: 13 } });
    const failures = run.failed('in').length;
    expect(await run.request('in', { body: { n: 1 } })).toMatchObject({ statusCode: 200 });
    await run.advance(20 * MINUTE);
    expect([run.failed('in').length, run.deadLetters()]).toEqual([failures, []]);
  });

  test('a request sent again counts once with an idempotency key, and twice without', async () => {
    const { run } = await running(() => ALL.http(), { wire: tallying });
    for (let tries = 0; tries < 2; tries++) {
      await run.request('in', { body: numbered(2), headers: { 'Idempotency-Key': 'abc' } });
      await run.request('in', { body: { n: 9 } });
    }
    expect(run.state('tally')).toEqual(
      new Map([
        [0, 1],
        [1, 1],
        [9, 2],
      ]),
    );
  });
});

test("a user's own spout on the base class gets the same retries and dead letters", async () => {
  class Mail extends EventSpout {
    declareOutputFields(declarer) {
      declarer.declare(['n']);
    }
    split({ mails }) {
      return mails.map((data) => ({ id: `mail-${data}`, data }));
    }
    read({ id, data }, collector) {
      if (data < 0) throw new PermanentError('negative');
      collector.emit({ n: data }, id);
    }
  }
  let failures = 5;
  const { run, seen } = await running(Mail, { check: failIf(({ n }) => n === 0 && failures-- > 0) });
  await run.feed('in', [{ mails: [0, -1, 1] }]);
  await run.drain();
  expect(seen).toEqual([{ n: 1 }, { n: 0 }]);
  expect(run.deadLetters()).toMatchObject([{ values: { id: 'mail--1', data: -1 } }]);
});

test.each([
  [() => new SqsSpout({ queue: 'orders', schema }), "queue: resource('orders')"],
  [() => new SqsSpout({ queue: source }), 'Give the spout "fields"'],
  [
    () => new SqsSpout({ queue: source, schema: schema.transform(({ n }) => ({ m: n })) }),
    'Give the spout "fields"',
  ],
  [() => new SqsSpout({ queue: source, schema: {} }), 'must be a Standard Schema'],
  [() => KEEPING.sqs({ batchsize: 5 }), 'Did you mean "batchSize"?'],
  [() => KEEPING.sqs({ batchWindowSecs: 0 }), '"batchWindowSecs" is 0'],
  [() => KEEPING.fifo({ batchSize: 11 }), 'from 1 to 10'],
  [() => KEEPING.kinesis({ startingPosition: 'EARLIEST' }), 'TRIM_HORIZON, LATEST'],
  [() => KEEPING.kafka({ topic: undefined }), '"topic" is undefined'],
  [() => KEEPING.eventbridge({ pattern: {} }), '"pattern" must say'],
  [() => KEEPING.dynamodb({ events: ['DELETE'] }), 'INSERT, MODIFY, REMOVE'],
  [() => new S3Spout({ bucket: source, format: 'csv' }), 'needs "fields"'],
  [() => ALL.http({ auth: false }), 'iam, none'],
  [() => Object.assign(KEEPING.sqs(), { fail() {} }), 'has a fail method'],
])('a wrong option is refused before anything runs: %#', async (spout, message) => {
  await expect(running(spout)).rejects.toThrow(message);
});

test('what cannot be fed is refused, with what can', async () => {
  const { run } = await running(() => KEEPING.s3());
  await expect(run.feed('check', [])).rejects.toThrow('Feed one of: in.');
  await expect(run.feed('in', { key: 'a' })).rejects.toThrow('takes a list of records');
  await expect(run.feed('in', ['text'])).rejects.toThrow('is fed objects');
  await expect(run.request('in', {})).rejects.toThrow('takes no HTTP requests');
});
