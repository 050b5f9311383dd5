import { randomBytes } from 'node:crypto';
import { BasicBolt, FailedError, resource, TopologyBuilder } from 'stormless';
import { FileSpout, KinesisSpout } from 'stormless/connectors';
import { expect, onTestFinished, test } from 'vitest';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { readStateFile, writeStateFile } from '../../../infra/local/services/state-file.js';
import { LONGEST_INVOCATION_MS } from '../../../infra/local/services/transit-collector.js';
import { withSources } from '../../../infra/local/sources.js';
import { StateDir } from '../../../infra/local/state-dir.js';
import { DEAD_LETTER_QUEUE, TIMER_QUEUE } from '../../../shared/plan/names.js';
import { encodeControl } from '../../../shared/wire/control.js';
import { project } from '../bundle/project.js';

const TUPLES = 12;
const noise = (bytes) => randomBytes(bytes).toString('base64');
const isInTransit = (key) => key?.startsWith('transit/');
const inTransit = ({ cloud }) => [...cloud.blobs.entries()].map(([key]) => key).filter(isInTransit);

class Pass extends BasicBolt {
  declareOutputFields(declarer) {
    declarer.declare(['line']);
  }
  execute(input, collector) {
    collector.emit(input.record);
  }
}

class Total extends BasicBolt {
  initState(state) {
    this.state = state;
  }
  execute() {
    this.state.put('all', this.state.get('all', 0) + 1);
  }
}

function start(topology, options) {
  const run = startLocalRun(topology, { write: () => {}, ...options });
  onTestFinished(() => run.stop());
  return run;
}

/** Every envelope is too long for a message. */
function startLarge(options = {}, tuples = TUPLES) {
  const builder = new TopologyBuilder();
  builder.setSpout('lines', () => new FileSpout({ path: 'unused' }));
  builder.setBolt('pass', Pass, 3).shuffleGrouping('lines');
  builder.setBolt('total', Total).globalGrouping('pass').exactlyOnce();
  const lines = Array.from({ length: tuples }, () => [noise(2000)]);
  const { topology } = withSources(builder.createTopology(), { lines });
  return start(topology, { conf: { 'stormless.message.max.bytes': 1024 }, ...options });
}

test('the object of a large envelope goes with its message', async () => {
  const run = startLarge();
  await run.until(() => inTransit(run).length > 0);
  await run.drain();
  expect([(await run.state('total')).get('all'), inTransit(run)]).toEqual([TUPLES, []]);
});

test.each([
  { duplicate: 0.5 },
  { zombie: 0.3 },
  { lostReply: 0.2 },
  { crash: 0.2, partialSend: 0.2, delay: 0.2 },
])(
  'under %j no object goes while it may be read, and none stays',
  async (faults) => {
    for (let seed = 1; seed <= 8; seed++) {
      const run = startLarge({ faults, seed });
      const { blobs } = run.cloud;
      const get = blobs.get.bind(blobs);
      const missed = [];
      blobs.get = async (key) => (await get(key)) ?? void missed.push(key);
      await run.drain();
      await run.advance(LONGEST_INVOCATION_MS + 5 * 60_000);
      const total = (await run.state('total')).get('all');
      expect({ total, missed, left: inTransit(run) }, `seed ${seed}`).toEqual({
        total: TUPLES,
        missed: [],
        left: [],
      });
    }
  },
  60_000,
);

test.each(['lostReply', 'zombie'])(
  'under %s, a send repeated after its message has gone finds its object',
  async (fault) => {
    const { blobs, queues } = startLarge({ faults: { [fault]: 0.1 } }, 0).cloud;
    queues.createQueue({ name: 'standard', visibilityMs: 1000 });
    await blobs.put('transit/a', Uint8Array.of(1));
    await queues.send('standard', [{ body: '@transit/a' }]);
    queues.delete('standard', [queues.receive('standard', 1)[0].receipt]);
    await queues.send('standard', [{ body: '@transit/a' }]);
    expect(await blobs.get('transit/a')).toEqual(Uint8Array.of(1));
  },
);

test('a large deferred tuple keeps its object through the timer queue, and no longer', async () => {
  const line = noise(150_000);
  const seen = [];
  let failing = true;
  class Flaky extends BasicBolt {
    execute(input) {
      if (failing) throw new FailedError('not yet');
      seen.push(input.get('line'));
    }
  }
  const builder = new TopologyBuilder();
  builder.setSpout('in', () => new KinesisSpout({ stream: resource('in'), fields: ['line'] }));
  builder.setBolt('flaky', Flaky).globalGrouping('in');
  const run = start(builder.createTopology());
  await run.feeds.feed('in', [{ line }]);
  await run.until(() =>
    [...run.cloud.queues.peek(TIMER_QUEUE)].some(({ body }) => body.includes('transit/')),
  );
  failing = false;
  await run.drain();
  expect([seen, await run.deadLetters(), inTransit(run)]).toEqual([[line], [], []]);
});

test('an object stays while a message in the dead-letter queue points to it, and an unsent one does not', async () => {
  const run = startLarge({}, 0);
  const { blobs, queues } = run.cloud;
  const redrive = { queue: DEAD_LETTER_QUEUE, maxReceiveCount: 1 };
  queues.createQueue({ name: 'poisoned.fifo', visibilityMs: 0, redrive });
  const keys = ['transit/envelope', 'transit/parcel', 'transit/unsent'];
  for (const key of keys) await blobs.put(key, Uint8Array.of(1));
  await run.advance(15 * 60_000);
  expect(inTransit(run)).toEqual(keys);

  queues.restore('poisoned.fifo', {
    body: '@transit/envelope',
    groupId: 'g',
    receiveCount: 1,
    visibleAtMs: 0,
  });
  expect(queues.receive('poisoned.fifo', 1)).toEqual([]);
  const message = { kind: 'replay', blob: 'transit/parcel' };
  await queues.send(TIMER_QUEUE, [
    { body: encodeControl({ kind: 'timer', dueMs: 0, component: 'gone', message }) },
  ]);
  await run.advance(2 * LONGEST_INVOCATION_MS);
  expect([queues.depth(DEAD_LETTER_QUEUE), inTransit(run)]).toEqual([2, keys.slice(0, 2)]);
});

test('wherever a run is cut off, its folder holds just the objects that its messages point to', async () => {
  let mostSaved = 0;
  for (let forMs = 0; forMs <= 400; forMs += 20) {
    const path = project();
    const first = new StateDir(path());
    const cut = startLarge(first.options);
    await cut.advance(forMs);
    first.save(cut.cloud);
    first.close();
    const saved = readStateFile(path('state.jsonl'));
    const objects = saved.records
      .map(({ blob }) => blob)
      .filter(isInTransit)
      .sort();
    const pointers = saved.records
      .map(({ body }) => body?.slice(1))
      .filter(isInTransit)
      .sort();
    expect(objects, `cut at ${forMs} ms`).toEqual(pointers);
    mostSaved = Math.max(mostSaved, objects.length);

    // As release 0.1.0 left them.
    const records = [{ blob: 'transit/leftover', bytes: 'AQ==' }, ...saved.records];
    writeStateFile(path('state.jsonl'), { ...saved, records });
    const second = new StateDir(path());
    const run = startLarge(second.options);
    second.resume(run.cloud, run.plan);
    second.close();
    expect(inTransit(run).sort()).toEqual(pointers);
    await run.drain();
    expect([await run.deadLetters(), inTransit(run).filter((key) => pointers.includes(key))]).toEqual([
      [],
      [],
    ]);
  }
  expect(mostSaved).toBeGreaterThan(0);
});
