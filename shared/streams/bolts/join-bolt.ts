import type { BasicOutputCollector } from '../../model/collectors.js';
import { TIME_FIELD } from '../../model/steps.js';
import { isTick, type Tuple } from '../../model/tuple.js';
import { partKey, partOf, type Keys } from '../rows/keys.js';
import { FieldCheck } from './field-check.js';
import { KeptRows, type Kept } from './kept-rows.js';
import { KeyedBolt } from './keyed-bolt.js';
import { refuseIfLate } from './late.js';

/** How the streams that feed a join's left side are named. */
export const LEFT_INPUT = 'left-of-';
export const RIGHT_INPUT = 'right-of-';
/** A list is swept at most this often in the time that a row is kept, so that sweeping costs each row little. */
const SWEEPS = 8;

export interface JoinSpec {
  readonly left: Keys;
  readonly right: Keys;
  /** A left row with no match is emitted alone. */
  readonly isOuter: boolean;
  /** The rows have event times. Otherwise a row's time is that of its arrival. */
  readonly isTimed: boolean;
  /** How long after its time a row of each side may find a match. Infinite for a join that keeps its rows for good. */
  readonly reachMs: { readonly left: number; readonly right: number };
}

type Side = 'left' | 'right';
/** `unmatched` has the left rows of an outer join a second time, until they find a match. */
type Part = Side | 'unmatched';

type Entry = { readonly key: unknown } & Partial<Record<Part, KeptRows>>;

/** Emits each pair when its second row comes. */
export class JoinBolt extends KeyedBolt<Entry> {
  readonly #spec: JoinSpec;
  readonly #fields: Record<Side, FieldCheck>;

  constructor(spec: JoinSpec) {
    super();
    this.#spec = spec;
    this.#fields = {
      left: new FieldCheck({ optional: spec.left.fields }),
      right: new FieldCheck({ optional: spec.right.fields }),
    };
    if (spec.reachMs.left < Infinity)
      this.fireTimers(spec.isTimed, (timer, collector, atMs) =>
        this.#expire(timer, collector, atMs ?? this.context.now()),
      );
  }

  execute(tuple: Tuple, collector: BasicOutputCollector): void {
    if (isTick(tuple)) return;
    const side = tuple.getSourceStreamId().startsWith(LEFT_INPUT) ? 'left' : 'right';
    this.#fields[side].see(tuple.record, this.context);
    // As in SQL, a missing key matches nothing.
    if (this.#spec[side].isAbsentIn(tuple.record))
      return void (this.#spec.isOuter && side === 'left' && collector.emit({ left: tuple.record }));
    const atMs = this.#spec.isTimed ? (tuple.get(TIME_FIELD) as number) : Math.floor(this.context.now());
    const entry = this.entryOf(this.#spec[side], tuple.record);
    this.change(entry, () => this.#join(entry, side, [atMs, tuple.record], collector));
  }

  protected load(key: unknown): Entry {
    return { key, left: undefined, right: undefined, unmatched: undefined };
  }

  protected save({ left, right, unmatched }: Entry): void {
    left?.save();
    right?.save();
    unmatched?.save();
  }

  #rows(entry: Entry, part: Part): KeptRows {
    return (entry[part] ??= new KeptRows(this.state.list(partKey(part, entry.key))));
  }

  #join(entry: Entry, side: Side, kept: Kept, collector: BasicOutputCollector): void {
    const { isOuter, isTimed, reachMs } = this.#spec;
    const [atMs] = kept;
    // Its partners may have been dropped.
    if (this.onEventTimer) refuseIfLate(this.context, atMs);
    const otherSide = side === 'left' ? 'right' : 'left';
    // Without event time, a row matches all that is still kept. Timers wait out an outage, and so that time does not count.
    const [fromMs, toMs] = isTimed
      ? [atMs - reachMs[otherSide], atMs + reachMs[side]]
      : [-Infinity, Infinity];
    const matches = this.#rows(entry, otherSide).between(fromMs, toMs);
    for (const other of matches) {
      const [left, right] = side === 'left' ? [kept, other] : [other, kept];
      collector.emit({ left: left[1], right: right[1], [TIME_FIELD]: Math.max(left[0], right[0]) });
    }
    const hasMatch = matches.length > 0;
    if (isOuter && side === 'right' && hasMatch) this.#rows(entry, 'unmatched').remove(fromMs, toMs);
    if (isOuter && side === 'left' && !hasMatch) {
      this.#rows(entry, 'unmatched').add(kept);
      this.timers.set(partKey(`unmatched ${atMs}`, entry.key), atMs + reachMs.left);
    }
    const own = this.#rows(entry, side);
    if (reachMs[side] < Infinity && own.isEmpty)
      this.timers.set(partKey(side, entry.key), atMs + reachMs[side]);
    own.add(kept);
  }

  #expire(timer: unknown, collector: BasicOutputCollector, atMs: number): unknown {
    const { left, reachMs } = this.#spec;
    const { part, key } = partOf(timer);
    const entry = this.entryOf(left, left.rowOf(key));
    return this.change(entry, () => {
      const side = part === 'right' ? 'right' : 'left';
      const rows = this.#rows(entry, part === side ? side : 'unmatched');
      const expired = rows.remove(-Infinity, atMs - reachMs[side]);
      if (part !== side) for (const [, row] of expired) collector.emit({ left: row, [TIME_FIELD]: atMs });
      else if (rows.earliestMs !== undefined) {
        const nextMs = rows.earliestMs + reachMs[side];
        this.timers.set(timer, Math.max(nextMs, atMs + Math.floor(reachMs[side] / SWEEPS)));
      }
    });
  }
}
