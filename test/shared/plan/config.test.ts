import { expect, test } from 'vitest';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { having, planOf, Relay, topologyOf } from './components.js';

const nothing = () => {};
const deployed = (conf) => planOf(nothing, {}, conf);
const SWITCH = 'storm.topology.classpath.beginning.enabled';
const cyclic = {};
cyclic.self = cyclic;

test('the wiring beats the class, which beats the deployer, who beats the module', () => {
  const Configured = having(Relay, { getComponentConfiguration: () => ({ c: 'class', d: 'class' }) });
  const plan = planOf(
    (b) => b.setBolt('bolt', Configured).addConfigurations({ d: 'wiring', c: undefined }),
    { a: 'module', b: 'module' },
    { b: 'deployer', c: 'deployer' },
  );
  expect(plan.of.bolt.conf).toEqual({ a: 'module', b: 'deployer', c: 'class', d: 'wiring' });
});

test("text from a command line is converted for known keys, and the user's keys stay text", () => {
  const plan = deployed({ 'topology.workers': '4', 'topology.debug': 'false', limit: '4' });
  expect(plan.of.words.conf).toEqual({ 'topology.workers': 4, 'topology.debug': false, limit: '4' });
  expect(plan.settings.workers).toBe(4);
});

test("a deployer's key that is nearly one of the module's earns a warning, unless that one is set too", () => {
  const warnings = (given) => planOf(nothing, { input: 'a' }, given).warnings;
  expect(warnings({ inptu: 'b' })).toEqual([expect.stringMatching(/"inptu".*Did you mean "input"/)]);
  expect(warnings({ input: 'b', input2: 'c', output: 'd' })).toEqual([]);
  expect(warnings({ output: 'd' })).toEqual([]);
});

test('null restores the default', () => {
  expect(planOf(nothing, { 'stormless.max.hops': 5 }, { 'stormless.max.hops': null }).settings.maxHops).toBe(
    1000,
  );
});

test("a CDK token passes in a user's key", () => {
  expect(deployed({ url: '${Token[TOKEN.12]}' }).of.words.conf.url).toBe('${Token[TOKEN.12]}');
});

test.each([
  ['topology.message.timeout.secs', 841, 'from 1 to 840. A spout waits'],
  ['topology.message.timeout.secs', '30s', 'to "30s", but it must be a whole number'],
  ['topology.acker.executors', '', 'must be a whole number'],
  ['topology.enable.message.timeouts', 'false', 'so they must time out'],
  ['topology.tick.tuple.freq.secs', 0.5, 'a whole number, 1 or more'],
  ['topology.debug', 'yes', 'true or false'],
  ['topology.name', 'a.b', 'no slash, backslash, dot or colon'],
  ['topology.name', '', 'no slash'],
  ['topology.classpath', ['lib', 3], 'a folder or a list of folders'],
  ['topology.workers', '${Token[TOKEN.12]}', 'cannot be a CDK token'],
  ['stormless.message.max.bytes', 1_048_577, 'to 1048576'],
  ['stormless.memory.mb', 64, 'from 128 to 10240'],
  ['stormless.concurency', 2, 'not a Stormless key. Did you mean "stormless.concurrency"?'],
  ['mine', new Date(0), 'not JSON: it is 1970'],
  ['mine', { list: [1n] }, 'not JSON: it holds 1n'],
  ['mine', NaN, 'not JSON: it is NaN'],
  ['mine', nothing, 'not JSON: it is [Function'],
  ['mine', cyclic, 'not JSON: it holds itself'],
])('a bad %s is refused (%#)', (key, value, expected) => {
  expect(() => topologyOf(nothing, { [key]: value })).toThrow(expected);
  expect(() => deployed({ [key]: value })).toThrow(expected);
});

test('a Map is refused, not read as empty', () => {
  expect(() => topologyOf(nothing, new Map([['a', 1]]))).toThrow('Give a plain object');
});

test('a component cannot set a key of the whole topology', () => {
  const wire = (_, words) => words.addConfiguration('topology.message.timeout.secs', 5);
  expect(() => topologyOf(wire)).toThrow(
    'Spout "words" sets "topology.message.timeout.secs", which holds for the whole topology',
  );
});

test.each([
  ['topology.worker.childopts', 'not JVMs'],
  ['topology.kryo.register', 'registerClass'],
  ['topology.max.spout.pendng', 'Did you mean "topology.max.spout.pending"?'],
  ['toplogy.workers', 'Did you mean "topology.workers"?'],
])('%s earns a warning that says why', (key, expected) => {
  expect(deployed({ [key]: 1 }).warnings).toEqual([expect.stringContaining(expected)]);
});

test("a bolt's key on a spout earns a warning", () => {
  const { warnings } = planOf((_, words) => words.addConfiguration('topology.tick.tuple.freq.secs', 1));
  expect(warnings).toEqual([expect.stringContaining('it is for bolts')]);
});

test('only the deployer can allow topology.classpath.beginning', () => {
  const conf = { 'topology.classpath.beginning': 'patches', 'topology.classpath': ['a', 'b'] };
  const topology = topologyOf(nothing, conf);
  expect(() => planTopology(topology)).toThrow('the deployer must allow it');
  expect(() => topologyOf(nothing, { ...conf, [SWITCH]: true })).toThrow('only the deployer may set');
  expect(() => topologyOf((_, words) => words.addConfiguration(SWITCH, true))).toThrow(
    'only the deployer may set',
  );
  expect(planTopology(topology, { [SWITCH]: 'true' }).settings).toMatchObject({
    classpathBeginning: ['patches'],
    classpath: ['a', 'b'],
  });
});

test.each([
  'rate(1 minute)',
  'rate(12 hours)',
  'cron(0/15 8-17 ? * MON-FRI *)',
  'cron(0 0 L jan,JUL ? 2030)',
  'cron(5 4 ? * 6#3 *)',
  'cron(*/5 * 3W * ? *)',
])('the schedule %s is accepted', (expression) => {
  expect(planOf((_, words) => words.schedule(expression)).of.words.trigger.expression).toBe(expression);
});

test.each([
  ['rate(30 seconds)', 'minutes, hours or days'],
  ['rate(0 minutes)', 'minutes, hours or days'],
  ['*/5 * * * *', 'six fields'],
  ['cron(0 8 * * *)', 'six fields'],
  ['cron(0 24 * * ? *)', 'hours field takes values from 0 to 23'],
  ['cron(0 8 ? * 0 *)', 'day-of-week field'],
  ['cron(0 8 * * * *)', 'must be "?"'],
])('the schedule %s is refused', (expression, expected) => {
  expect(() => topologyOf((_, words) => words.schedule(expression))).toThrow(expected);
});
