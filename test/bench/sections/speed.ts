import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { inScratchFolder, runDriver } from '../../storm/driver.js';
import { figure, type Row } from '../report.js';
import { rowsOf } from '../workloads/inputs.js';
import type { Workload } from '../workloads/topologies.js';
import type { Bench } from './section.js';

/** Its defaults, and the batches that its documentation advises for throughput. Either may be the faster. */
const STORM_TUNINGS = [[], ['topology.producer.batch.size=100']];

/** Spout tuples a second. */
function onStorm({ quick }: Bench, workload: string, tuples: number, tuning: string[]): number {
  process.stderr.write(`  Storm ${[workload, ...tuning].join(' ')}\n`);
  return inScratchFolder((folder) => {
    const text = join(folder, 'text.txt');
    writeFileSync(text, rowsOf('text').join('\n'));
    const args = [workload, String(tuples), quick ? '2' : '20', ...(workload === 'word-count' ? [text] : [])];
    const output = runDriver('Benchmark', [...args, ...tuning]);
    return tuples / JSON.parse(output.trim().split('\n').at(-1)!).seconds;
  });
}

type Entrant = readonly [measure: string, workload: Workload, workers: number];

/** Storm and Stormless take turns, once for each of `tunings`, and each keeps its best. */
function race(
  bench: Bench,
  stormWorkload: string,
  tuples: number,
  entrants: readonly Entrant[],
  tunings = STORM_TUNINGS,
): Row[] {
  const rounds = tunings.map((tuning) => ({
    storm: bench.storm ? onStorm(bench, stormWorkload, tuples, tuning) : 0,
    ours: entrants.map(([, workload, workers]) => bench.run('localSpeed', workload, tuples, workers)),
  }));
  const peer = { name: 'Storm', value: Math.max(...rounds.map(({ storm }) => storm)) || undefined };
  return entrants.map(([measure], at) => {
    const [best] = rounds.map(({ ours }) => ours[at]!).sort((left, right) => left.wallMs - right.wallMs);
    const note = `${figure((1000 * tuples) / best!.cpuMs)} a CPU second`;
    return { measure, unit: 'tuples/s', measured: (1000 * tuples) / best!.wallMs, peer, note };
  });
}

export function* speed(bench: Bench): Iterable<Row> {
  const { run, size } = bench;
  const [lines, tuples] = [size(500_000), size(1_000_000)];
  const cores = availableParallelism();
  const counters: Entrant[] = [['Local: word count, one thread', 'words', 1]];
  if (cores > 1) counters.push([`Local: word count, ${cores} threads`, 'words', cores]);
  // A shared machine's speed drifts, so the word count gets more turns.
  const words = race(bench, 'word-count', lines, counters, [...STORM_TUNINGS, ...STORM_TUNINGS]);
  yield* words.toSorted((left, right) => right.measured - left.measured);
  const bare = run('bareSpeed', lines);
  yield {
    ...words[0]!,
    measure: 'Local: word count, against the floor',
    peer: { name: 'bare loop', value: (1000 * lines) / bare.wallMs },
    note: `bare loop: ${figure((1000 * lines) / bare.cpuMs)} a CPU second`,
  };
  yield* race(bench, 'pass-through', tuples, [
    ['Local: 100 characters, three hops', 'passText', 1],
    ['Local: the same, inline', 'passTextInline', 1],
    ['Local: the same, fused', 'passTextFused', 1],
  ]);
  yield* race(bench, 'windowed-sum', tuples, [['Local: windowed sum', 'windowedSum', 1]]);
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
    note: chain.join(', then '),
  };
}
