import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { inScratchFolder, runDriver } from '../../storm/driver.js';
import { figure, type Row } from '../report.js';
import { rowsOf } from '../workloads/inputs.js';
import type { Workload } from '../workloads/topologies.js';
import type { Bench } from './section.js';

/** Storm's documentation advises batches for throughput, so it gets them. */
const STORM_TUNING = ['topology.producer.batch.size=100'];

/** Spout tuples a second. */
function onStorm({ storm, quick }: Bench, workload: string, tuples: number): Row['peer'] {
  if (!storm) return { name: 'Storm' };
  process.stderr.write(`  Storm ${workload}\n`);
  return inScratchFolder((folder) => {
    const text = join(folder, 'text.txt');
    writeFileSync(text, rowsOf('text').join('\n'));
    const args = [workload, String(tuples), quick ? '2' : '12', ...(workload === 'word-count' ? [text] : [])];
    const { seconds } = JSON.parse(
      runDriver('Benchmark', [...args, ...STORM_TUNING])
        .trim()
        .split('\n')
        .at(-1)!,
    );
    return { name: 'Storm', value: tuples / seconds };
  });
}

export function* speed(bench: Bench): Iterable<Row> {
  const { run, size } = bench;
  const [lines, tuples] = [size(500_000), size(1_000_000)];
  const row = (measure: string, workload: Workload, count: number, peer: Row['peer'], workers = 1): Row => {
    const { wallMs, cpuMs } = run('localSpeed', workload, count, workers);
    const note = `${figure((1000 * count) / cpuMs)} a CPU second`;
    return { measure, unit: 'tuples/s', measured: (1000 * count) / wallMs, peer, note };
  };
  const storm = onStorm(bench, 'word-count', lines);
  const cores = availableParallelism();
  const words = row('Local: word count, one thread', 'words', lines, storm);
  const threaded =
    cores > 1 ? [row(`Local: word count, ${cores} threads`, 'words', lines, storm, cores)] : [];
  // Storm has all the cores, so the target is for the better way to use them.
  const [best, ...rest] = [words, ...threaded].sort((left, right) => right.measured - left.measured);
  yield { ...best!, target: { of: 'ratio', is: 'at least', bound: 2 } };
  yield* rest;
  const bare = run('bareSpeed', lines);
  yield {
    ...words,
    measure: 'Local: word count, against the floor',
    peer: { name: 'bare loop', value: (1000 * lines) / bare.wallMs },
    note: `bare loop: ${figure((1000 * lines) / bare.cpuMs)} a CPU second`,
  };
  const pass = onStorm(bench, 'pass-through', tuples);
  yield row('Local: 100 characters, three hops', 'passText', tuples, pass);
  yield row('Local: the same, fused', 'passTextFused', tuples, pass);
  yield row('Local: windowed sum', 'windowedSum', tuples, onStorm(bench, 'windowed-sum', tuples));
}

export function* step({ run, size }: Bench): Iterable<Row> {
  for (const [what, workload, tuples] of [
    ['100 characters', 'passText', size(300_000)],
    ['word count', 'words', size(100_000)],
  ] as const) {
    const { hops, engine, bare, json } = run('stepTime', workload, tuples);
    yield {
      measure: `Engine time a hop: ${what}`,
      unit: 'ns',
      measured: (1e6 * (engine.wallMs - bare.wallMs)) / hops,
      peer: { name: 'JSON round trip', value: (1e6 * json.wallMs) / hops },
      target: { of: 'ratio', is: 'at most', bound: 1 },
      note: `CPU ${figure((engine.cpuMs - bare.cpuMs) / json.cpuMs)}x`,
    };
  }
}

export function* trips({ run }: Bench): Iterable<Row> {
  const chain = run('roundTrips');
  yield {
    measure: 'Round trips until output is sent',
    unit: 'requests',
    measured: chain.length,
    target: { of: 'measured', is: 'at most', bound: 2 },
    note: chain.join(', then '),
  };
}
