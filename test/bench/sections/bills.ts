import { PRICES } from '../../../infra/local/prices.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import type { FullLoad } from '../jobs/bills.js';
import { figure, type Row } from '../report.js';
import { wordsOf } from '../workloads/bare.js';
import { firstRows } from '../workloads/inputs.js';
import { WORKLOADS, type Workload } from '../workloads/topologies.js';
import type { Bench } from './section.js';
import { totalOf, type Charges } from '../../../infra/cost/metered-run.js';

const NUMBER_BYTES = 8;

/** SQS's charge for a million hops of the workload's values, sent, received and deleted in full messages. */
function floorOf(workload: Workload): Row['peer'] {
  const { input } = WORKLOADS[workload];
  const rows = firstRows(input, 100_000);
  const values = input === 'text' ? [...rows, ...wordsOf(rows)] : rows;
  const sizeOf = (value: unknown): number =>
    typeof value === 'number' ? NUMBER_BYTES : Buffer.byteLength(value as string);
  const bytes = (1e6 * values.reduce((sum: number, value) => sum + sizeOf(value), 0)) / values.length;
  const { billedChunkBytes, messageBytes } = AWS_LIMITS.sqs;
  return {
    name: 'SQS floor',
    value: ((2 * bytes) / billedChunkBytes + bytes / messageBytes) * PRICES.sqsFifoRequest,
  };
}

export function shares(charges: Charges): string {
  const dollars = totalOf(charges);
  return Object.entries(charges)
    .filter(([, part]) => part >= dollars / 100)
    .sort(([, left], [, right]) => right - left)
    .map(([service, part]) => `${service} ${Math.round((100 * part) / dollars)}%`)
    .join(', ');
}

function perHop(measure: string, workload: Workload, load: FullLoad): Row {
  const measured = (1e6 * load.dollars) / load.hops;
  return { measure, unit: '$/M hops', measured, peer: floorOf(workload), note: shares(load.charges) };
}

export function* bills({ run, size }: Bench): Iterable<Row> {
  const [lines, plainLines, tuples] = [size(1_000_000), size(20_000), size(1_000_000)];
  const words = run('billAtFullLoad', 'words', lines);
  yield {
    measure: 'Bill: word count, full load',
    unit: '$/M lines',
    measured: (1e6 * words.dollars) / lines,
    peer: { name: 'message per tuple', value: (1e6 * run('plainAtFullLoad', plainLines)) / plainLines },
    note: `${figure((1000 * lines) / words.modelledMs)} lines/s in the model`,
  };
  yield perHop('Bill: word count, by hop', 'words', words);
  for (const [measure, workload] of [
    ['Bill: word count, exactly once', 'wordsOnce'],
    ['Bill: 100 random bytes, three hops', 'passBytes'],
    ['Bill: the same, inline', 'passBytesInline'],
    ['Bill: the same, fused', 'passBytesFused'],
    ['Bill: windowed sum', 'windowedSum'],
  ] as const) {
    yield perHop(
      measure,
      workload,
      run('billAtFullLoad', workload, workload === 'wordsOnce' ? lines / 2 : tuples),
    );
  }
}

export function* idle({ run }: Bench): Iterable<Row> {
  yield {
    measure: 'Bill: word count, idle',
    unit: '$/month',
    measured: run('billWhenIdle'),
    peer: { name: 'cluster', value: PRICES.clusterMonth },
  };
}

export function* scale({ run, size }: Bench): Iterable<Row> {
  const lines = size(100_000);
  const base = run('billAtFullLoad', 'words', lines);
  const cost = ({ dollars }: FullLoad, count: number): string => `$${figure((1e6 * dollars) / count)}`;
  for (const [measure, workload, count] of [
    ['Ten times the input', 'words', 10 * lines],
    ['Ten times the tasks', 'wordsWide', lines],
  ] as const) {
    const load = run('billAtFullLoad', workload, count);
    yield {
      measure,
      unit: 'ms',
      measured: load.wallMs,
      peer: { name: 'once', value: base.wallMs },
      note:
        `CPU ${figure(load.cpuMs / base.cpuMs)}x; ${cost(base, lines)} to ${cost(load, count)}/M lines; ` +
        `peak ${figure(base.peakMb)} to ${figure(load.peakMb)} MB`,
    };
  }
}
