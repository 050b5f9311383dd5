import { count, counted, dollars, duration, printable, seconds, table } from '../common/text.js';
import { PRICES_AS_OF } from '../local/prices.js';
import type { Estimate } from './estimate.js';
import { SERVICES, SHARED, totalOf, type Charges } from './metered-run.js';
import { PRINTED } from './trial.js';

const LABELS = new Map([
  [SHARED, '(shared)'],
  [PRINTED, '(printed)'],
]);

export function perSecond(rate: number): string {
  return `${counted(Number(rate.toPrecision(rate < 1 ? 1 : 2)), 'record')} a second`;
}

function bill({ components, services }: Estimate): string {
  const used = SERVICES.filter((service) => services[service] > 0);
  const cells = (charges: Charges): string[] =>
    [...used.map((service) => charges[service]), totalOf(charges)].map(dollars);
  const named: [string, string[]][] = [
    ['', [...used, 'total']],
    ...Object.entries(components).map(([id, charges]): [string, string[]] => [
      LABELS.get(id) ?? id,
      cells(charges),
    ]),
    ['total', cells(services)],
  ];
  const widthOf = (column: number): number => Math.max(...named.map(([, row]) => row[column]!.length));
  return table(
    named.map(([name, row]) => [name, ...row.map((cell, column) => cell.padStart(widthOf(column)))]),
  );
}

function comparison({ breakEven, prices }: Estimate): string {
  const cluster = `An always-on cluster at ${dollars(prices.clusterMonth)} a month`;
  if (!breakEven) return `${cluster} cannot be compared with this trial.`;
  if (breakEven.rate === 0) return `${cluster} is cheaper at any rate.`;
  const how = breakEven.extrapolated ? ' (extrapolated)' : '';
  return `${cluster} is cheaper from about ${perSecond(breakEven.rate)}${how}, if it can carry that.`;
}

function between(ends: readonly number[], format: (value: number) => string): string {
  return [...new Set(ends.map(format))].join(' to ');
}

function savingLines({ savings, dollarsPerMonth, latencyMs }: Estimate): string[] {
  if (savings.length === 0) return [];
  const rows = savings.map((each) => [
    printable(each.change),
    `${dollars(each.dollarsPerMonth)} a month`,
    `latency ${seconds(each.latencyMs)}`,
  ]);
  return [
    '',
    `Cheaper than ${dollars(dollarsPerMonth)}, with its latency of ${seconds(latencyMs)}:`,
    table(rows),
  ];
}

/** `pricesFile` is where the user's own prices came from. */
export function describe(estimate: Estimate, pricesFile?: string): string {
  const { rate, range, idleCost, sample, warnings } = estimate;
  const changed = pricesFile === undefined ? '' : `, changed by ${printable(pricesFile)}`;
  const from = sample.shards === undefined ? '' : `, from ${counted(sample.shards, 'shard')} (--shards),`;
  return [
    `At ${count(rate)} a second for each spout: about ${between(range.dollarsPerMonth, dollars)} a month`,
    ...(warnings.length > 0
      ? [`Read the ${counted(warnings.length, 'warning')} below before you rely on that.`]
      : []),
    '',
    bill(estimate),
    '',
    `Idle: about ${dollars(idleCost.dollarsPerMonth)} a month`,
    `Latency: ${between(range.latencyMs, seconds)} on average, from a record's arrival to its ack`,
    comparison(estimate),
    ...savingLines(estimate),
    '',
    `A model: ${counted(sample.records, 'record')} in ${duration(sample.spanMs)}${from} on mocks, with assumed latencies and this machine's processor.`,
    'AWS does not say exactly how Lambda polls and starts, hence the ranges. The other figures are the cautious ones.',
    `Prices: ${PRICES_AS_OF}${changed}. No free tier. The sources themselves are extra.`,
    ...warnings.flatMap((warning) => ['', `Warning: ${printable(warning)}`]),
  ].join('\n');
}
