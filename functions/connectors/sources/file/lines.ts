// Cuts bytes into lines before decoding them, so every line knows the offset at which to resume.
import type { Content } from './content.js';
import { decoderFor, type Decoder } from './decoder.js';

/** A place between two lines. */
export interface Position {
  /** In uncompressed bytes. */
  readonly offset: number;
  /** How many lines lie before it. */
  readonly line: number;
  /** The last of them met the end of the file, so its line break may yet be appended. */
  readonly unended: boolean;
}

export const START: Position = { offset: 0, line: 0, unended: false };

/** As a position, it is the place after the line. */
export interface Line extends Position {
  readonly startOffset: number;
  readonly text: string;
  /** Why the line cannot be used. `text` is then only its likeness. */
  readonly problem: string | undefined;
}

export interface LineOptions {
  readonly encoding?: string;
  readonly maxLineBytes: number;
  /** Told of each line that was taken for Windows-1252. */
  readonly onGuess?: (line: number) => void;
}

const LF = 10;
const CR = 13;
const BOM = 0xfeff;
const NOTHING = Buffer.alloc(0);
const LIKENESS_BYTES = 4096;

/** Yields the lines of each chunk. LF, CRLF and CR all end a line. */
export async function* readLines(
  content: Content,
  options: LineOptions,
  from: Position,
): AsyncGenerator<Line[]> {
  const splitter = new LineSplitter(content, options, from);
  for await (const chunk of content.read(from.offset)) yield splitter.push(chunk);
  yield splitter.end();
}

class LineSplitter {
  readonly #options: LineOptions;
  readonly #decode: Decoder;
  readonly #unitBytes: 1 | 2;
  readonly #bigEndian: boolean;
  #position: Position;
  /** The start of a line that earlier chunks left open. Past the limit it is only counted. */
  #pieces: Buffer[] = [];
  #openBytes = 0;
  /** Half a UTF-16 unit, or a CR that an LF may follow. */
  #undecided: Buffer = NOTHING;

  constructor({ utf16 }: Content, options: LineOptions, from: Position) {
    this.#options = options;
    this.#decode = decoderFor(utf16 ?? options.encoding, () => options.onGuess?.(this.#position.line + 1));
    this.#unitBytes = utf16 ? 2 : 1;
    this.#bigEndian = utf16 === 'utf-16be';
    this.#position = from;
  }

  push(chunk: Buffer): Line[] {
    const bytes = this.#undecided.length > 0 ? Buffer.concat([this.#undecided, chunk]) : chunk;
    const step = this.#unitBytes;
    const wholeBytes = bytes.length - (bytes.length % step);
    const lines: Line[] = [];
    let start = 0;
    let at = 0;
    for (; at < wholeBytes; at += step) {
      const unit = this.#unitAt(bytes, at);
      if (unit !== LF && unit !== CR) continue;
      if (unit === CR && at + step === wholeBytes) break;
      const breakBytes = unit === CR && this.#unitAt(bytes, at + step) === LF ? 2 * step : step;
      this.#close(lines, bytes, start, at, breakBytes);
      start = at + breakBytes;
      at = start - step;
    }
    this.#hold(bytes.subarray(start, at));
    this.#undecided = bytes.subarray(at);
    return lines;
  }

  end(): Line[] {
    const lines: Line[] = [];
    const endsInCr = this.#undecided.length === this.#unitBytes;
    if (!endsInCr) this.#hold(this.#undecided);
    if (endsInCr || this.#openBytes > 0) this.#close(lines, NOTHING, 0, 0, 0);
    // A file that holds only a byte order mark has no line.
    return endsInCr ? lines : lines.filter((line) => line.text !== '' || line.problem);
  }

  #unitAt(bytes: Buffer, at: number): number | undefined {
    if (this.#unitBytes === 1) return bytes[at];
    return this.#bigEndian ? bytes.readUInt16BE(at) : bytes.readUInt16LE(at);
  }

  #hold(piece: Buffer): void {
    if (piece.length > 0 && this.#openBytes <= this.#options.maxLineBytes) this.#pieces.push(piece);
    this.#openBytes += piece.length;
  }

  #close(lines: Line[], bytes: Buffer, start: number, end: number, breakBytes: number): void {
    const sizeBytes = this.#openBytes + end - start;
    if (this.#openBytes > 0) {
      bytes = Buffer.concat([...this.#pieces, bytes.subarray(start, end)]);
      [start, end, this.#pieces, this.#openBytes] = [0, bytes.length, [], 0];
    }
    const before = this.#position;
    const offset = before.offset + sizeBytes + breakBytes;
    if (before.unended && sizeBytes === 0) {
      this.#position = { offset, line: before.line, unended: false };
      return;
    }
    const unusable = before.unended || sizeBytes > this.#options.maxLineBytes;
    const text = unusable ? undefined : this.#decode(bytes, start, end);
    const line: Line = {
      offset,
      line: before.unended ? before.line : before.line + 1,
      unended: breakBytes === 0,
      startOffset: before.offset,
      text: withoutBom(text ?? bytes.toString('utf8', start, Math.min(end, start + LIKENESS_BYTES))),
      problem: text === undefined ? this.#problem(sizeBytes) : undefined,
    };
    lines.push(line);
    this.#position = line;
  }

  #problem(sizeBytes: number): string {
    const { maxLineBytes } = this.#options;
    if (this.#position.unended) return 'it grew after its start had been read. Append whole lines';
    return sizeBytes > maxLineBytes
      ? `it has ${sizeBytes} bytes, and the limit is ${maxLineBytes}. Break it up, or raise "maxLineBytes"`
      : 'its bytes are damaged or in another encoding. Save the file as UTF-8, or set "encoding"';
  }
}

/** On any line, because files get concatenated. */
function withoutBom(text: string): string {
  return text.charCodeAt(0) === BOM ? text.slice(1) : text;
}
