const WINDOW_MS = 5000;

/** Turns running totals into rates over about the last five seconds, or since the last look if that is longer. */
export class Rates {
  readonly #samples: { readonly atMs: number; readonly totals: readonly number[] }[];

  constructor(startMs: number) {
    this.#samples = [{ atMs: startMs, totals: [] }];
  }

  perSecond(totals: readonly number[], atMs: number): number[] {
    const samples = this.#samples;
    while (samples.length > 1 && samples[1]!.atMs <= atMs - WINDOW_MS) samples.shift();
    const from = samples[0]!;
    samples.push({ atMs, totals });
    const seconds = Math.max(1, atMs - from.atMs) / 1000;
    return totals.map((total, index) => (total - (from.totals[index] ?? 0)) / seconds);
  }
}
