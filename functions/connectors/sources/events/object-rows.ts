// Streams one S3 object into a collector, no faster than the pending window has room.
import type { RecordCollector } from '../../../spout/events/source-spout.js';
import { openContent } from '../file/content.js';
import { FileProblem } from '../file/file-problem.js';
import type { FileRecord } from '../file/file-record.js';
import { START, type Position } from '../file/lines.js';
import type { Reading } from '../file/options.js';
import { readRecords } from '../file/records.js';
import type { StoredFile } from '../file/stored-file.js';
import type { RowMaker } from './row-maker.js';
import type { S3Notification } from './s3-notifications.js';

interface ObjectRequest {
  readonly object: S3Notification;
  /** Undefined if it is known to be gone. */
  readonly file: StoredFile | undefined;
  readonly reading: Reading;
  readonly cursor: string | undefined;
  readonly collector: RecordCollector;
  /** Without it, rows are emitted as they are. */
  readonly rows: RowMaker<S3Notification & { readonly line: number }> | undefined;
  readonly warn: (message: string) => void;
}

const MAX_ROWS_PER_STEP = 256;
/** S3's answers for an object that was deleted, or overwritten, after its notification. */
const GONE = ['NoSuchKey', 'PreconditionFailed', 'InvalidRange'];

/** A cursor is stored, under the version of the item that holds it. */
function toCursor({ offset, line }: Position): string {
  return `${offset} ${line}`;
}

function fromCursor(cursor: string): Position {
  const [offset = 0, line = 0] = cursor.split(' ').map(Number);
  return { offset, line, unended: false };
}

export async function* readObject(request: ObjectRequest): AsyncGenerator<string> {
  const { object, file, reading, cursor, collector, warn } = request;
  const name = `s3://${object.bucket}/${object.key}`;
  const gone = new FileProblem(`${name} was deleted or overwritten before all of it was read.`);
  let from = cursor === undefined ? START : fromCursor(cursor);
  try {
    if (!file) throw gone;
    const content = await openContent(file);
    for await (const records of readRecords({ name, content, reading, from, warn })) {
      for (let start = 0; start < records.length;) {
        const step = records.slice(start, (start += Math.min(MAX_ROWS_PER_STEP, collector.room())));
        await emitRows(request, name, step);
        from = step.at(-1)!.end;
        yield toCursor(from);
      }
    }
  } catch (error) {
    const problem = GONE.includes((error as Error).name) ? gone : error;
    if (!(problem instanceof FileProblem)) throw error;
    collector.reject({ file: name, line: from.line + 1 }, problem.message);
  }
}

async function emitRows(request: ObjectRequest, file: string, records: readonly FileRecord[]): Promise<void> {
  const { object, reading, collector, rows } = request;
  for (const record of records) {
    const { line, text } = record.first;
    const { values } = record;
    const id = `${file}@${object.etag}:${line}`;
    let problem: string | undefined;
    if (!values) problem = record.problem;
    else if (!rows) collector.emit(values, id);
    else {
      const row = Object.fromEntries(reading.fields.map((field, at) => [field, values[at]]));
      problem = await rows.emit(row, { ...object, line }, id, collector);
    }
    if (problem !== undefined) collector.reject({ file, line, text }, `${file}, line ${line}: ${problem}.`);
  }
}
