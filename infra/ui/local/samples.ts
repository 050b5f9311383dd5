export const SAMPLE_PERIOD_MS = 1000;
const SAMPLES_KEPT = 300;
/** Tuples travel in batches, so a chart of single samples would jump. */
const SAMPLES_PER_POINT = 5;

interface Sample {
  readonly atMs: number;
  /** By the name of a running total or of a gauge. */
  readonly values: ReadonlyMap<string, number>;
}

/** The last five minutes of a run's figures. They are taken whether or not a page is open. */
export class Samples {
  readonly #samples: Sample[] = [];

  add(atMs: number, values: Sample['values']): void {
    if (this.#samples.push({ atMs, values }) > SAMPLES_KEPT + 1) this.#samples.shift();
  }

  /** Of a gauge, its recent peak for each second, oldest first. */
  peaks(name: string): number[] {
    const values = this.#samples.slice(1).map((sample) => Math.round(sample.values.get(name) ?? 0));
    return values.map((_, at) => Math.max(...values.slice(Math.max(0, at + 1 - SAMPLES_PER_POINT), at + 1)));
  }

  /** Of a running total, for each second, oldest first. */
  rates(name: string): number[] {
    return this.#samples.slice(1).map((to, at) => {
      const from = this.#samples[Math.max(0, at + 1 - SAMPLES_PER_POINT)]!;
      const growth = (to.values.get(name) ?? 0) - (from.values.get(name) ?? 0);
      return Number(((1000 * growth) / Math.max(1, to.atMs - from.atMs)).toPrecision(3));
    });
  }
}
