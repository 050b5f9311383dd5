import { performance } from 'node:perf_hooks';
import { TopologyError } from '../../shared/api/errors.js';
import type { LocalRun } from './local-run.js';
import { Results, type TopologyResults } from './results.js';

/** On a real clock, state is read again this often, or so that reading takes a tenth of the time. */
const REFRESH_MS = 50;

/**
 * A topology on a `LocalCluster`. `advance` and `drain` reject with the original error if a task cannot
 * start, misuses the API or keeps throwing from `nextTuple`.
 */
export interface RunningTopology extends TopologyResults {
  /** Lets this much time pass. A virtual clock stands still otherwise. */
  advance(ms: number): Promise<void>;
  /** Runs until the spouts are dry and nothing is pending, and flushes open windows. */
  drain(): Promise<void>;
}

export class LocalTopology extends Results implements RunningTopology {
  readonly #run: LocalRun;

  constructor(run: LocalRun) {
    super(run);
    this.#run = run;
    if (!run.cloud.scheduler.virtual) void this.#keepFresh();
  }

  async advance(ms: number): Promise<void> {
    if (ms === Infinity) throw new TopologyError('advance(Infinity) would never end. Did you mean drain()?');
    await this.#run.advance(ms).finally(() => this.refresh());
  }

  drain(): Promise<void> {
    return this.#run.drain().finally(() => this.refresh());
  }

  kill(): Promise<void> {
    return this.#run.stop().finally(() => this.refresh());
  }

  async #keepFresh(): Promise<void> {
    const { scheduler } = this.#run.cloud;
    const startMs = performance.now();
    await this.refresh();
    const pauseMs = Math.max(REFRESH_MS, 10 * (performance.now() - startMs));
    scheduler.at(scheduler.now() + pauseMs, () => void this.#keepFresh());
  }
}
