// Where a local run could quietly give a wrong answer, or none.
import { BasicBolt, RichBolt, Spout, TopologyBuilder } from 'stormless';
import { completeTopology, LocalCluster, testBolt } from 'stormless/local';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { TestSpout } from '../../../infra/local/test-bolt/inputs.js';

const START_MS = Date.UTC(2030, 0, 1);

class Words extends Spout {
  declareOutputFields(declarer) {
    declarer.declare(['word']);
  }
  nextTuple() {}
}

class Idle extends BasicBolt {
  execute() {}
}

function topologyOf(bolt, tasks = 1) {
  const builder = new TopologyBuilder();
  builder.setBolt('bolt', bolt, tasks).shuffleGrouping(builder.setSpout('words', Words));
  return builder.createTopology();
}

const wordsOf = (count) => ({ words: Array(count).fill({ word: 'a' }) });

function submit(topology) {
  const cluster = new LocalCluster({ virtualTime: true });
  onTestFinished(() => cluster.shutdown());
  return cluster.submitTopology('test', {}, topology);
}

let stderr;
const printed = () => stderr.mock.calls.map(([line]) => line);
beforeEach(() => {
  stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  return () => stderr.mockRestore();
});

describe('state', () => {
  test.each([['a'], [['a', 1]], [{ user: 'a' }]])(
    'the key %j in two tasks is never merged away',
    async (key) => {
      class Count extends BasicBolt {
        initState(state) {
          this.state = state;
        }
        execute() {
          this.state.put(key, this.state.get(key, 0) + 1);
        }
      }
      const run = await completeTopology(topologyOf(Count, 2), { sources: wordsOf(30) });
      expect(() => run.state('bolt')).toThrow(
        /Tasks 0 and 1 of "bolt" both hold.*state\("bolt", taskIndex\)/,
      );
      const entries = [0, 1].flatMap((task) => [...run.state('bolt', task)]);
      expect(entries.map(([each]) => each)).toEqual([key, key]);
      expect(entries[0][1] + entries[1][1]).toBe(30);
      for (const task of [2, -1, 0.5, 'length'])
        expect(() => run.state('bolt', task)).toThrow('Its task indexes run from 0 to 1');
    },
  );
});

describe('work that nobody awaited', () => {
  let emitLate;
  class Careless extends BasicBolt {
    declareOutputFields(declarer) {
      declarer.declare(['word']);
    }
    execute(input, collector) {
      emitLate = () => collector.emit(input.record);
    }
  }

  test.each([
    ['the run has ended', () => completeTopology(topologyOf(Careless), { sources: wordsOf(1) })],
    [
      'its environment was recycled',
      async () => {
        const bolt = testBolt(Careless);
        await bolt.feed([{ word: 'a' }]);
        await bolt.advance({ minutes: 10 });
        return bolt;
      },
    ],
  ])('an emit after %s is printed and listed', async (_, start) => {
    const run = await start();
    emitLate();
    const complaint = expect.stringContaining('called emit after its step');
    expect([run.errors().map(({ error }) => error.message), printed()]).toEqual([[complaint], [complaint]]);
  });
});

describe('the last tick', () => {
  class Sum extends BasicBolt {
    declareOutputFields(declarer) {
      declarer.declare(['sum']);
    }
    getComponentConfiguration() {
      return { 'topology.tick.tuple.freq.secs': 3600 };
    }
    initState(state) {
      this.state = state;
    }
    execute(input) {
      this.state.put('sum', this.state.get('sum', 0) + (input.record.sum ?? 1));
    }
    onTick(collector) {
      if (this.state.has('sum')) collector.emit({ sum: this.state.get('sum') });
      this.state.delete('sum');
    }
  }

  test('reaches every task, upstream first, so that counts pass through a chain of ticking bolts', async () => {
    const builder = new TopologyBuilder();
    builder.setBolt('total', Sum).globalGrouping('parts');
    builder.setBolt('parts', Sum, 3).shuffleGrouping(builder.setSpout('words', Words));
    const startTime = START_MS + 600_000;
    const run = await completeTopology(builder.createTopology(), { sources: wordsOf(30), startTime });
    expect(run.tuples('parts')).toHaveLength(3);
    expect(run.tuples('total').map(({ record }) => record)).toEqual([{ sum: 30 }]);
  });
});

describe('schedules', () => {
  async function scheduled(expression) {
    const minutes = [];
    class Timed extends Spout {
      open(_conf, context) {
        minutes.push(Math.floor((context.now() - START_MS) / 60_000));
      }
      nextTuple() {}
    }
    const builder = new TopologyBuilder();
    builder.setSpout('timed', Timed).schedule(expression);
    return { minutes, running: await submit(builder.createTopology()) };
  }

  test.each([
    ['cron(0 8 * * ? *)', [480]],
    ['rate(5 hours)', [0, 300]],
  ])('%s fires when it would on AWS, and a later drain adds no firing', async (expression, expected) => {
    const { minutes, running } = await scheduled(expression);
    await running.advance({ hours: 9 });
    await running.drain();
    expect(minutes).toEqual(expected);
  });

  test('a drain wakes a cron spout that has not fired yet', async () => {
    const { minutes, running } = await scheduled('cron(0 8 * * ? *)');
    await running.drain();
    expect(minutes).toEqual([0]);
  });

  test('an idle bolt under test has no spout woken for it as time passes', async () => {
    const bolt = testBolt(Idle);
    await bolt.feed([{ word: 'a' }]);
    await bolt.advance({ hours: 1 });
    const opened = vi.spyOn(TestSpout.prototype, 'open');
    onTestFinished(() => opened.mockRestore());
    await bolt.advance({ hours: 96 });
    expect(opened).toHaveBeenCalledTimes(1);
  });
});

describe('arguments', () => {
  test('submitTopology with no conf says so', async () => {
    await expect(new LocalCluster().submitTopology('test', topologyOf(Idle))).rejects.toThrow(
      'missing "conf"',
    );
  });

  test('advance takes one unit of time, and nothing else', async () => {
    const bolt = testBolt(Idle);
    for (const time of [{ hours: 1 }, { minutes: 1.5 }, { seconds: 2 }, 3]) await bolt.advance(time);
    expect(bolt.now() - START_MS).toBe(3_692_003);
    for (const time of [{ mins: 1 }, { count: 1 }, { seconds: -1 }, { hours: 1, minutes: 1 }, '5', NaN, null])
      await expect(bolt.advance(time)).rejects.toThrow('a duration such as { minutes: 5 }');
  });
});

describe('a clock at real speed', () => {
  const told = () => new Promise((resolve) => stderr.mockImplementation(resolve));

  class Waiting extends BasicBolt {
    execute() {
      return told();
    }
  }

  class Holding extends RichBolt {
    prepare(_conf, _context, collector) {
      this.collector = collector;
    }
    execute(input) {
      const timer = setInterval(() => {}, 1_000_000);
      void told().then(() => {
        clearInterval(timer);
        this.collector.ack(input);
      });
    }
  }

  test.each([
    ['a promise from a method of "bolt"', Waiting],
    ['"bolt" to ack or fail its tuples', Holding],
  ])('says in one line that it waits for %s', async (cause, bolt) => {
    const run = await completeTopology(topologyOf(bolt), { sources: wordsOf(1) });
    expect(printed()).toEqual([expect.stringContaining(`at real speed while it waits for ${cause}`)]);
    expect([run.acked('words'), run.failed('words')]).toEqual([[0], []]);
  });
});
