import { expect, test } from 'vitest';
import { project } from '../bundle/project.js';
import { stormless } from './shell.js';

const WORD_COUNT = ['cost', 'examples/word-count/topology.ts', '-c', 'input=examples/word-count/sample.txt'];

test("the bill adds up by service and by component, at the user's prices", async () => {
  const prices = project({ 'prices.json': '{"metricMonth": 0, "clusterMonth": 1}' })('prices.json');
  const args = [...WORD_COUNT, '--rate', '0.1', '--prices', prices];
  const [text, json] = await Promise.all([stormless(...args), stormless(...args, '--json')]);
  const { dollarsPerMonth, services, components, idleCost } = JSON.parse(json.stdout);
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  expect(sum(Object.values(services))).toBeCloseTo(dollarsPerMonth, 6);
  expect(sum(Object.values(components).flatMap(Object.values))).toBeCloseTo(dollarsPerMonth, 6);
  expect(dollarsPerMonth).toBeGreaterThan(idleCost.dollarsPerMonth);
  expect(services.metrics).toBe(0);
  expect(text.stdout).toMatch(/^ {2}split( +\$[\d.]+)+$/m);
  expect(text.stdout).toContain('An always-on cluster at $1.00 a month is cheaper at any rate.');
});

test.each([
  [[], '--rate is missing'],
  [['--rate', '1,000'], 'from 0.001 to 20000, but got "1,000"'],
])('the arguments %j are refused', async (args, message) => {
  expect(await stormless(...WORD_COUNT, ...args)).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});
