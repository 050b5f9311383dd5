import { WORK_MS } from '../jobs/cloud-model.js';
import { figure, type Row } from '../report.js';
import type { Bench } from './section.js';

const MB = 2 ** 20;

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
  const shapes = [
    ...[1, 10, 100, 500].map((workers) => ({ workers, counted: false })),
    ...[10, 50, 100, 500].map((workers) => ({ workers, counted: true })),
  ];
  for (const { workers, counted } of shapes.filter((shape) => !quick || shape.workers <= 10)) {
    const { tuplesPerSecond, latencyMs, failed, quotas } = run(
      'cloudModel',
      workers,
      quick ? 6 : 12,
      counted,
    );
    const { quota, peak, limit } = quotas[0]!;
    const notes = [
      `latency ${figure(latencyMs / 1000)} s`,
      `${peak > limit ? '**over** the' : 'nearest'} quota: ${quota}, ${figure(peak)} of ${figure(limit)}`,
      ...(failed > 0 ? [`${figure(failed)} tuples failed`] : []),
    ];
    yield {
      measure: `Model: ${workers} ${workers === 1 ? 'task' : 'tasks'}${counted ? ', into counters' : ''}`,
      unit: 'tuples/s',
      measured: tuplesPerSecond,
      peer: { name: 'never waiting', value: (workers * 1000) / WORK_MS },
      note: notes.join('; '),
    };
  }
}
