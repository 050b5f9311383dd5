import { PRICES } from '../../../infra/local/prices.js';
import type { AtRate } from '../jobs/rates.js';
import { figure, type Row } from '../report.js';
import { shares } from './bills.js';
import type { Bench } from './section.js';

const RATES = [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000];
/** For the peers that pay for each record, whose bills a short trial gives as well as a long one. */
const PEER_RECORDS = 10_000;

const secondsOf = ({ latencyMs }: AtRate): string => figure(latencyMs / 1000);

function rowOf(measure: string, ours: AtRate, peer: Row['peer'], note?: string): Row {
  return {
    measure,
    unit: '$/month',
    measured: ours.dollarsPerMonth,
    peer,
    warning: ours.keptUp ? undefined : 'fell behind its input',
    note,
  };
}

export function* everyday({ run }: Bench): Iterable<Row> {
  for (const [what, name, shards] of [
    ['check and sum', 'sum', 1],
    ['the same, with ids that count up', 'sumByEventId', 1],
    ['check and sum, from four shards', 'sum', 4],
    ['check and sum, eight tasks each', 'wideSum', 1],
    ['billing', 'billing', 1],
  ] as const) {
    const [inline, queued] = [
      run('everydayAtRate', name, 100, true, shards),
      run('everydayAtRate', name, 100, false, shards),
    ];
    const note = `latency ${secondsOf(inline)} s against ${secondsOf(queued)}; ${shares(inline.charges)}`;
    yield rowOf(`Inline at 100/s: ${what}`, inline, { name: 'queued', value: queued.dollarsPerMonth }, note);
  }
}

/** The check and sum, beside its peers at each rate. */
export function* rates({ run, quick, plot }: Bench): Iterable<Row> {
  for (const rate of quick ? [1, 100] : RATES) {
    const spanMs = 1000 * Math.min(300, Math.max(3, PEER_RECORDS / rate));
    const ours = run('everydayAtRate', 'sum', rate, true);
    const bills = {
      'Stormless, inline': ours.dollarsPerMonth,
      'Stormless, queued': run('everydayAtRate', 'sum', rate, false).dollarsPerMonth,
      'message per tuple': run('plainAtRate', rate, spanMs),
      'idempotent function': run('oneFunctionAtRate', 'idempotent', rate, spanMs),
      floor: run('oneFunctionAtRate', 'floor', rate, Math.max(spanMs, 20_000)),
      cluster: PRICES.clusterMonth,
    };
    for (const [name, dollars] of Object.entries(bills)) plot(name, rate, dollars);
    const beside = (name: keyof typeof bills): Row =>
      rowOf(`Check and sum at ${figure(rate)}/s`, ours, { name, value: bills[name] });
    if ([1, 100, 10_000].includes(rate)) yield beside('floor');
    if ([1, 10, 100].includes(rate)) yield beside('idempotent function');
    if (rate === 10_000) yield beside('cluster');
    // As many shards as Kinesis needs for records that are not aggregated.
    const shards = Math.ceil(rate / 1000);
    const sharded = shards > 1 ? run('everydayAtRate', 'sum', rate, true, shards) : ours;
    if (rate >= 1000) plot('a shard for each 1,000', rate, sharded.dollarsPerMonth);
    if (rate === 10_000)
      yield rowOf('The same, from ten shards', sharded, { name: 'cluster', value: PRICES.clusterMonth });
  }
}

/** How Lambda polls a source's queue is not known, so the note has the other end of the range. */
export function* fromQueue({ run }: Bench): Iterable<Row> {
  for (const [rate, windowSecs] of [
    [1, 1],
    [100, 1],
    [100, 20],
  ] as const) {
    const [hopeful, cautious] = run('wordsAtRate', rate, windowSecs);
    const note = `latency ${secondsOf(cautious!)} s; on hopeful assumptions $${figure(hopeful!.dollarsPerMonth)} and ${secondsOf(hopeful!)} s`;
    const measure = `Inline word count from SQS at ${rate}/s, ${windowSecs} s window`;
    yield rowOf(measure, cautious!, { name: 'cluster', value: PRICES.clusterMonth }, note);
  }
}
