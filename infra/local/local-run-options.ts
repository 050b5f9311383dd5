import type { Tap } from '../../functions/runtime/ports.js';
import type { Config } from '../../shared/model/context.js';
import type { DeploymentOptions } from './deployment.js';
import type { Faults } from './faults/faults.js';
import type { MonitorHooks, TaskError } from './observe/run-monitor.js';
import type { Assumptions } from './assumptions.js';

export interface LocalRunOptions extends DeploymentOptions {
  readonly conf?: Config;
  /**
   * The module that the topology was loaded from, with this `conf`. Without it, or with `record` or a `tap`,
   * whose tuples cannot cross threads, `topology.workers` is ignored.
   */
  readonly entry?: string;
  /** Skip the waits. True by default. */
  readonly virtualTime?: boolean;
  /** Requests and polls take no time on the virtual clock. */
  readonly instant?: boolean;
  /** In epoch milliseconds. By default `VIRTUAL_START_MS`, or the present on a real clock. */
  readonly startTime?: number | Date;
  readonly seed?: number;
  /** How many runs came before, if this one goes on from their state. */
  readonly earlierRuns?: number;
  readonly faults?: Faults;
  /** Adds real CPU time to the virtual clock and the bill. No two such runs are quite alike. */
  readonly chargeCompute?: boolean;
  /** `PROMPT` by default. */
  readonly assumptions?: Assumptions;
  /** Keeps every tuple, ack and failure in `recording`. False by default. */
  readonly record?: boolean;
  readonly tap?: Tap;
  readonly monitor?: MonitorHooks;
  /** Hears of every error, which is printed all the same. */
  readonly onError?: (report: TaskError) => void;
  /** Takes warnings, logs and errors in place of stderr, with no line end. */
  readonly write?: (line: string) => void;
  /** A drain rejects once the spouts have emitted more than this. No bound by default. */
  readonly maxDrainTuples?: number;
}
