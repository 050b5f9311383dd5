import { PanedSeries, type Pane } from './panes.js';
import { AT_FLUSH, READY, type DueWindow, type Store } from './series.js';
import type { WindowSpec } from './spec.js';

/** Tumbling windows of a count, aggregated in order of arrival. Each is one pane, so no tuple is kept. */
export class CountedPanes extends PanedSeries {
  readonly #count: number;

  constructor(spec: WindowSpec, store: Store, name: string, count: number) {
    super(spec, store, name);
    this.#count = count;
  }

  dueMs(): number | undefined {
    const oldest = this.paneAt(0);
    return oldest && (oldest.count === this.#count ? READY : AT_FLUSH);
  }

  next(): DueWindow {
    const { firstMs, lastMs } = this.paneAt(0)!;
    return this.firing(firstMs, lastMs, { from: 0, freshFrom: 0, to: 1, spent: 1 });
  }

  protected paneFor(arrival: number, atMs: number): Pane {
    const newest = this.paneAt(this.paneCount - 1);
    if (!newest || newest.count === this.#count) return this.open(this.paneCount, arrival, atMs, atMs);
    newest.lastMs = atMs;
    return newest;
  }
}
