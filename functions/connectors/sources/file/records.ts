// Turns a stored file into records, from any position. It knows nothing of spouts or of where files lie.
import type { Content } from './content.js';
import { findHeader } from './csv-header.js';
import { readCsv } from './csv-rows.js';
import { broken, intact, type FileRecord } from './file-record.js';
import { jsonRecords } from './jsonl.js';
import { readLines, START, type Position } from './lines.js';
import type { Reading } from './options.js';

export interface RecordRequest {
  /** For messages. */
  readonly name: string;
  readonly content: Content;
  readonly reading: Reading;
  /** The `end` of the last record already taken. */
  readonly from: Position;
  readonly warn: (message: string) => void;
}

/** Yields records in small batches, which may be empty. Throws `FileProblem` if the rest is unreadable. */
export async function* readRecords(request: RecordRequest): AsyncGenerator<FileRecord[]> {
  const { name, content, reading, from } = request;
  const options = { ...reading, onGuess: warnOnce(request) };
  if (reading.format === 'csv') {
    const header = await findHeader(name, readLines(content, reading, START), reading);
    if (!header) return;
    const start = from.offset > header.end.offset ? from : header.end;
    yield* readCsv(readLines(content, options, start), header, reading.maxLineBytes);
    return;
  }
  for await (const lines of readLines(content, options, from)) {
    yield reading.format === 'jsonl'
      ? jsonRecords(name, lines, reading.fields)
      : lines.map((line) => (line.problem ? broken(line, line.problem) : intact(line, [line.text])));
  }
}

function warnOnce({ name, warn }: RecordRequest): (line: number) => void {
  let warned = false;
  return (line) => {
    if (warned) return;
    warned = true;
    warn(
      `${name}, line ${line} is not UTF-8, and is read as Windows-1252. If that is wrong, set "encoding".`,
    );
  };
}
