// The spouts that stand upstream of a bolt under test.
import { TopologyError } from '../../../shared/base/errors.js';
import { show } from '../../../shared/base/show.js';
import type { OutputFieldsDeclarer, SpoutOutputCollector } from '../../../shared/model/collectors.js';
import { Spout } from '../../../shared/model/components.js';
import type { Config, TopologyContext } from '../../../shared/model/context.js';
import { checkIsRecord, checkOptionNames } from '../../../shared/model/option-names.js';
import { DEFAULT_STREAM } from '../../../shared/model/tuple.js';

type FieldNames = readonly string[];

/** The fields of each source: of its default stream, or by stream id. */
export type BoltInputs = Readonly<Record<string, FieldNames | Readonly<Record<string, FieldNames>>>>;

/** A stream that nobody reads. With a tuple on it no batch fails whole, which would be taken for an outage. */
const BALLAST = 'testBolt-ballast';

interface Waiting {
  readonly stream: string;
  readonly row: object;
  readonly id: number;
}

/** One source of the bolt, and the rows that have yet to leave it. */
export class TestSource {
  readonly id: string;
  readonly streams: Readonly<Record<string, FieldNames>>;
  readonly waiting: Waiting[] = [];
  /** Why rows could not be emitted, for `feed` to throw. */
  readonly refusals: unknown[] = [];

  constructor(id: string, declared: BoltInputs[string]) {
    const streams: unknown = Array.isArray(declared) ? { [DEFAULT_STREAM]: declared } : declared;
    checkIsRecord(`streams of the input "${id}", unless they are one list of fields,`, streams);
    this.id = id;
    this.streams = streams as TestSource['streams'];
  }

  /** The engine would drop a field that is not declared, and the test would pass without testing. */
  check(stream: string, rows: readonly object[]): void {
    checkOptionNames('input stream', { [stream]: true }, Object.keys(this.streams));
    const fields = this.streams[stream]!;
    for (const field of fieldsOf(rows)) {
      if (fields.includes(field)) continue;
      throw new TopologyError(
        `The input "${this.id}" has no field "${field}". Name all its fields in the options of testBolt: ` +
          `{ inputs: { ${this.id}: ${JSON.stringify([...fields, field])} } }.`,
      );
    }
  }
}

export function fieldsOf(rows: readonly unknown[]): string[] {
  const fields = rows.flatMap((row) => {
    if (typeof row === 'object' && row !== null && !Array.isArray(row)) return Object.keys(row);
    throw new TopologyError(`feed() takes one record for each tuple, but got ${show(row)}.`);
  });
  return [...new Set(fields)];
}

export class TestSpout extends Spout {
  readonly #source: TestSource;
  #collector!: SpoutOutputCollector;

  constructor(source: TestSource) {
    super();
    this.#source = source;
  }

  override declareOutputFields(declarer: OutputFieldsDeclarer): void {
    declarer.declareStream(BALLAST, ['ballast']);
    for (const [stream, fields] of Object.entries(this.#source.streams))
      declarer.declareStream(stream, fields);
  }

  override open(_conf: Config, _context: TopologyContext, collector: SpoutOutputCollector): void {
    this.#collector = collector;
  }

  /** All at once, so that one `feed` is one batch. */
  nextTuple(): void {
    const waiting = this.#source.waiting.splice(0);
    try {
      for (const { stream, row, id } of waiting) this.#collector.emit(stream, row, id);
    } catch (error) {
      this.#source.refusals.push(error);
    }
    if (waiting.length > 0) this.#collector.emit(BALLAST, { ballast: true });
  }

  /** A spout with this method gets no replays. */
  override fail(): void {}
}
