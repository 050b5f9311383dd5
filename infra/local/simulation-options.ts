import type { Faults } from './faults/faults.js';

export interface SimulationOptions {
  /** On a virtual clock, one seed gives one run, unless user code waits on real timers or I/O. By default 1. */
  readonly seed?: number;
  readonly faults?: Faults;
  /** Where the clock starts, as a date or in epoch milliseconds. A virtual one: 1 January 2030, 00:00 UTC. */
  readonly startTime?: number | Date;
}

export const SIMULATION_OPTIONS = ['seed', 'faults', 'startTime'] satisfies (keyof SimulationOptions)[];

/** Every tuple is kept for the readers, so a spout that never runs dry must be stopped before memory ends. */
export const MAX_DRAIN_TUPLES = 250_000;
