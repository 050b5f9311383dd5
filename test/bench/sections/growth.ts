import { figure, type Row } from '../report.js';
import type { Bench } from './section.js';

export function* rescale({ run, size }: Bench): Iterable<Row> {
  const megabytes = size(400);
  const { deployMs, pauseMs, dollars, reloads } = run('rescaleModel', megabytes, 8, 16);
  yield {
    measure: `Model: longest wait while ${megabytes} MB go from 8 tasks to 16`,
    unit: 'ms',
    measured: pauseMs,
    note: `update and move ${figure(deployMs / 1000)} s; $${figure(dollars)}; ${reloads} reloads afterwards`,
  };
}

export function* collections({ run, size }: Bench): Iterable<Row> {
  const appends = size(20_000);
  const { few, many } = run('listAppends', appends);
  yield {
    measure: `${figure(10 * appends)} appends to one list`,
    unit: 'ms',
    measured: many.cpuMs,
    peer: { name: 'a tenth as many', value: few.cpuMs },
  };

  const bids = size(100_000);
  const { own, coded } = run('topTen', bids);
  yield {
    measure: 'A top ten, got and put for each tuple',
    unit: 'ns',
    measured: (1e6 * own.cpuMs) / bids,
    peer: { name: 'also encoded and decoded', value: (1e6 * coded.cpuMs) / bids },
  };
}
