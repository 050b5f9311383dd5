// The header is the first row that names every field. That skips titles and settles the separator.
import { columnsNamed } from './column-names.js';
import { cellsOf, endingOf, filledWidth, fits, type Dialect, type Width } from './csv-cells.js';
import { FileProblem } from './file-problem.js';
import type { Line } from './lines.js';
import type { Reading } from './options.js';
import { START, type Position } from './position.js';
import { declaredNames, isDirective } from './w3c-log.js';

export interface Header extends Dialect, Width {
  /** Empty when the file has no header. */
  readonly names: readonly string[];
  /** The column of each field. */
  readonly columns: readonly number[];
  readonly end: Position;
  /** The names come from a `#Fields:` line. */
  readonly isW3c?: boolean;
}

interface Candidate extends Dialect {
  readonly cells: readonly string[];
  readonly first: Line;
  readonly end: Line;
  readonly isW3c?: boolean;
}

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_HEADER_LINE = 100;
const MAX_LINES_IN_HEADER = 10;
const MAX_HEAD_BYTES = 1024 * 1024;
const MAX_NAMES_SHOWN = 300;

/** Resolves to undefined for a file with nothing in it. */
export async function findHeader(
  name: string,
  batches: AsyncIterable<Line[]>,
  reading: Reading,
): Promise<Header | undefined> {
  const lines = await headLines(batches);
  const declared = /^"?sep=(.)"?[,;\t]*$/i.exec(lines[0]?.text ?? '')?.[1];
  const start = (declared ? lines.shift() : undefined) ?? START;
  const known = reading.delimiter ?? declared;
  const candidates = candidatesIn(lines, known, reading);
  if (lines.every((line) => /^[\s,;|]*$/.test(line.text)) && lines.length < MAX_HEADER_LINE - 1)
    return undefined;
  return reading.header ? byName(name, candidates, reading) : byPosition(name, candidates, reading, start);
}

async function headLines(batches: AsyncIterable<Line[]>): Promise<Line[]> {
  const head: Line[] = [];
  for await (const lines of batches) {
    for (const line of lines) {
      head.push(line);
      if (line.line === MAX_HEADER_LINE || line.offset > MAX_HEAD_BYTES) return head;
    }
  }
  return head;
}

/** Each row under each separator: rows in order, and within a row the reading with most cells first. */
function* candidatesIn(
  lines: readonly Line[],
  known: string | undefined,
  { header, quote }: Reading,
): Generator<Candidate> {
  if (header) yield* w3cCandidates(lines, known, quote);
  const delimiters = known ? [known] : DELIMITERS;
  for (let index = 0; index < lines.length; index++) {
    const fromHere = lines.slice(index, index + MAX_LINES_IN_HEADER);
    const readings = delimiters.flatMap((delimiter) => candidateAt(fromHere, delimiter, quote) ?? []);
    yield* readings.sort((a, b) => b.cells.length - a.cells.length);
  }
}

/** CloudFront separates cells by tabs, and IIS by spaces. */
function w3cCandidates(lines: readonly Line[], known: string | undefined, quote: boolean): Candidate[] {
  const firstRow = lines.find((line) => !isDirective(line) && line.text.trim() !== '');
  const delimiter = known ?? (firstRow?.text.includes('\t') ? '\t' : ' ');
  const dialect = { delimiter, padded: false, quote: quote && delimiter !== '\t', isW3c: true };
  return lines.slice(0, firstRow && lines.indexOf(firstRow)).flatMap((line) => {
    const cells = declaredNames(line);
    return cells ? { ...dialect, cells, first: line, end: line } : [];
  });
}

function candidateAt(lines: readonly Line[], delimiter: string, quote: boolean): Candidate | undefined {
  const [first] = lines;
  if (!first) return undefined;
  const gaps = first.text.replace(/"[^"]*"/g, '""').split(delimiter);
  const padded = gaps.length > 1 && gaps.slice(1).every((gap) => gap.startsWith(' '));
  const dialect = { delimiter, padded, quote };
  const last = lines.findIndex((line, index) => endingOf(line.text, dialect, index > 0) !== 'quoted');
  const end = lines[last];
  if (!end) return undefined;
  const texts = lines.slice(0, last + 1).map((line) => line.text);
  const [cells] = cellsOf([texts.join('\n')], dialect);
  return cells && filledWidth(cells) > 0 ? { ...dialect, cells, first, end } : undefined;
}

function byName(name: string, candidates: Iterable<Candidate>, reading: Reading): Header {
  const { fields } = reading;
  let closest: { candidate: Candidate; missing: string[] } | undefined;
  for (const candidate of candidates) {
    const missing = fields.filter((field) => columnsNamed(field, candidate.cells).length === 0);
    if (missing.length === 0) return headerOf(name, candidate, reading);
    if (missing.length < (closest?.missing.length ?? Infinity)) closest = { candidate, missing };
  }
  const names = closest?.candidate.cells.join(', ').slice(0, MAX_NAMES_SHOWN) ?? 'an unclosed quote';
  throw new FileProblem(
    `${name}, line ${closest?.candidate.first.line ?? 1}: no column is named ` +
      `${(closest?.missing ?? fields).map((field) => `"${field}"`).join(' or ')}. The line has: ${names}. ` +
      'Correct "fields" or "schema", or set "delimiter", or "header: false" if the file has no header.',
  );
}

function headerOf(name: string, candidate: Candidate, { fields, extraColumns }: Reading): Header {
  const { cells, first, ...rest } = candidate;
  const columns = fields.flatMap((field) => {
    const found = columnsNamed(field, cells);
    if (found.length === 1) return found;
    const numbers = found.map((column) => column + 1).join(' and ');
    throw new FileProblem(`${name}, line ${first.line}: columns ${numbers} are each "${field}". Rename one.`);
  });
  return { ...rest, names: cells, width: filledWidth(cells), extraColumns, columns };
}

function byPosition(
  name: string,
  candidates: Iterable<Candidate>,
  { fields, extraColumns }: Reading,
  end: Position,
): Header {
  const width = fields.length;
  const fitting = [...candidates].filter(({ cells }) => fits(cells, { width, extraColumns }));
  const [best, rival] = fitting;
  if (!best) {
    throw new FileProblem(
      `${name}, line 1: no row has ${width} cells, one for each field. Correct "fields", or set "delimiter".`,
    );
  }
  if (rival?.first === best.first && rival.cells.length > 1) {
    const both = [best, rival].map(({ delimiter }) => JSON.stringify(delimiter)).join(' or ');
    throw new FileProblem(`${name}, line ${best.first.line}: the separator may be ${both}. Set "delimiter".`);
  }
  const columns = fields.map((_, column) => column);
  const { delimiter, padded, quote } = best;
  return { delimiter, padded, quote, names: [], width, extraColumns, columns, end };
}
