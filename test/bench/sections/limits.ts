import { WORK_MS } from '../jobs/cloud-model.js';
import { figure, type Row } from '../report.js';
import type { Bench } from './section.js';

const MB = 2 ** 20;
/** Two seconds of a worker's time. */
const PENDING_PER_WORKER = 2000 / WORK_MS;

export function* state({ run, size }: Bench): Iterable<Row> {
  const keys = size(1_000_000);
  const { load, json, modelledMs } = run('coldLoad', keys);
  yield {
    measure: `Cold load of ${figure(keys)} keys`,
    unit: 'ms',
    measured: load.wallMs,
    peer: { name: 'JSON to a Map', value: json.wallMs },
    note: `CPU ${figure(load.cpuMs / json.cpuMs)}x; ${figure(modelledMs / 1000)} s in the model`,
  };
}

export function* memory({ run, size }: Bench): Iterable<Row> {
  const emits = size(1_000_000);
  for (const flushes of [false, true]) {
    const { liveBytes, sentBytes } = run('emitMemory', emits, flushes);
    yield {
      measure: `Memory of ${figure(emits)} emits${flushes ? ', with `flush()`' : ''}`,
      unit: 'MB',
      measured: liveBytes / MB,
      peer: { name: 'encoded', value: sentBytes / MB },
    };
  }
}

export function* model({ run, quick }: Bench): Iterable<Row> {
  for (const workers of quick ? [1, 10, 50] : [1, 10, 50, 100, 250, 500]) {
    const { tuplesPerSecond, latencyMs, failed, quotas } = run(
      'cloudModel',
      workers,
      quick ? 10 : 20,
      PENDING_PER_WORKER,
    );
    const { quota, peak, limit } = quotas[0]!;
    const notes = [
      `latency ${figure(latencyMs / 1000)} s`,
      `${peak > limit ? '**over** the' : 'nearest'} quota: ${quota}, ${figure(peak)} of ${figure(limit)}`,
      ...(failed > 0 ? [`${figure(failed)} tuples failed`] : []),
    ];
    yield {
      measure: `Model: ${workers} ${workers === 1 ? 'task' : 'tasks'}`,
      unit: 'tuples/s',
      measured: tuplesPerSecond,
      peer: { name: 'never waiting', value: (workers * 1000) / WORK_MS },
      note: notes.join('; '),
    };
  }
}
