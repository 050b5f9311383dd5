import { PanedSeries, type Pane } from './panes.js';
import { firstEndMs, type DueWindow, type Store } from './series.js';
import type { WindowSpec } from './spec.js';

/** Windows whose length and slide are durations. Their ends are the multiples of the slide. */
export class TimeSeries extends PanedSeries {
  readonly #lengthMs: number;
  readonly #slideMs: number;

  constructor(spec: WindowSpec, store: Store, name: string, lengthMs: number, slideMs: number) {
    super(spec, store, name);
    this.#lengthMs = lengthMs;
    this.#slideMs = slideMs;
  }

  dueMs(): number | undefined {
    const endMs = this.#nextEndMs();
    return endMs === undefined ? undefined : endMs - Number(this.spec.startClosed);
  }

  next(): DueWindow {
    const { keepsExpired, aggregator } = this.spec;
    const endMs = this.#nextEndMs()!;
    const from = this.countWhile(({ lastMs }) => lastMs < endMs);
    return this.firing(endMs - this.#lengthMs, endMs, {
      from,
      freshFrom: this.countWhile(({ firstMs }) => firstMs < endMs),
      to: this.countWhile(({ firstMs }) => firstMs <= endMs),
      spent: keepsExpired && !aggregator ? from : this.countWhile(({ lastMs }) => lastMs <= endMs),
    });
  }

  override expiredBytes(): number {
    return this.bytesOfFirst(this.countWhile(({ lastMs }) => lastMs <= this.firedEndMs));
  }

  protected paneFor(arrival: number, atMs: number): Pane | undefined {
    const firstMs = firstEndMs(this.spec, this.#slideMs, atMs);
    const lastMs = firstEndMs(this.spec, this.#slideMs, atMs + this.#lengthMs) - this.#slideMs;
    if (lastMs < firstMs) return undefined;
    const newest = this.paneAt(this.paneCount - 1);
    if (newest?.firstMs === firstMs && newest.lastMs === lastMs) return newest;
    const at = this.countWhile((pane) => pane.firstMs < firstMs || pane.lastMs < lastMs);
    const found = this.paneAt(at);
    return found?.firstMs === firstMs && found.lastMs === lastMs
      ? found
      : this.open(at, arrival, firstMs, lastMs);
  }

  #nextEndMs(): number | undefined {
    const followingMs = this.firedEndMs + this.#slideMs;
    const live = this.paneAt(this.countWhile(({ lastMs }) => lastMs <= this.firedEndMs));
    if (live) return Math.max(live.firstMs, followingMs);
    // A key may never come again, so its expired tuples are kept for one slide only.
    return this.paneCount > 0 && this.spec.keyFields.length > 0 ? followingMs : undefined;
  }
}
