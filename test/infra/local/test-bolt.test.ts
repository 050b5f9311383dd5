import { BasicBolt, FailedError, RichBolt, WindowedBolt } from 'stormless';
import { testBolt } from 'stormless/local';
import { expect, test } from 'vitest';
import { captureOutput } from '../../functions/windows/harness.js';

class Split extends BasicBolt {
  declareOutputFields(declarer) {
    declarer.declare(['word']);
    declarer.declareStream('blank', ['line']);
  }
  execute(input, collector) {
    const line = input.get('line');
    if (line === '') collector.emit('blank', { line });
    else for (const word of line.split(' ')) collector.emit({ word });
  }
}

class Silence extends BasicBolt {
  declareOutputFields(declarer) {
    declarer.declare(['device']);
  }
  prepare(_conf, context) {
    this.context = context;
  }
  initState(state) {
    this.readings = state;
  }
  execute(input) {
    const device = input.get('device');
    this.readings.put(device, this.readings.get(device, 0) + 1);
    if (device === 'broken') throw new FailedError('no such device');
    this.context.timers.set(device, this.context.now() + 60_000);
  }
  onTimer(device, collector) {
    collector.emit({ device });
  }
}

test('emits are read by stream, in order, with their anchors', async () => {
  const split = testBolt(Split);
  await split.feed([{ line: 'a b' }, { line: '' }]);
  await split.feed([{ line: 'c' }]);
  expect(split.emitted()).toEqual([{ word: 'a' }, { word: 'b' }, { word: 'c' }]);
  expect(split.emitted('blank')).toEqual([{ line: '' }]);
  expect(split.emits().slice(1, 3)).toEqual([
    { stream: 'default', values: { word: 'b' }, anchors: [{ line: 'a b' }] },
    { stream: 'blank', values: { line: '' }, anchors: [{ line: '' }] },
  ]);
  expect(split.acked()).toEqual([{ line: 'a b' }, { line: '' }, { line: 'c' }]);
  expect(split.failed()).toEqual([]);
});

test('a batching bolt anchors to its whole feed, and an unanchored emit has no anchors', async () => {
  class Batch extends RichBolt {
    held = [];
    declareOutputFields(declarer) {
      declarer.declare(['size']);
    }
    execute(input) {
      this.held.push(input);
    }
    onTick(collector) {
      const held = this.held.splice(0);
      collector.emit(held, { size: held.length });
      for (const tuple of held) collector.ack(tuple);
    }
  }
  const rows = Array.from({ length: 100 }, (_, n) => ({ n }));
  const batch = testBolt(Batch);
  await batch.feed(rows);
  await batch.tick();
  await batch.tick();
  expect(batch.emits().map(({ values, anchors }) => [values.size, anchors])).toEqual([
    [100, rows],
    [0, []],
    [0, []],
  ]);
  await batch.close();
});

test('a failed tuple has its reason, leaves no state and is not replayed', async () => {
  const bolt = testBolt(Silence);
  await bolt.feed([{ device: 'a' }, { device: 'broken' }, { device: 'a' }]);
  await bolt.advance(3_600_000);
  expect(bolt.failed()).toEqual([{ device: 'broken' }]);
  expect(bolt.failures()).toEqual([
    { input: { device: 'broken' }, reason: 'Bolt "bolt" threw FailedError: no such device' },
  ]);
  expect(bolt.state()).toEqual(new Map([['a', 2]]));
  expect(bolt.deadLetters()).toEqual([]);
});

test('a timer fires when its time comes and not before, however many tuples have failed', async () => {
  const bolt = testBolt(Silence, { startTime: 1000 });
  await bolt.feed([{ device: 'a' }]);
  for (let count = 0; count < 20; count++) await bolt.feed([{ device: 'broken' }]);
  expect(bolt.failed()).toHaveLength(20);
  expect(bolt.now()).toBe(1000 + 21 * 21);
  await bolt.advance(61_000 - bolt.now());
  expect(bolt.emitted()).toEqual([]);
  await bolt.advance(1);
  expect(bolt.emitted()).toEqual([{ device: 'a' }]);
});

test('tuples come from named sources and streams, and the bolt gets its configuration', async () => {
  const seen = [];
  class Sources extends BasicBolt {
    prepare(conf) {
      seen.push(conf.region);
    }
    execute(input) {
      seen.push([input.getSourceComponent(), input.getSourceStreamId(), input.record]);
    }
    cleanup() {
      seen.push('cleanup');
    }
  }
  const bolt = testBolt(Sources, {
    conf: { region: 'north' },
    inputs: { orders: ['id', 'total'], payments: { refunds: ['id'] } },
  });
  await bolt.feed('payments', 'refunds', [{ id: 1 }]);
  await bolt.feed([{ id: 2, total: 5 }]);
  await bolt.close();
  expect(seen).toEqual([
    'north',
    ['payments', 'refunds', { id: 1 }],
    ['orders', 'default', { id: 2, total: 5 }],
    'cleanup',
  ]);
});

test('a mistake in the test is refused with its fix, and the test can go on', async () => {
  const split = testBolt(Split);
  await expect(split.feed({ line: 'a' })).rejects.toThrow("as in feed([{ line: 'a b' }])");
  await expect(split.feed(['a b'])).rejects.toThrow('one record for each tuple');
  await split.feed([{ line: 'a' }]);
  await expect(split.feed([{ lien: 'a' }])).rejects.toThrow('{ inputs: { input: ["line","lien"] } }');
  await expect(split.feed('other', [{ line: 'a' }])).rejects.toThrow('no input "other", only: input');
  await expect(split.feed('input', 'late', [{ line: 'a' }])).rejects.toThrow('no input stream "late"');
  await expect(split.advance(Infinity)).rejects.toThrow('Did you mean drain()?');
  expect(() => split.emitted('blnak')).toThrow('Did you mean "blank"?');
  expect(() => testBolt(Split, { input: {} })).toThrow('Did you mean "inputs"?');
  await expect(split.feed([{ line: () => {} }])).rejects.toThrow('"line"');
  await split.feed([{ line: 'b' }]);
  expect(split.acked()).toEqual([{ line: 'a' }, { line: 'b' }]);
});

test('a bolt that cannot start rejects with its own error', async () => {
  const error = new RangeError('no key');
  class Broken extends Split {
    prepare() {
      throw error;
    }
  }
  await expect(testBolt(Broken).feed([{ line: 'a' }])).rejects.toBe(error);
});

test('a window fires when time passes its end, and an open one at a drain', async () => {
  class Sum extends WindowedBolt {
    declareOutputFields(declarer) {
      declarer.declare(['sum']);
    }
    execute(window, collector) {
      collector.emit({ sum: window.get().reduce((sum, tuple) => sum + tuple.get('n'), 0) });
    }
  }
  const sum = testBolt(() => new Sum().withTumblingWindow({ minutes: 1 }));
  await sum.feed([{ n: 1 }, { n: 2 }]);
  await sum.advance(59_000);
  expect(sum.emitted()).toEqual([]);
  await sum.advance(1000);
  expect(sum.emitted()).toEqual([{ sum: 3 }]);
  await sum.feed([{ n: 4 }]);
  await sum.drain();
  expect(sum.emitted()).toEqual([{ sum: 3 }, { sum: 4 }]);
});

test('a drain gives a bolt with a tick frequency one last tick, as it does in a topology', async () => {
  class Ticked extends Split {
    onTick(collector) {
      collector.emit({ word: 'tick' });
    }
  }
  const bolt = testBolt(Ticked, { conf: { 'topology.tick.tuple.freq.secs': 3600 } });
  await bolt.feed([{ line: 'a' }]);
  await bolt.drain();
  expect(bolt.emitted()).toEqual([{ word: 'a' }, { word: 'tick' }]);
});

test('sleep takes what advance takes, and nothing else', async () => {
  const sleptMs = [];
  class Sleeper extends BasicBolt {
    prepare(_conf, context) {
      this.context = context;
    }
    async execute(input) {
      const startMs = this.context.now();
      await this.context.sleep(input.get('time'));
      sleptMs.push(this.context.now() - startMs);
    }
  }
  captureOutput();
  const bolt = testBolt(Sleeper);
  await bolt.feed([{ time: 250 }, { time: { seconds: 2 } }]);
  expect(sleptMs).toEqual([250, 2000]);
  await expect(bolt.feed([{ time: { secs: 2 } }])).rejects.toThrow('sleep() takes milliseconds');
});

test('a reported error is read with its component and task', async () => {
  const error = new Error('odd');
  class Reporter extends BasicBolt {
    execute(_input, collector) {
      collector.reportError(error);
    }
  }
  captureOutput();
  const bolt = testBolt(Reporter);
  await bolt.feed([{ n: 1 }]);
  expect(bolt.errors()).toEqual([{ component: 'bolt', taskIndex: 0, error }]);
});
