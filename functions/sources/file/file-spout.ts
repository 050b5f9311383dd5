// An offset is put in the same nextTuple call as the rows before it. The engine commits it once those
// rows are settled, so a killed run is read again and never skipped.
import { Spout } from '../../../shared/api/components.js';
import { TopologyError } from '../../../shared/api/errors.js';
import type {
  Config,
  KeyValueState,
  OutputFieldsDeclarer,
  SpoutOutputCollector,
  TopologyContext,
} from '../../../shared/api/index.js';
import type { IfGiven } from '../../../shared/api/streams.js';
import { checkOptionNames } from '../../../shared/plan/option-names.js';
import { TRAITS, type Traits } from '../../../shared/plan/traits.js';
import { internalsOf } from '../../internals.js';
import { FileCursor } from './file-cursor.js';
import { FileProblem } from './file-problem.js';
import { listFiles } from './list-files.js';
import {
  FORMAT_OPTIONS,
  problemsOf,
  readingOf,
  type FileRow,
  type Format,
  type FormatOptions,
  type Reading,
} from './options.js';
import { isFinished, resume, type Progress } from './progress.js';
import { Share } from './share.js';
import type { Listing, StoredFile } from './stored-file.js';

export interface FileSpoutOptions<K extends string = string, F extends Format = Format> extends FormatOptions<
  K,
  F
> {
  /** A local path, a glob or an `s3://` URL. By default, the config key `input`. */
  readonly path?: string;
  /** Makes it no error that the path matches nothing yet. */
  readonly allowMissing?: boolean;
}

const MAX_ROWS_PER_CALL = 256;
const NO_PATH = 'has no path. Give it the option "path", or set the config key "input" (-c input=FILE).';

/**
 * Emits the rows of text, JSON Lines or CSV files, gzipped or not, and resumes from its committed offset.
 * A failed row is replayed. A row that cannot be read is dead-lettered with its file and line.
 *
 * @example
 * new FileSpout({ path: 's3://shop/orders/*.csv.gz', format: 'csv', fields: ['id', 'total'] });
 */
export class FileSpout<
  T = never,
  const K extends string = IfGiven<T, keyof T & string, 'line'>,
  F extends Format = IfGiven<T, Format, 'lines'>,
> extends Spout<FileRow<T, K, F>> {
  readonly #options: FileSpoutOptions;
  readonly #reading: Reading;
  #context!: TopologyContext;
  #collector!: SpoutOutputCollector;
  #state!: KeyValueState<string, Progress>;
  #listing!: Listing;
  /** This task's unfinished files, last first. */
  #unread: StoredFile[] | undefined;
  #cursor: FileCursor | undefined;

  constructor(options: FileSpoutOptions<K, F> = {}) {
    super();
    if (typeof options === 'string')
      throw new TopologyError(
        `FileSpout takes options. Write new FileSpout({ path: ${JSON.stringify(options)} }).`,
      );
    checkOptionNames('option', options, ['path', 'allowMissing', 'fields', ...FORMAT_OPTIONS], 'FileSpout');
    this.#options = options;
    this.#reading = readingOf(options);
  }

  /** @internal */
  [TRAITS](conf: Config): Traits {
    const path = this.#path(conf);
    const problems = [...(path ? [] : [NO_PATH]), ...problemsOf(this.#reading)];
    return {
      globalIds: true,
      needs: path ? [{ type: 'files', path }] : [],
      problems: problems.map((problem) => `FileSpout ${problem}`),
    };
  }

  /** @internal */
  declareOutputFields(declarer: OutputFieldsDeclarer<FileRow<T, K, F>>): void {
    (declarer as OutputFieldsDeclarer).declare([...this.#reading.fields]);
  }

  /** @internal */
  async open(
    conf: Config,
    context: TopologyContext,
    collector: SpoutOutputCollector<FileRow<T, K, F>>,
  ): Promise<void> {
    const path = this.#path(conf);
    if (!path) throw new TopologyError(`FileSpout ${NO_PATH}`);
    this.#context = context;
    this.#collector = collector as unknown as SpoutOutputCollector;
    const location = internalsOf(context).resources.locate(path) ?? path;
    this.#listing = await listFiles(path, location, this.#options.allowMissing === true);
  }

  /** @internal */
  initState(state: KeyValueState): void {
    this.#state = state as KeyValueState<string, Progress>;
  }

  nextTuple(): void | Promise<void> {
    return this.#cursor?.hasRecords ? this.#emit(this.#cursor) : this.#readAndEmit();
  }

  /** @internal */
  async close(): Promise<void> {
    await this.#cursor?.close();
  }

  #path(conf: Config): string | undefined {
    const path = this.#options.path ?? conf.input;
    // On the command line, a file named 2024 arrives as a number.
    return typeof path === 'string' || typeof path === 'number' ? String(path) : undefined;
  }

  async #readAndEmit(): Promise<void> {
    this.#unread ??= this.#takeStock();
    for (let file = this.#unread.at(-1); file; file = this.#unread.at(-1)) {
      const cursor = (this.#cursor ??= await this.#cursorOn(file));
      await this.#fill(cursor);
      if (cursor.hasRecords) return this.#emit(cursor);
      this.#state.put(file.name, { ...cursor.progress, finished: true });
      this.#cursor = undefined;
      this.#unread.pop();
    }
  }

  /** Forgets the files that are gone, so that the state grows no larger than the listing. */
  #takeStock(): StoredFile[] {
    const { files } = this.#listing;
    const names = new Set(files.map((file) => file.name));
    for (const [name] of [...this.#state]) if (!names.has(name)) this.#state.delete(name);
    return files.filter((file) => this.#isUnread(file)).reverse();
  }

  #isUnread(file: StoredFile): boolean {
    return this.#shareOf(file).ownsAnyOf(file.sizeBytes) && !isFinished(file, this.#state.get(file.name));
  }

  #shareOf(file: StoredFile): Share {
    const context = this.#context;
    const count = context.getComponentTasks(context.getThisComponentId()).length;
    return new Share(file.name, { index: context.getThisTaskIndex(), count });
  }

  async #cursorOn(file: StoredFile): Promise<FileCursor> {
    const from = await resume(file, this.#state.get(file.name));
    const warn = (message: string): void => this.#context.log.warn(message);
    return new FileCursor(file, this.#shareOf(file), from, this.#reading, warn);
  }

  async #fill(cursor: FileCursor): Promise<void> {
    try {
      await cursor.fill();
    } catch (error) {
      // Should another call come, it opens the file again at the saved offset.
      this.#cursor = undefined;
      if (!(error instanceof FileProblem)) throw error;
      // If nothing can be read of the one file named, the topology has no input at all.
      if (this.#listing.single && cursor.progress.line === 0) throw new TopologyError(error.message);
      const place = { file: cursor.file.name, line: cursor.progress.line + 1 };
      if (cursor.share.isFirst) internalsOf(this.#context).deadLetter(place, error.message);
    }
  }

  #emit(cursor: FileCursor): void {
    const internals = internalsOf(this.#context);
    const file = cursor.file.name;
    const idStart = `${file}@${cursor.progress.edition}:`;
    for (const record of cursor.take(Math.min(MAX_ROWS_PER_CALL, internals.room()))) {
      const { line, text } = record.first;
      if (record.values) this.#collector.emit(record.values, idStart + line);
      else internals.deadLetter({ file, line, text }, `${file}, line ${line}: ${record.problem}.`);
    }
    this.#state.put(file, cursor.progress);
  }
}
