import type { BasicOutputCollector } from '../../model/collectors.js';
import { TIME_FIELD } from '../../model/steps.js';
import { isTick, type Tuple } from '../../model/tuple.js';
import { ownKey, type Keys } from '../rows/keys.js';
import { FieldCheck } from './field-check.js';
import { StatefulBolt } from './keyed-bolt.js';

/** Passes the first row of each key, and remembers the key for a time by the clock. */
export class DistinctBolt extends StatefulBolt {
  readonly #fields: FieldCheck;

  constructor(
    protected readonly keys: Keys,
    protected readonly withinMs: number,
  ) {
    super();
    this.#fields = new FieldCheck({ key: keys.fields });
  }

  execute(tuple: Tuple, collector: BasicOutputCollector): void {
    if (isTick(tuple)) return;
    this.#fields.see(tuple.record, this.context);
    if (this.admit(ownKey(this.keys.of(tuple.record)), tuple)) collector.emit(tuple.record);
  }

  protected admit(key: unknown, _tuple: Tuple): boolean {
    if (this.state.has(key)) return false;
    this.state.put(key, true, { ttlSecs: this.withinMs / 1000 });
    return true;
  }
}

/** The event time of a key's first row, and when it came. */
type First = readonly [atMs: number, cameAtMs: number];

/**
 * Goes by the rows' own times, and forgets a key only when both event time and the clock have passed it. The first
 * stands still in an outage, and the second in a backfill, so a repeat is known through either.
 */
export class TimedDistinctBolt extends DistinctBolt {
  override onEventTimer(key: unknown): void {
    const first = this.state.delete(key) as First;
    const leftMs = first[1] + this.withinMs - this.context.now();
    if (leftMs > 0) this.state.put(key, first, { ttlSecs: leftMs / 1000 });
  }

  protected override admit(key: unknown, tuple: Tuple): boolean {
    const atMs = tuple.get(TIME_FIELD) as number;
    const first = this.state.get(key) as First | true | undefined;
    if (first === true || (first && atMs < first[0] + this.withinMs)) return false;
    this.state.put(key, [atMs, this.context.now()] satisfies First);
    this.context.eventTimers.set(key, atMs + this.withinMs);
    return true;
  }
}
