import { TopologyError } from '../../../../shared/base/errors.js';
import type { OutputFieldsDeclarer } from '../../../../shared/model/collectors.js';
import { SourceSpout, type RecordCollector, type SourceRecord } from '../../../spout/events/source-spout.js';
import { RowMaker, type RowOptions } from '../rows/row-maker.js';
import type { Schema } from '../rows/schema.js';
import { decodeRecord, type Decoding, type Undecoded } from './record-decoder.js';

type Decoded<T> = T | readonly T[] | undefined;

/** How a source's records become rows of type `T`. `B` is a record's body, and `M` its metadata. */
export type DecodingOptions<T, B, M> = RowOptions<T, M> &
  (
    | {
        readonly schema?: undefined;
        /**
         * Replaces the parsing of JSON. Return a list for several tuples, or undefined for none. If it throws,
         * the record is dead-lettered; after a `FailedError` it is delivered again instead.
         */
        readonly decode?: (body: B, metadata: M) => Decoded<T> | Promise<Decoded<T>>;
      }
    | { readonly schema: Schema<T>; readonly decode?: (body: B, metadata: M) => unknown }
  );

/** For the sources that carry bytes. */
export interface UnpackOptions {
  /**
   * A gzipped record that unpacks to more is dead-lettered. 16 MiB by default, but past that default a `decode` is
   * given the record still packed.
   */
  readonly maxUnpackedBytes?: number;
}

/** What the ready-made spouts share: a record is decoded, checked and emitted, or else dead-lettered. */
export abstract class DecodingSpout<T, B, M> extends SourceSpout<T> {
  readonly #decoding: Decoding<M>;

  /** @internal */
  constructor(options: DecodingOptions<T, B, M> & UnpackOptions) {
    super();
    const { batchSize, fifo } = options as { batchSize?: number; fifo?: boolean };
    this.hasDefaultBatchSize = batchSize === undefined && !fifo;
    const { decode, maxUnpackedBytes } = options;
    this.#decoding = { rows: new RowMaker(options as RowOptions<never, M>), decode, maxUnpackedBytes };
  }

  /** @internal */
  override declareOutputFields(declarer: OutputFieldsDeclarer<T>): void {
    const { fields } = this.#decoding.rows;
    if (!fields) throw new TopologyError('Give the spout "fields", or a zod or valibot object as "schema".');
    (declarer as OutputFieldsDeclarer).declare(fields);
  }

  /** @internal */
  async read({ id, data }: SourceRecord<Undecoded<M>>, collector: RecordCollector<T>): Promise<void> {
    STORMLESS_EVENT_SPOUT: await decodeRecord(
      id,
      data,
      this.#decoding,
      collector as unknown as RecordCollector,
    );
  }
}
