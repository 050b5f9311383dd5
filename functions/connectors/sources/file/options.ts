import type { IfGiven } from '../../../../shared/model/streams.js';
import type { Row } from '../../../../shared/model/tuple.js';

export type Format = 'lines' | 'jsonl' | 'csv';

/** The row type that the user gave, or else strings under the names in `fields`. JSON's could be anything. */
export type FileRow<T, K extends string, F> = IfGiven<
  T,
  NoInfer<T>,
  F extends 'jsonl' ? Row : Record<K, string>
>;

/** How to read a file's content. */
export interface FormatOptions<K extends string = string, F extends Format = Format> {
  /** `lines` by default. */
  readonly format?: F;
  /** The CSV columns or JSON keys to emit. For `lines`, the name of the one field: `line` by default. */
  readonly fields?: readonly K[];
  /** CSV only. By default, whichever of comma, semicolon, tab and bar the header has. */
  readonly delimiter?: string;
  /** CSV only. When false, the file has no header, and `fields` names all its columns in order. */
  readonly header?: boolean;
  /** A label that `TextDecoder` knows, such as `shift_jis`. UTF-8, UTF-16 and Windows-1252 need none. */
  readonly encoding?: string;
  /** A longer line is dead-lettered. 8 MiB by default. */
  readonly maxLineBytes?: number;
}

/** The options with their defaults filled in. */
export interface Reading {
  readonly format: Format;
  readonly fields: readonly string[];
  readonly delimiter?: string;
  readonly header: boolean;
  readonly encoding?: string;
  readonly maxLineBytes: number;
}

/** All but `fields`. */
export const FORMAT_OPTIONS = ['format', 'delimiter', 'header', 'encoding', 'maxLineBytes'];

const DEFAULT_MAX_LINE_BYTES = 8 * 1024 * 1024;

export function readingOf(options: FormatOptions): Reading {
  const { format = 'lines', header = true, maxLineBytes = DEFAULT_MAX_LINE_BYTES } = options;
  const fields = options.fields ?? (format === 'lines' ? ['line'] : []);
  return { format, fields, header, maxLineBytes, delimiter: options.delimiter, encoding: options.encoding };
}

/** Each goes on from the name of the spout that was given these options. */
export function problemsOf({ format, fields, delimiter, encoding, maxLineBytes }: Reading): string[] {
  const rules: [holds: boolean, problem: string][] = [
    [['lines', 'jsonl', 'csv'].includes(format), `has the format "${format}". Use lines, jsonl or csv.`],
    [
      format !== 'lines' || fields.length === 1,
      `has ${fields.length} fields, but a line is one. Set "format".`,
    ],
    [
      fields.length > 0 || !['jsonl', 'csv'].includes(format),
      `needs "fields" to say what to emit from ${format}.`,
    ],
    [/^[^"\r\n]$/.test(delimiter ?? ','), 'needs a "delimiter" of one character, not a quote or line break.'],
    [isEncoding(encoding), `has the unknown encoding "${encoding}". Use a label such as "windows-1251".`],
    [Number.isInteger(maxLineBytes) && maxLineBytes > 0, 'needs a whole number above 0 as "maxLineBytes".'],
  ];
  return rules.filter(([holds]) => !holds).map(([, problem]) => problem);
}

function isEncoding(label: string | undefined): boolean {
  try {
    new TextDecoder(label);
    return true;
  } catch {
    return false;
  }
}
