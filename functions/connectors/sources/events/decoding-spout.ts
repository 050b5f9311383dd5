import { isUtf8 } from 'node:buffer';
import { inspect } from 'node:util';
import { TopologyError } from '../../../../shared/base/errors.js';
import type { OutputFieldsDeclarer } from '../../../../shared/model/collectors.js';
import { SourceSpout, type RecordCollector, type SourceRecord } from '../../../spout/events/source-spout.js';
import { RowMaker, whyUndecodable, type RowOptions } from './row-maker.js';
import type { Schema } from './schema.js';

type Decoded<T> = T | readonly T[] | undefined;

/** `B` is what the source carries, and `M` what it says about that. */
export type DecodingOptions<T, B, M> = RowOptions<T, M> &
  (
    | {
        readonly schema?: undefined;
        /**
         * Replaces `JSON.parse`. Return a list for several tuples, or undefined for none. If it throws,
         * the record is dead-lettered; after a `FailedError` it is delivered again instead.
         */
        readonly decode?: (body: B, metadata: M) => Decoded<T> | Promise<Decoded<T>>;
      }
    | { readonly schema: Schema<T>; readonly decode?: (body: B, metadata: M) => unknown }
  );

/** A record's body is text, bytes that should be text, or a value that its source has parsed. */
export interface Undecoded<M> {
  readonly body: unknown;
  readonly metadata: M;
}

const BOM = /^\uFEFF/;

function parseJson(body: unknown): unknown {
  if (body instanceof Buffer && !isUtf8(body))
    throw new Error('it is not UTF-8 text. Give the spout "decode"');
  return body instanceof Buffer || typeof body === 'string' ? JSON.parse(textOf(body) as string) : body;
}

function textOf(body: unknown): unknown {
  return body instanceof Buffer || typeof body === 'string' ? body.toString().replace(BOM, '') : body;
}

/** What the ready-made spouts share: a record is decoded, checked and emitted, or else dead-lettered. */
export abstract class DecodingSpout<T, B, M> extends SourceSpout<T> {
  readonly #decode: DecodingOptions<T, B, M>['decode'];
  readonly #rows: RowMaker<M>;

  /** @internal */
  constructor(options: DecodingOptions<T, B, M>) {
    super();
    this.#decode = options.decode;
    this.#rows = new RowMaker(options as RowOptions<never, M>);
  }

  /** @internal */
  override declareOutputFields(declarer: OutputFieldsDeclarer<T>): void {
    const { fields } = this.#rows;
    if (!fields) throw new TopologyError('Give the spout "fields", or a zod or valibot object as "schema".');
    (declarer as OutputFieldsDeclarer).declare(fields);
  }

  /** @internal */
  async read({ id, data }: SourceRecord<Undecoded<M>>, collector: RecordCollector<T>): Promise<void> {
    const { body, metadata } = data;
    const reject = (what: string, why: string): void => {
      const kept = body instanceof Buffer && isUtf8(body) ? body.toString() : body;
      collector.reject({ id, body: kept }, `${what} could not be decoded: ${why}.`);
    };
    let decoded: unknown;
    try {
      decoded = this.#decode ? await this.#decode(textOf(body) as B, metadata) : parseJson(body);
    } catch (error) {
      return reject(`Record ${id}`, whyUndecodable(error));
    }
    const to = collector as unknown as RecordCollector;
    if (!Array.isArray(decoded)) {
      const why = decoded === undefined ? undefined : await this.#rows.emit(decoded, metadata, id, to);
      return why === undefined ? undefined : reject(`Record ${id}`, why);
    }
    for (const [index, item] of (decoded as unknown[]).entries()) {
      const why = await this.#rows.emit(item, metadata, `${id}/${index}`, to);
      // Only the item is kept, or a long list of bad ones would be stored once for each.
      if (why !== undefined)
        collector.reject(
          { id, index, body: likeness(item) },
          `Item ${index} of record ${id} could not be decoded: ${why}.`,
        );
    }
  }
}

/** The item may hold what no tuple can, which may be why it was refused. */
function likeness(item: unknown): string {
  try {
    return JSON.stringify(item) ?? String(item);
  } catch {
    return inspect(item);
  }
}
