import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import {
  BasicBolt,
  Fields,
  isTick,
  resource,
  RichBolt,
  Spout,
  TopologyBuilder,
} from '../../../shared/api/index.js';
import { kindOf } from '../../../shared/model/components.js';
import { isResource } from '../../../shared/model/resource.js';
import { isTopology } from '../../../shared/model/topology.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { Relay, topologyOf, Words } from '../plan/components.js';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

async function bundlePlainJavaScript(define) {
  const entryPoints = [pathOf('fixtures/plain.js')];
  const alias = { stormless: pathOf('../../../shared/api/index.ts') };
  const { outputFiles } = await build({
    entryPoints,
    alias,
    define,
    bundle: true,
    write: false,
    minifySyntax: true,
    platform: 'node',
    format: 'esm',
  });
  const { text } = outputFiles[0];
  return {
    text,
    topology: (await import(`data:text/javascript;base64,${Buffer.from(text).toString('base64')}`)).default,
  };
}

test('the base classes bring a kind, and no hook or field', () => {
  const instances = [Spout, RichBolt, BasicBolt].map((Base) => new (class extends Base {})());
  expect([...instances, {}, null].map(kindOf)).toEqual(['spout', 'rich', 'basic', undefined, undefined]);
  for (const instance of instances) {
    expect(Reflect.ownKeys(instance)).toEqual([]);
    expect(['fail', 'initState', 'onTick', 'onTimer'].filter((hook) => hook in instance)).toEqual([]);
  }
});

test('each task gets a new component, from a class or a factory', () => {
  const topology = topologyOf((b) =>
    b.setBolt('relay', function make() {
      return new Relay();
    }),
  );
  expect(topology.instantiate('words')).toBeInstanceOf(Words);
  expect(topology.instantiate('relay')).toBeInstanceOf(Relay);
  expect(topology.instantiate('words')).not.toBe(topology.instantiate('words'));
});

class RoundRobin {
  fields = new Fields('word');
  progress = { sent: new Map([['count', [0]]]), loads: new Uint8Array(1) };
  chooseTasks() {
    return [this.progress.sent.get('count')[0]++, this.progress.loads[0]++, this.fields.size()];
  }
}

test.each([
  ['an instance', new RoundRobin()],
  ['a class', RoundRobin],
  ['a factory', () => new RoundRobin()],
])('senders share no state of a custom grouping given as %s', (_, grouping) => {
  const topology = topologyOf((b) =>
    b.setBolt('b', Relay).allGrouping('words', 'errors').customGrouping('words', grouping),
  );
  const [first, second] = [topology.customGrouping('b', 1), topology.customGrouping('b', 1)];
  expect([first.chooseTasks(), first.chooseTasks(), second.chooseTasks()]).toEqual([
    [0, 0, 1],
    [1, 1, 1],
    [0, 0, 1],
  ]);
});

test('a topology does not change with its builder or with the records given to it', () => {
  const builder = new TopologyBuilder();
  const conf = { a: 1 };
  const words = builder.setSpout('words', Words).addConfigurations(conf);
  const topology = builder.createTopology(conf);
  conf.a = 2;
  words.setNumTasks(3);
  builder.setBolt('late', Relay);
  expect(planTopology(topology).components).toMatchObject([{ id: 'words', tasks: 1, conf: { a: 1 } }]);
});

test('a plain JavaScript topology with its own copy of the library can be planned', async () => {
  const { text, topology } = await bundlePlainJavaScript({});
  expect(text).toContain('has no spout');
  expect(isTopology(topology)).toBe(true);
  expect(planTopology(topology).components.map(({ id }) => id)).toEqual(['numbers', 'sink']);
});

test("a function's bundle holds no validation", async () => {
  const { text, topology } = await bundlePlainJavaScript({ STORMLESS_FUNCTION: 'true' });
  expect(text).not.toMatch(/has no spout|stormless\.max\.hops|day-of-month/);
  expect(kindOf(topology.instantiate('sink'))).toBe('basic');
});

test("a tick is told from a user's tuple by source and stream together", () => {
  const from = (component, stream) => ({
    getSourceComponent: () => component,
    getSourceStreamId: () => stream,
  });
  expect(
    [from('__system', '__tick'), from('__system', 'default'), from('clock', '__tick')].map(isTick),
  ).toEqual([true, false, false]);
});

test('a resource has a name, and is told from a look-alike', () => {
  expect(resource('bills').name).toBe('bills');
  expect([resource('bills'), { name: 'bills' }, 'bills'].map(isResource)).toEqual([true, false, false]);
  expect(() => resource('')).toThrow('needs a name');
});
