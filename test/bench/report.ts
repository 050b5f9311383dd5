import { format, resolveConfig } from 'prettier';
import type { Curves } from './chart.js';

export type Unit = '$/M lines' | '$/M hops' | '$/month' | 'tuples/s' | 'ns' | 'ms' | 'KB' | 'MB' | 'requests';

export interface Row {
  readonly measure: string;
  readonly unit: Unit;
  readonly measured: number;
  /** It has no value if it could not be run. */
  readonly peer?: { readonly name: string; readonly value?: number };
  /** Says what makes the figure misleading, such as a run that fell behind its input. */
  readonly warning?: string;
  readonly note?: string;
}

export interface SectionRow extends Row {
  readonly section: string;
  /** Stormless's figure over the peer's. */
  readonly ratio?: number;
}

export interface Report {
  readonly version: 1;
  readonly date: string;
  readonly machine: string;
  readonly quick: boolean;
  readonly rows: readonly SectionRow[];
  readonly curves?: Curves;
}

const FIGURE = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const HEAD = ['Measure', 'Stormless', 'Peer', 'Ratio', 'Note'];
const MARKED = /(<!-- bench:start((?: \w+)*) -->\n).*?(<!-- bench:end -->)/gs;

export function figure(value: number): string {
  return FIGURE.format(value);
}

export function inSection(section: string, row: Row): SectionRow {
  const { measured, peer } = row;
  return { section, ...row, ratio: peer?.value === undefined ? undefined : measured / peer.value };
}

function amount(value: number, unit: Unit): string {
  return unit.startsWith('$') ? `$${figure(value)}${unit.slice(1)}` : `${figure(value)} ${unit}`;
}

function times(ratio: number): string {
  return ratio > 0 && ratio < 0.1 ? `1/${figure(1 / ratio)}` : `${figure(ratio)}x`;
}

function cellsOf({ measure, unit, measured, peer, ratio, warning, note }: SectionRow): string[] {
  return [
    measure,
    amount(measured, unit),
    peer ? `${peer.name}: ${peer.value === undefined ? 'not run' : amount(peer.value, unit)}` : '',
    ratio === undefined ? '' : times(ratio),
    [warning && `**${warning}**`, note].filter(Boolean).join('; '),
  ];
}

function tableOf(rows: readonly SectionRow[]): string {
  return [HEAD, HEAD.map(() => '-'), ...rows.map(cellsOf)]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}

function runOf({ date, machine, quick }: Report): string {
  const size = quick ? ' This was a quick run, whose inputs are too small for its figures to count.' : '';
  return `Run on ${date}: ${machine}.${size}`;
}

export function markdownOf(report: Report): Promise<string> {
  return format(`${runOf(report)}\n\n${tableOf(report.rows)}\n`, { parser: 'markdown' });
}

/**
 * Fills in each pair of markers on a page. `<!-- bench:start idle rates -->` gets a table of those sections, and a
 * marker that names none gets the date and the machine.
 */
export async function withReport(page: string, path: string, report: Report): Promise<string> {
  if (page.search(MARKED) < 0)
    throw new Error(`${path} needs the lines <!-- bench:start --> and <!-- bench:end -->.`);
  const rowsOf = (name: string): SectionRow[] => {
    const rows = report.rows.filter(({ section }) => section === name);
    if (rows.length === 0)
      throw new Error(`${path} has a marker for "${name}", but no such section was run.`);
    return rows;
  };
  const text = page.replace(MARKED, (_, start: string, names: string, end: string) => {
    const body = names ? tableOf(names.trim().split(' ').flatMap(rowsOf)) : runOf(report);
    return `${start}\n${body}\n\n${end}`;
  });
  return format(text, { ...(await resolveConfig(path)), filepath: path });
}
