import { DAY_MS } from '../../base/sizes.js';
import type { BasicOutputCollector, OutputFieldsDeclarer } from '../../model/collectors.js';
import type { Config, TopologyContext } from '../../model/context.js';
import type { State } from '../../model/state.js';
import { TIME_FIELD } from '../../model/steps.js';
import type { Row } from '../../model/tuple.js';
import { longestSpanMs, specOf } from '../../windows/spec.js';
import type { TupleWindow } from '../../windows/tuple-window.js';
import { WindowedBolt } from '../../windows/windowed-bolt.js';
import { partKey, type Keys } from '../rows/keys.js';
import type { Sums } from '../rows/sums.js';
import { newerOf, PREVIOUS, REVISION, ROW_ID, type Newest } from '../rows/updates.js';
import { FieldCheck } from './field-check.js';

/** Among a window's sums: the newest of each row of a table above. They are counted only as the window fires. */
const ROWS = '@@rows';
/** How long an outage may last without the last results of open windows being forgotten. */
const SPARE_MS = 30 * DAY_MS;

type TableRows = Map<unknown, Newest>;

export class WindowBolt extends WindowedBolt<Row, Row, Row> {
  protected readonly keys: Keys;
  readonly #sums: Sums;
  #context!: TopologyContext;

  constructor(keys: Keys, sums: Sums) {
    super();
    this.keys = keys;
    this.#sums = sums;
    this.withClosedStart().keyBy(keys.grouping);
    const fields = new FieldCheck({ key: keys.fields, optional: sums.fields });
    this.aggregate({
      init: () => sums.complete(),
      add: (value, { record }) => {
        fields.see(record, this.#context);
        if (ROW_ID in record) keepNewest(value, record[ROW_ID], (known) => newerOf(known, record));
        else sums.add(sums.complete(value), record);
        return value;
      },
      merge(earlier, later) {
        for (const [id, newest] of (later[ROWS] as TableRows | undefined) ?? [])
          keepNewest(earlier, id, (known) => (known && known[0] >= newest[0] ? undefined : newest));
        return sums.merge(earlier, later);
      },
    });
  }

  override declareOutputFields(declarer: OutputFieldsDeclarer): void {
    declarer.declare([TIME_FIELD]);
  }

  override prepare(_conf: Config, context: TopologyContext): void {
    this.#context = context;
  }

  execute(window: TupleWindow<Row, Row>, collector: BasicOutputCollector): void {
    const sums = this.#sums.complete(window.value);
    for (const [, row] of (sums[ROWS] as TableRows | undefined)?.values() ?? [])
      if (row) this.#sums.add(sums, row);
    const result = this.keys.rowOf(this.keys.of(window.key));
    result.start = window.getStartTimestamp();
    result.end = window.getEndTimestamp();
    this.#sums.results(sums, result)[REVISION] = window.revision;
    this.amend?.(result, window);
    result[TIME_FIELD] = window.getEndTimestamp() - 1;
    collector.emit(result);
  }

  protected amend?(result: Row, window: TupleWindow<Row, Row>): void;
}

function keepNewest(sums: Row, id: unknown, newer: (known: Newest | undefined) => Newest | undefined): void {
  const rows = (sums[ROWS] ??= new Map()) as TableRows;
  const newest = newer(rows.get(id));
  if (newest) rows.set(id, newest);
}

/** Also says what a window's result was before, for an aggregate below that groups results anew. */
export class RevisingWindowBolt extends WindowBolt {
  #state!: State;

  override initState(state: State): void {
    this.#state = state;
  }

  protected override amend(result: Row, window: TupleWindow<Row, Row>): void {
    const { shape, latenessMs } = specOf(this)!;
    const ttlSecs = (longestSpanMs(shape!) + latenessMs + SPARE_MS) / 1000;
    const byEnd = this.#state.map<number, Row>(partKey('results', this.keys.of(result)), { ttlSecs });
    const endMs = window.getEndTimestamp();
    const previous = byEnd.get(endMs);
    byEnd.put(endMs, result);
    if (previous) result[PREVIOUS] = previous;
    // The watermark has passed this end, so windows that ended the allowed lateness before it have closed.
    if (window.timing === 'onTime')
      for (const [otherMs] of [...byEnd]) if (otherMs + latenessMs < endMs) byEnd.delete(otherMs);
  }
}
