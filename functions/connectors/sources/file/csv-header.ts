// The header is the first row that names every field. That skips titles and settles the separator.
import { cellsOf, endingOf, filledWidth, type Dialect } from './csv-cells.js';
import { FileProblem } from './file-problem.js';
import { START, type Line, type Position } from './lines.js';
import type { Reading } from './options.js';

export interface Header extends Dialect {
  /** Empty when the file has no header. */
  readonly names: readonly string[];
  readonly width: number;
  /** The column of each field. */
  readonly columns: readonly number[];
  readonly end: Position;
}

interface Candidate extends Dialect {
  readonly cells: readonly string[];
  readonly first: Line;
  readonly end: Line;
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
  const candidates = candidatesIn(lines, known ? [known] : DELIMITERS);
  if (lines.every((line) => /^[\s,;|]*$/.test(line.text)) && lines.length < MAX_HEADER_LINE - 1)
    return undefined;
  return reading.header
    ? byName(name, candidates, reading.fields)
    : byPosition(name, candidates, reading.fields, start);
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
function* candidatesIn(lines: readonly Line[], delimiters: readonly string[]): Generator<Candidate> {
  for (let index = 0; index < lines.length; index++) {
    const fromHere = lines.slice(index, index + MAX_LINES_IN_HEADER);
    const readings = delimiters.flatMap((delimiter) => candidateAt(fromHere, delimiter) ?? []);
    yield* readings.sort((a, b) => b.cells.length - a.cells.length);
  }
}

function candidateAt(lines: readonly Line[], delimiter: string): Candidate | undefined {
  const [first] = lines;
  if (!first) return undefined;
  const gaps = first.text.replace(/"[^"]*"/g, '""').split(delimiter);
  const padded = gaps.length > 1 && gaps.slice(1).every((gap) => gap.startsWith(' '));
  const dialect = { delimiter, padded };
  const last = lines.findIndex((line, index) => endingOf(line.text, dialect, index > 0) !== 'quoted');
  const end = lines[last];
  if (!end) return undefined;
  const texts = lines.slice(0, last + 1).map((line) => line.text);
  const [cells] = cellsOf([texts.join('\n')], dialect);
  return cells && filledWidth(cells) > 0 ? { ...dialect, cells, first, end } : undefined;
}

/** "Order ID", "order_id" and "orderId" are one name. */
function folded(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]+/g, '');
}

function columnsNamed(field: string, cells: readonly string[]): number[] {
  const where = (test: (cell: string) => boolean): number[] =>
    cells.flatMap((cell, i) => (test(cell) ? i : []));
  const exact = where((cell) => cell === field);
  const wanted = folded(field);
  return exact.length > 0 ? exact : where((cell) => folded(cell) === wanted);
}

function byName(name: string, candidates: Iterable<Candidate>, fields: readonly string[]): Header {
  let closest: { candidate: Candidate; missing: string[] } | undefined;
  for (const candidate of candidates) {
    const missing = fields.filter((field) => columnsNamed(field, candidate.cells).length === 0);
    if (missing.length === 0) return headerOf(name, candidate, fields);
    if (missing.length < (closest?.missing.length ?? Infinity)) closest = { candidate, missing };
  }
  const names = closest?.candidate.cells.join(', ').slice(0, MAX_NAMES_SHOWN) ?? 'an unclosed quote';
  throw new FileProblem(
    `${name}, line ${closest?.candidate.first.line ?? 1}: no column is named ` +
      `${(closest?.missing ?? fields).map((field) => `"${field}"`).join(' or ')}. The line has: ${names}. ` +
      'Correct "fields", or set "delimiter", or "header: false" if the file has no header.',
  );
}

function headerOf(name: string, candidate: Candidate, fields: readonly string[]): Header {
  const { delimiter, padded, cells, first, end } = candidate;
  const columns = fields.flatMap((field) => {
    const found = columnsNamed(field, cells);
    if (found.length === 1) return found;
    const numbers = found.map((column) => column + 1).join(' and ');
    throw new FileProblem(`${name}, line ${first.line}: columns ${numbers} are each "${field}". Rename one.`);
  });
  return { delimiter, padded, names: cells, width: filledWidth(cells), columns, end };
}

function byPosition(
  name: string,
  candidates: Iterable<Candidate>,
  fields: readonly string[],
  end: Position,
): Header {
  const width = fields.length;
  const fitting = [...candidates].filter(({ cells }) => cells.length >= width && filledWidth(cells) <= width);
  const [best, rival] = fitting;
  if (!best) {
    throw new FileProblem(
      `${name}, line 1: no row has ${width} cells, one for each field. Correct "fields", or set "delimiter".`,
    );
  }
  if (width > 1 && rival?.first === best.first) {
    const both = [best, rival].map(({ delimiter }) => JSON.stringify(delimiter)).join(' or ');
    throw new FileProblem(`${name}, line ${best.first.line}: the separator may be ${both}. Set "delimiter".`);
  }
  const columns = fields.map((_, column) => column);
  return { delimiter: best.delimiter, padded: best.padded, names: [], width, columns, end };
}
