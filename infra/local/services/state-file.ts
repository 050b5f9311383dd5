// A state file is JSON Lines: a header, the records, and a checksum of all that comes before it.
import { createHash } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { TopologyError } from '../../../shared/base/errors.js';
import type { SavedRecord } from './saved-records.js';

const FORMAT = 'stormless-local-state';
const VERSION = 1;
const WRITE_LENGTH = 2 ** 20;
const NEWLINE = 10;

export interface SavedState<Records = readonly SavedRecord[]> {
  /** How many runs have led to it. */
  readonly runs: number;
  readonly clockMs: number;
  /** Of components, which the records know only by a digest. A file need not list any. */
  readonly ids: readonly string[];
  readonly records: Records;
}

type Line = Record<string, unknown> | null | undefined;

function* linesOf({ runs, clockMs, ids, records }: SavedState<Iterable<SavedRecord>>): Generator<string> {
  const hash = createHash('sha256');
  for (const part of [[{ format: FORMAT, version: VERSION, runs, clockMs, ids }], records]) {
    for (const value of part) {
      const line = JSON.stringify(value);
      hash.update(line);
      yield line;
    }
  }
  yield JSON.stringify({ sha256: hash.digest('hex') });
}

/** Whenever the process or the machine stops, `path` holds the old state or the new, whole. */
export function writeStateFile(path: string, state: SavedState<Iterable<SavedRecord>>): void {
  const draft = `${path}.new`;
  const file = openSync(draft, 'w', 0o600);
  try {
    let text = '';
    for (const line of linesOf(state)) {
      text += `${line}\n`;
      if (text.length < WRITE_LENGTH) continue;
      writeFileSync(file, text);
      text = '';
    }
    writeFileSync(file, text);
    fsyncSync(file);
  } catch (error) {
    rmSync(draft);
    throw error;
  } finally {
    closeSync(file);
  }
  renameSync(draft, path);
}

/** Line by line, because the whole may be longer than a string can be. Undefined for one that is not JSON. */
function parseLines(bytes: Buffer): Line[] {
  const lines: Line[] = [];
  for (let start = 0, end; start < bytes.length; start = end + 1) {
    end = bytes.indexOf(NEWLINE, start);
    if (end < 0) end = bytes.length;
    // Trimming also takes off a byte order mark and a carriage return.
    const text = bytes.toString('utf8', start, end).trim();
    try {
      if (text) lines.push(JSON.parse(text) as Line);
    } catch {
      return [...lines, undefined];
    }
  }
  return lines;
}

/** Undefined if there is no such file. */
export function readStateFile(path: string): SavedState | undefined {
  if (!existsSync(path)) return undefined;
  const refuse = (problem: string, fix = 'Put back a copy, or delete it to start afresh.'): TopologyError =>
    new TopologyError(`${path} ${problem}. It was left as it is. ${fix}`);
  const lines = parseLines(readFileSync(path));
  const [header] = lines;
  if (header?.format !== FORMAT) throw refuse('does not begin as a state file of Stormless does, in UTF-8');
  if (typeof header.version === 'number' && header.version > VERSION) {
    const problem = `has format version ${header.version}, and this Stormless reads up to ${VERSION}`;
    throw refuse(problem, 'Upgrade Stormless, or give another --state-dir.');
  }
  const checksum = lines.pop()?.sha256;
  const hash = createHash('sha256');
  for (const line of lines) hash.update(JSON.stringify(line));
  if (checksum !== hash.digest('hex')) throw refuse('is damaged: it was cut short or changed');
  const { runs, clockMs, ids = [] } = header as unknown as SavedState;
  return { runs, clockMs, ids, records: lines.slice(1) as unknown as SavedRecord[] };
}
