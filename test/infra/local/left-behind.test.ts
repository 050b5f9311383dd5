import { readFileSync } from 'node:fs';
import { BasicBolt, FailedError, Spout, TopologyBuilder } from 'stormless';
import { expect, test } from 'vitest';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { readStateFile, writeStateFile } from '../../../infra/local/services/state-file.js';
import { StateDir } from '../../../infra/local/state-dir.js';
import { project } from '../bundle/project.js';

const HOUR_MS = 3_600_000;

class Quiet extends Spout {
  declareOutputFields(declarer) {
    declarer.declare(['line']);
  }
  open(_conf, _context, collector) {
    this.collector = collector;
  }
  nextTuple() {}
}

class Once extends Quiet {
  initState(state) {
    this.state = state;
  }
  nextTuple() {
    if (this.state.get('sent', false)) return;
    this.collector.emit(['a'], 1);
    this.state.put('sent', true);
  }
}

class Ignore extends BasicBolt {
  execute() {}
}

class Count extends BasicBolt {
  declareOutputFields(declarer) {
    declarer.declare(['line']);
  }
  prepare(_conf, context) {
    this.context = context;
  }
  initState(state) {
    this.state = state;
  }
  execute(input) {
    this.state.put(input.get('line'), this.state.get(input.get('line'), 0) + 1);
  }
}

/** `components` is a chain, with the spout first. Resolves to the warnings, and the states by id. */
async function runChain(folder, components, drive = (run) => run.drain()) {
  const builder = new TopologyBuilder();
  const ids = Object.keys(components);
  ids.forEach((id, at) => {
    if (at === 0) builder.setSpout(id, components[id]);
    else builder.setBolt(id, components[id]).shuffleGrouping(ids[at - 1]);
  });
  const lines = [];
  const dir = new StateDir(folder);
  const run = startLocalRun(builder.createTopology(), { ...dir.options, write: (line) => lines.push(line) });
  try {
    dir.resume(run.cloud, run.plan);
    await drive(run);
    dir.save(run.cloud);
    const states = {};
    for (const { id, stateful } of run.plan.components)
      if (stateful) states[id] = Object.fromEntries(await run.state(id));
    return { warnings: lines.filter((line) => line.includes('The state folder')), states };
  } finally {
    dir.close();
    await run.stop();
  }
}

const ORIGINAL = { in: Once, count: Count };
const UNTOUCHED = { warnings: [], states: { in: { sent: true }, count: { a: 1 } } };

test.each([
  [
    'renamed bolt',
    { in: Once, tally: Count },
    /state of "count", and this topology has no.*bring the old id back/,
  ],
  ['removed bolt', { in: Once }, /state of "count", and this topology has no/],
  ['bolt that is no longer stateful', { in: Once, count: Ignore }, /"count", which is no longer stateful/],
  ['renamed spout', { source: Quiet, count: Count }, /state of "in", and this topology has no/],
  ['spout that is no longer stateful', { in: Quiet, count: Count }, /"in", which is no longer stateful/],
])('the state of a %s is named at each start, and is there on going back', async (_, changed, warning) => {
  const folder = project()();
  expect(await runChain(folder, ORIGINAL)).toEqual(UNTOUCHED);
  for (let times = 0; times < 2; times++)
    expect((await runChain(folder, changed)).warnings).toEqual([expect.stringMatching(warning)]);
  const { warnings, states } = await runChain(folder, ORIGINAL);
  expect([warnings.filter((line) => !line.includes('"tally"')), states]).toEqual([[], UNTOUCHED.states]);
});

test('renaming components that have stored nothing is not remarked on', async () => {
  const folder = project()();
  await runChain(folder, { in: Quiet, count: Count, last: Ignore });
  expect((await runChain(folder, { source: Quiet, tally: Count, end: Ignore })).warnings).toEqual([]);
});

test('the timers of a bolt that comes back still fire', async () => {
  class Remind extends Count {
    execute() {
      this.context.timers.set('a', this.context.now() + HOUR_MS);
    }
    onTimer(key) {
      this.state.put(key, 'fired');
    }
  }
  const folder = project()();
  await runChain(folder, { in: Once, remind: Remind });
  await runChain(folder, { in: Once }, (run) => run.advance(2 * HOUR_MS));
  const { states } = await runChain(folder, { in: Once, remind: Remind }, (run) => run.advance(HOUR_MS));
  expect(states.remind).toEqual({ a: 'fired' });
});

test('the retries of a renamed spout with no state are named, and are there on going back', async () => {
  let sent = false;
  class Stateless extends Quiet {
    nextTuple() {
      if (!sent) this.collector.emit(['a'], 1);
      sent = true;
    }
  }
  class Fail extends Count {
    execute() {
      throw new FailedError('not yet');
    }
  }
  const folder = project()();
  await runChain(folder, { in: Stateless, count: Fail }, (run) => run.advance(120_000));
  expect((await runChain(folder, { source: Stateless, count: Count })).warnings).toEqual([
    expect.stringMatching(/1 task\(s\) of "in" that were reading or had tuples to retry/),
  ]);
  expect((await runChain(folder, { in: Stateless, count: Count })).states).toEqual({ count: { a: 1 } });
});

test.each([
  ['count words, by customer', true, '"count words, by customer"'],
  ['word-count', false, '"word-count"'],
  ['count words, by customer', false, 'the component whose id begins like "count_words__by_"'],
])('the id %j, in a file that lists ids (%s), is given as %s', async (id, listsIds, name) => {
  const path = project();
  await runChain(path(), { in: Once, [id]: Count });
  const saved = readStateFile(path('state.jsonl'));
  if (!listsIds) writeStateFile(path('state.jsonl'), { ...saved, ids: undefined });
  await runChain(path(), { in: Once });
  expect((await runChain(path(), { in: Once })).warnings).toEqual([
    expect.stringContaining(`state of ${name},`),
  ]);
});

test('a file of version 1 has its state named too', async () => {
  const text = readFileSync(new URL('fixtures/state-v1.jsonl', import.meta.url), 'utf8');
  class Stateless extends Ignore {
    declareOutputFields(declarer) {
      declarer.declare(['line']);
    }
  }
  const folder = project({ 'state.jsonl': text })();
  const { warnings } = await runChain(folder, { lines: Once, first: Stateless, second: Count }, () => {});
  expect(warnings).toEqual([expect.stringContaining('"first", which is no longer stateful')]);
});
