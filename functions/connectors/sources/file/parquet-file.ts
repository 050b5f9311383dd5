// A stored file as hyparquet reads it, with its failures told apart from those of the storage.
import { buffer } from 'node:stream/consumers';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { decompress as unzstd } from 'fzstd';
import type { AsyncBuffer, Compressors, ParquetScan, SchemaTree } from 'hyparquet';
import { columnsNamed } from './column-names.js';
import { readRange, type ByteSource } from './content.js';
import { FileProblem } from './file-problem.js';
import { converterFor, PARSERS, rawElementOf, type Converter } from './parquet-values.js';

export interface Column {
  readonly name: string;
  readonly convert: Converter;
}

const MAGIC = 'PAR1';
/** hyparquet has Snappy built in. */
const COMPRESSORS: Compressors = {
  GZIP: (page, sizeBytes) => gunzipSync(page, { maxOutputLength: sizeBytes || 1 }),
  BROTLI: (page, sizeBytes) => brotliDecompressSync(page, { maxOutputLength: sizeBytes || 1 }),
  ZSTD: (page, sizeBytes) => unzstd(page, new Uint8Array(sizeBytes)),
};

export class ParquetFile implements AsyncBuffer {
  readonly byteLength: number;
  readonly #source: ByteSource;
  /** The parts of a row group may each ask for the same bytes. */
  readonly #ranges = new Map<string, Promise<ArrayBuffer>>();
  /** What went wrong in fetching bytes. It is no fault of the file. */
  #readError: unknown;

  constructor(source: ByteSource) {
    this.#source = source;
    this.byteLength = source.sizeBytes;
  }

  slice(start: number, end = this.byteLength): Promise<ArrayBuffer> {
    const key = `${start} ${end}`;
    if (!this.#ranges.has(key)) this.#ranges.set(key, this.#fetch(start, end));
    return this.#ranges.get(key)!;
  }

  forgetRanges(): void {
    this.#ranges.clear();
  }

  async #fetch(start: number, end: number): Promise<ArrayBuffer> {
    try {
      return new Uint8Array(await buffer(readRange(this.#source, start, end))).buffer;
    } catch (error) {
      throw (this.#readError = error);
    }
  }

  /** False while its writer has yet to add the footer. */
  async isWhole(): Promise<boolean> {
    const hasMagicAt = async (start: number): Promise<boolean> =>
      Buffer.from(await this.slice(Math.max(0, start), start + MAGIC.length)).toString() === MAGIC;
    if (this.byteLength > MAGIC.length && (await hasMagicAt(this.byteLength - MAGIC.length))) return true;
    if (!(await hasMagicAt(0))) {
      throw new FileProblem(
        `${this.#source.name} is not a Parquet file. Correct "format", or unpack it if it is compressed as a whole.`,
      );
    }
    if (await this.#source.awaitsMore?.()) return false;
    throw new FileProblem(
      `${this.#source.name} is a Parquet file that breaks off. Replace it with a whole copy.`,
    );
  }

  async open(fields: readonly string[]): Promise<{ scan: ParquetScan; columns: Column[] }> {
    const { parquetMetadataAsync, parquetScan, parquetSchema } = await import('hyparquet');
    const metadata = await this.decoding(() => parquetMetadataAsync(this));
    const { children } = parquetSchema(metadata);
    const columns = fields.map((field) => columnOf(this.#source.name, field, children));
    const scan = await parquetScan({
      file: this,
      metadata: { ...metadata, schema: metadata.schema.map(rawElementOf) },
      compressors: COMPRESSORS,
      parsers: PARSERS,
      // Bytes that are not marked as text stay bytes.
      utf8: false,
    });
    return { scan, columns };
  }

  async decoding<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw error === this.#readError ? error : this.problem((error as Error).message);
    }
  }

  problem(cause: string): FileProblem {
    return new FileProblem(
      `${this.#source.name} cannot be read as Parquet (${cause}). ` +
        'Write it again with Snappy, gzip or zstd, or leave a column of a rare type out of "fields".',
    );
  }
}

function columnOf(file: string, field: string, columns: readonly SchemaTree[]): Column {
  const names = columns.map(({ element }) => element.name);
  const [found, ...others] = columnsNamed(field, names);
  if (found !== undefined && others.length === 0)
    return { name: names[found]!, convert: converterFor(columns[found]!) };
  const howMany = found === undefined ? 'no column is' : 'several columns are';
  throw new FileProblem(
    `${file}: ${howMany} named "${field}". It has: ${names.join(', ')}. Correct "fields" or "schema".`,
  );
}
