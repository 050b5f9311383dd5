import { format, resolveConfig } from 'prettier';
import type { Curves } from './chart.js';

export type Unit = '$/M lines' | '$/M hops' | '$/month' | 'tuples/s' | 'ns' | 'ms' | 'KB' | 'MB' | 'requests';

/** A bound on the figure itself, or on its ratio to the peer's. */
export interface Target {
  readonly of: 'measured' | 'ratio';
  readonly is: 'at most' | 'under' | 'at least';
  readonly bound: number;
}

export interface Row {
  readonly measure: string;
  readonly unit: Unit;
  readonly measured: number;
  /** It has no value if it could not be run. */
  readonly peer?: { readonly name: string; readonly value?: number };
  readonly target?: Target;
  /** Makes it a miss whatever the figure. */
  readonly spoilt?: boolean;
  readonly note?: string;
}

export interface Judged extends Row {
  readonly section: string;
  /** Stormless's figure over the peer's. */
  readonly ratio?: number;
  readonly verdict?: 'met' | 'missed' | 'skipped';
}

export interface Report {
  readonly version: 1;
  readonly date: string;
  readonly machine: string;
  readonly quick: boolean;
  readonly rows: readonly Judged[];
  readonly curves?: Curves;
}

const FIGURE = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const MARKED = /(<!-- bench:start -->\n).*?(<!-- bench:end -->)/s;

export function figure(value: number): string {
  return FIGURE.format(value);
}

export function judge(section: string, row: Row): Judged {
  const { measured, peer, target, spoilt } = row;
  const ratio = peer?.value === undefined ? undefined : measured / peer.value;
  if (!target) return { section, ...row, ratio };
  const value = target.of === 'ratio' ? ratio : measured;
  if (value === undefined) return { section, ...row, verdict: 'skipped' };
  const holds = {
    'at most': value <= target.bound,
    under: value < target.bound,
    'at least': value >= target.bound,
  };
  return { section, ...row, ratio, verdict: holds[target.is] && !spoilt ? 'met' : 'missed' };
}

function amount(value: number, unit: Unit): string {
  return unit.startsWith('$') ? `$${figure(value)}${unit.slice(1)}` : `${figure(value)} ${unit}`;
}

function times(ratio: number): string {
  return ratio > 0 && ratio < 0.1 ? `1/${figure(1 / ratio)}` : `${figure(ratio)}x`;
}

function cellsOf({ measure, unit, measured, peer, ratio, target, verdict, note }: Judged): string[] {
  return [
    measure,
    amount(measured, unit),
    peer ? `${peer.name}: ${peer.value === undefined ? 'not run' : amount(peer.value, unit)}` : '',
    ratio === undefined ? '' : times(ratio),
    target ? `${target.is} ${target.of === 'ratio' ? times(target.bound) : amount(target.bound, unit)}` : '',
    verdict === 'missed' ? '**missed**' : (verdict ?? ''),
    note ?? '',
  ];
}

export function markdownOf({ date, machine, quick, rows }: Report): Promise<string> {
  const head = ['Measure', 'Stormless', 'Peer', 'Ratio', 'Target', 'Result', 'Note'];
  const lines = [head, head.map(() => '-'), ...rows.map(cellsOf)].map((cells) => `| ${cells.join(' | ')} |`);
  const size = quick ? ' This was a quick run, whose inputs are too small for its figures to count.' : '';
  return format(`Run on ${date}: ${machine}.${size}\n\n${lines.join('\n')}\n`, { parser: 'markdown' });
}

/** The page with the report between its markers. */
export async function withReport(page: string, path: string, report: Report): Promise<string> {
  if (!MARKED.test(page))
    throw new Error(`${path} needs the lines <!-- bench:start --> and <!-- bench:end -->.`);
  const table = await markdownOf(report);
  const text = page.replace(MARKED, (_, start, end) => `${start}\n${table}\n${end}`);
  return format(text, { ...(await resolveConfig(path)), filepath: path });
}
