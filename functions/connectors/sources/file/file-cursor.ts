import { openContent } from './content.js';
import type { FileRecord } from './file-record.js';
import type { Reading } from './options.js';
import type { FileProgress } from './progress.js';
import { readRecords } from './records.js';
import type { Share } from './share.js';
import type { StoredFile } from './stored-file.js';

/** One task's way through one file. `progress` covers exactly the records that were taken. */
export class FileCursor {
  readonly #batches: AsyncGenerator<FileRecord[]>;
  #buffered: FileRecord[] = [];
  #progress: FileProgress;

  constructor(
    readonly file: StoredFile,
    readonly share: Share,
    from: FileProgress,
    reading: Reading,
    warn: (message: string) => void,
  ) {
    this.#progress = from;
    this.#batches = this.#read(reading, warn);
  }

  get progress(): FileProgress {
    return this.#progress;
  }

  get hasRecords(): boolean {
    return this.#buffered.length > 0;
  }

  /** Resolves when there are records to take, or the file has no more for this task. */
  async fill(): Promise<void> {
    while (!this.hasRecords) {
      const batch = await this.#batches.next();
      if (batch.done) return;
      this.#buffered = batch.value;
    }
  }

  take(limit: number): FileRecord[] {
    const taken = this.#buffered.splice(0, limit);
    const end = taken.at(-1)?.end;
    if (end) this.#progress = { ...this.#progress, offset: end.offset, line: end.line, unended: end.unended };
    return taken;
  }

  async close(): Promise<void> {
    await this.#batches.return(undefined);
  }

  async *#read(reading: Reading, warn: (message: string) => void): AsyncGenerator<FileRecord[]> {
    const { file, share } = this;
    if (this.#progress.finished) return;
    const content = await openContent(file);
    if (content.compressed && !share.isFirst) return;
    const from = this.#progress;
    // The rest of a line that this task began is its own, in whichever stripe it lies.
    const isOwn = ({ first }: FileRecord): boolean =>
      share.owns(first.startOffset) || first.line === from.line;
    for await (const records of readRecords({ name: file.name, content, reading, from, warn })) {
      yield content.compressed ? records : records.filter(isOwn);
    }
  }
}
