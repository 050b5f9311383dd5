import type { Isolated } from '../isolated.js';
import type { Row } from '../report.js';

export interface Bench {
  readonly run: Isolated;
  readonly quick: boolean;
  /** Whether to run Apache Storm. */
  readonly storm: boolean;
  /** Adds a point to one line of the chart of the bill against the rate. */
  plot(line: string, rate: number, dollarsPerMonth: number): void;
  /** A twentieth in a quick run. */
  size(full: number): number;
}

export type Section = (bench: Bench) => Iterable<Row> | AsyncIterable<Row>;
