import { check, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { INVOCATION_LOG_BYTES, logDollars } from '../../infra/cost/cloudwatch.js';
import { PRICES } from '../../infra/local/prices.js';
import { plainAtFullLoad } from './jobs/plain.js';
import { roundTrips } from './jobs/steps.js';
import { judge, withReport } from './report.js';
import { wordsOf } from './workloads/bare.js';
import { rowsOf } from './workloads/inputs.js';

const row = (measured, value, target) =>
  judge('s', { measure: 'A $1 test', unit: 'ms', measured, peer: { name: 'peer', value }, target });

test('a target is met only by its figure, and never without its peer', () => {
  const twice = { of: 'ratio', is: 'at least', bound: 2 };
  const under = { of: 'measured', is: 'under', bound: 5 };
  const rows = [
    row(4, 2, twice),
    row(3, 2, twice),
    row(4, undefined, twice),
    row(NaN, 2, twice),
    row(5, 1, under),
  ];
  expect(rows.map(({ verdict }) => verdict)).toEqual(['met', 'missed', 'skipped', 'missed', 'missed']);
});

test('the page gets the figures between its markers, misses shown, and stays formatted', async () => {
  const path = 'docs/cost.md';
  const rows = [row(3, 2, { of: 'ratio', is: 'at most', bound: 1 })];
  const report = { version: 1, date: '2030-01-01', machine: 'a laptop', quick: false, rows };
  const page = await withReport(
    'Before\n\n<!-- bench:start -->\nold\n<!-- bench:end -->\n\nAfter\n',
    path,
    report,
  );
  expect(page).toMatch(/^Before\n.*A \$1 test.*1\.5x.*\*\*missed\*\*.*\nAfter\n$/s);
  expect(page).not.toContain('old');
  expect(await withReport(page, path, report)).toBe(page);
  expect(await check(page, { ...(await resolveConfig(path)), filepath: path })).toBe(true);
  await expect(withReport('No markers', path, report)).rejects.toThrow('bench:start');
});

test('the plain design is billed little more than its requests, with full batches, come to', async () => {
  const lines = 1000;
  const text = rowsOf('text');
  const hops = lines * (1 + wordsOf(text).length / text.length);
  const perTen =
    3 * PRICES.sqsStandardRequest + PRICES.lambdaInvocation + logDollars(INVOCATION_LOG_BYTES, PRICES);
  const requests = (lines + hops) * PRICES.dynamodbWriteUnit + (hops / 10) * perTen;
  const ratio = (await plainAtFullLoad(lines)) / requests;
  expect(ratio).toBeGreaterThan(0.9);
  expect(ratio).toBeLessThan(1.15);
});

test('a stateless step sends its output in its second round trip', async () => {
  expect(await roundTrips()).toEqual(['dynamodb', 'sqs']);
});
