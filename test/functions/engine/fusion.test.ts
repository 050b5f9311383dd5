import { FailedError, TopologyBuilder } from 'stormless';
import { expect, test } from 'vitest';
import { ascending, basic, counter, drained, forward, range, stateful } from './parts.js';

/** A spout, three stateless bolts, and a count. "check" fails every tenth tuple once. */
function pipeline(fusedIds) {
  const failed = new Set();
  const ids = [];
  const bolts = {
    twice: basic((input, collector) => range(2).forEach(() => collector.emit(input.record))),
    check: basic((input, collector) => {
      collector.emit(input.record);
      if (input.get('n') % 10 === 0 && failed.size < failed.add(input.get('n')).size)
        throw new FailedError('once');
    }),
    pass: forward,
  };
  const builder = new TopologyBuilder();
  let source = builder.setSpout('in', counter(500));
  for (const [id, bolt] of Object.entries(bolts)) {
    source = builder.setBolt(id, bolt, 2).localOrShuffleGrouping(source);
    if (fusedIds.includes(id)) source.fuse();
  }
  const count = basic(function (input) {
    ids.push(input.id);
    this.state.put(input.get('n') % 7, this.state.get(input.get('n') % 7, 0) + 1);
  }, stateful);
  builder.setBolt('count', count).globalGrouping(source).exactlyOnce();
  return { topology: builder.createTopology(), ids };
}

async function outcome(fusedIds) {
  const { topology, ids } = pipeline(fusedIds);
  const { run, acked, failed, reasons } = await drained(topology);
  const results = {
    state: await run.state('count'),
    ids: ids.sort(),
    acked: ascending(acked),
    failed: ascending(failed),
    reasons,
  };
  return { results, dollars: run.usage().dollars, queues: [...run.cloud.queueListeners.keys()] };
}

test.each([[['twice', 'check', 'pass']], [['check']], [['twice', 'pass']]])(
  'fusing %j gives the same state, ids, acks and failures for less, with no queue',
  async (fusedIds) => {
    const [plain, fused] = [await outcome([]), await outcome(fusedIds)];
    expect(plain.results).toMatchObject({ acked: range(500), failed: range(50).map((n) => 10 * n) });
    expect(fused.results).toEqual(plain.results);
    expect(fused.dollars).toBeLessThan(plain.dollars);
    expect(fused.queues.filter((queue) => fusedIds.some((id) => queue.startsWith(id)))).toEqual([]);
  },
);

test('a fused bolt that is too slow for its batch still gets through it', async () => {
  const slow = basic(function () {
    return this.context.sleep(500);
  });
  const builder = new TopologyBuilder();
  builder
    .setBolt('slow', slow)
    .noneGrouping(builder.setSpout('in', counter(100)))
    .fuse();
  const { acked, reasons } = await drained(builder.createTopology());
  expect(ascending(acked)).toEqual(range(100));
  expect(reasons[0]).toMatch(/"slow" is fused into "in" and ran out of its time/);
});

test('what cannot be fused is refused with the reason, or left alone if the whole topology was asked', async () => {
  const build = (fuse, conf) => {
    const builder = new TopologyBuilder();
    builder.setSpout('in', counter(1));
    fuse(builder.setBolt('keyed', forward).fieldsGrouping('in', ['n']));
    fuse(
      builder
        .setBolt(
          'keeps',
          basic(() => {}, stateful),
        )
        .noneGrouping('in'),
    );
    fuse(builder.setBolt('below', forward).noneGrouping('keeps'));
    fuse(builder.setBolt('plain', forward).noneGrouping('in'));
    return builder.createTopology(conf);
  };
  expect(() => build((bolt) => bolt.fuse())).toThrow(
    /"below".*"keeps" is stateful[^]*"keeps".*it is stateful[^]*"keyed".*fieldsGrouping/,
  );
  const { run } = await drained(build(() => {}, { 'stormless.fuse': true }));
  expect(run.plan.components.filter(({ host }) => host).map(({ id, host }) => [id, host])).toEqual([
    ['plain', 'in'],
  ]);
});
