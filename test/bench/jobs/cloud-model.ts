// A model: the real engine on the virtual clock, where each request takes its assumed latency.
// The workers' time is modelled too, or two cores could not stand in for hundreds.
import { TopologyBuilder, type TopologyContext } from 'stormless';
import { MeteredRun } from '../../../infra/cost/metered-run.js';
import { Count, Pass, Source } from '../workloads/components.js';
import { rowsOf } from '../workloads/inputs.js';
import { watchQuotas, type QuotaUse } from './quotas.js';
import { sumOver } from './runs.js';

export const WORK_MS = 50;
/** Two seconds of a worker's time. */
const PENDING_PER_WORKER = 2000 / WORK_MS;
const WORKERS_PER_COUNTER = 25;
const WORKERS_PER_SPOUT = 250;
const TUPLES_PER_SLEEP = 5;

/** Counted here, since the engine reports whole steps, which would make a short run's rate lumpy. */
let worked = 0;

class Work extends Pass {
  #context!: TopologyContext;
  #tuples = 0;

  prepare(_conf, context) {
    this.#context = context;
  }

  execute(input, collector) {
    super.execute(input, collector);
    worked++;
    if (++this.#tuples % TUPLES_PER_SLEEP === 0) return this.#context.sleep(TUPLES_PER_SLEEP * WORK_MS);
  }
}

export interface Modelled {
  readonly tuplesPerSecond: number;
  readonly latencyMs: number;
  readonly failed: number;
  readonly quotas: readonly QuotaUse[];
}

/** Spouts that never run dry feed `workers` tasks, which may feed a stateful count. The first half of the time warms up. */
export async function cloudModel(workers: number, seconds: number, counted: boolean): Promise<Modelled> {
  const spouts = Math.ceil(workers / WORKERS_PER_SPOUT);
  const builder = new TopologyBuilder();
  builder
    .setSpout('source', () => new Source('numbers'), spouts)
    .setMaxSpoutPending(Math.round((PENDING_PER_WORKER * workers) / spouts));
  builder.setBolt('work', Work, workers).shuffleGrouping('source');
  if (counted)
    builder
      .setBolt('count', Count, Math.ceil(workers / WORKERS_PER_COUNTER))
      .fieldsGrouping('work', ['value']);
  rowsOf('numbers');
  const { run } = new MeteredRun(builder.createTopology(), { 'bench.tuples': Number.MAX_SAFE_INTEGER });
  const quotas = watchQuotas(run.cloud);
  const look = async () => {
    await run.advance(seconds * 500);
    const [acked, latencyMs] = [sumOver(run, 'spout', 'acked'), sumOver(run, 'spout', 'latencyMs')];
    return {
      acked,
      latencyMs,
      worked,
    };
  };
  const [before, after] = [await look(), await look()];
  await run.stop();
  return {
    tuplesPerSecond: (after.worked - before.worked) / (seconds / 2),
    latencyMs: (after.latencyMs - before.latencyMs) / (after.acked - before.acked),
    failed: sumOver(run, 'spout', 'failed'),
    quotas: quotas(),
  };
}
