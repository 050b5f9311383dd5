import { PanedSeries, type Pane } from './panes.js';
import type { DueWindow, Store } from './series.js';
import type { WindowSpec } from './spec.js';

/** A session is a chain of panes, each less than the gap from the next. So a tuple that bridges two moves nothing. */
export class SessionSeries extends PanedSeries {
  readonly #gapMs: number;

  constructor(spec: WindowSpec, store: Store, name: string, gapMs: number) {
    super(spec, store, name);
    this.#gapMs = gapMs;
  }

  dueMs(): number | undefined {
    const last = this.paneAt(this.#chainLength() - 1);
    return last && last.lastMs + this.#gapMs - 1;
  }

  next(): DueWindow {
    const to = this.#chainLength();
    const endMs = this.paneAt(to - 1)!.lastMs + this.#gapMs;
    return this.firing(this.paneAt(0)!.firstMs, endMs, { from: 0, freshFrom: 0, to, spent: to });
  }

  protected paneFor(arrival: number, atMs: number): Pane {
    const at = this.countWhile(({ firstMs }) => firstMs <= atMs);
    const before = this.paneAt(at - 1);
    if (before && atMs - before.lastMs < this.#gapMs) {
      before.lastMs = Math.max(before.lastMs, atMs);
      return before;
    }
    const after = this.paneAt(at);
    if (!after || after.firstMs - atMs >= this.#gapMs) return this.open(at, arrival, atMs, atMs);
    after.firstMs = atMs;
    return after;
  }

  #chainLength(): number {
    let length = Math.min(1, this.paneCount);
    while (
      length < this.paneCount &&
      this.paneAt(length)!.firstMs - this.paneAt(length - 1)!.lastMs < this.#gapMs
    )
      length++;
    return length;
  }
}
