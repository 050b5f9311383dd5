import { BasicBolt, Spout, TopologyBuilder } from 'stormless';
import { LocalCluster } from 'stormless/local';
import { expect, test } from 'vitest';

class Sink extends BasicBolt {
  execute() {}
}

/** What a spout is told when its topology is killed after a second. `read` is its `nextTuple`. */
async function callsOf(read) {
  const calls = [];
  class Source extends Spout {
    declareOutputFields(declarer) {
      declarer.declare(['n']);
    }
    open(_conf, context, collector) {
      calls.push('open');
      Object.assign(this, { context, collector });
    }
    nextTuple() {
      return read(this, calls);
    }
    deactivate() {
      calls.push('deactivate');
    }
    async close() {
      await new Promise((resolve) => setTimeout(resolve, 5));
      calls.push('close');
    }
  }
  const builder = new TopologyBuilder();
  builder.setBolt('sink', Sink).shuffleGrouping(builder.setSpout('source', Source));
  const cluster = new LocalCluster({ virtualTime: true });
  const running = await cluster.submitTopology(
    't',
    { 'topology.max.spout.pending': 2 },
    builder.createTopology(),
  );
  await running.advance(1000);
  await cluster.shutdown();
  return calls;
}

test('a spout that is stopped in mid-run is deactivated and closed', async () => {
  expect(await callsOf(({ collector }) => void collector.emit([1], 1))).toEqual([
    'open',
    'deactivate',
    'close',
  ]);
});

test('a stop waits for the method that is under way', async () => {
  const calls = await callsOf(async ({ context }, calls) => {
    await context.sleep(1100);
    calls.push('read');
  });
  expect(calls).toEqual(['open', 'read', 'deactivate', 'close']);
});

test('a spout whose run has ended is not closed twice', async () => {
  expect(await callsOf(() => {})).toEqual(['open', 'deactivate', 'close']);
});
