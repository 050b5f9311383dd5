import { check, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { INVOCATION_LOG_BYTES, logDollars } from '../../infra/cost/cloudwatch.js';
import { PRICES } from '../../infra/local/prices.js';
import { plainAtFullLoad } from './jobs/plain.js';
import { roundTrips } from './jobs/steps.js';
import { inSection, withReport } from './report.js';
import { wordsOf } from './workloads/bare.js';
import { rowsOf } from './workloads/inputs.js';
import { MONTH_MS } from '../../infra/cost/month.js';
import { chartOf } from './chart.js';
import { oneFunctionAtRate } from './jobs/one-function.js';

const row = (section, measure, more = {}) =>
  inSection(section, { measure, unit: 'ms', measured: 3, peer: { name: 'peer', value: 2 }, ...more });
const marked = (names) => `<!-- bench:start${names} -->\nold\n<!-- bench:end -->\n`;

test('a page gets the sections that its markers name, with their warnings, and stays formatted', async () => {
  const path = 'docs/cost.md';
  const rows = [row('a', 'A $1 test'), row('b', 'Second', { warning: 'fell behind' }), row('c', 'Elsewhere')];
  const report = { version: 1, date: '2030-01-01', machine: 'a laptop', quick: false, rows };
  const page = await withReport(
    `Before\n\n${marked('')}\nBetween\n\n${marked(' b a')}\nAfter\n`,
    path,
    report,
  );
  expect(page).toMatch(
    /^Before\n.*a laptop.*Between.*Second.*\*\*fell behind\*\*.*A \$1 test.*1\.5x.*\nAfter\n$/s,
  );
  expect(page).not.toMatch(/old|Elsewhere/);
  expect(await withReport(page, path, report)).toBe(page);
  expect(await check(page, { ...(await resolveConfig(path)), filepath: path })).toBe(true);
  await expect(withReport('No markers', path, report)).rejects.toThrow('bench:start');
  await expect(withReport(marked(' d'), path, report)).rejects.toThrow('"d"');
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

test('the functions that are written by hand are billed little more than their requests', async () => {
  const perBatch = PRICES.lambdaInvocation + logDollars(INVOCATION_LOG_BYTES, PRICES);
  const perSecond = {
    idempotent: perBatch + 20 * 2 * PRICES.dynamodbWriteUnit,
    floor: perBatch + PRICES.dynamodbReadUnit + PRICES.dynamodbWriteUnit,
  };
  for (const [design, dollars] of Object.entries(perSecond)) {
    const ratio = (await oneFunctionAtRate(design, 20, 60_000)) / ((dollars * MONTH_MS) / 1000);
    expect(ratio).toBeGreaterThan(0.8);
    expect(ratio).toBeLessThan(1.15);
  }
});

test('the chart puts each power of ten an equal step from the last, and labels apart', () => {
  const svg = chartOf({
    rising: [
      [1, 1],
      [10, 10],
      [100, 100],
    ],
    level: [
      [1, 100],
      [100, 100],
    ],
  });
  expect(svg).toContain('points="78,370 334,195 590,20"');
  expect([...svg.matchAll(/y="(\d+)" fill="#\w+">(\w+)/g)].map(([, y, name]) => [name, y])).toEqual([
    ['rising', '24'],
    ['level', '39'],
  ]);
});

test('a stateless step sends its output in its second round trip', async () => {
  expect(await roundTrips()).toEqual(['dynamodb', 'sqs']);
});
