import { format, resolveConfig } from 'prettier';
import { figure } from '../bench/report.js';
import { linesOf } from './lines.js';
import type { Tuning } from './on-flink.js';
import type { Measured } from './on-stormless.js';
import type { Round } from './rounds.js';

export interface Compared {
  readonly query: string;
  readonly ours: Measured;
  readonly flink: Round & { tuning: Tuning };
}

const HEAD = ['Query', 'Stormless', 'Flink', 'Ratio', "Flink's best", 'Lines', 'Lines of SQL', '$/M events'];
const MARKED = /(<!-- bench:start -->\n).*?(<!-- bench:end -->)/s;

const ratioOf = ({ ours, flink }: Compared) => flink.cpuMs / ours.cpuMs;
const times = (ratio: number) => `${ratio.toFixed(2)}x`;

export function markdownOf(
  results: readonly Compared[],
  hop: Round,
  events: number,
  machine: string,
): Promise<string> {
  const speed = ({ cpuMs }: Round) => figure((events / cpuMs) * 1000);
  const rows = results.map((result) => {
    const { query, ours, flink } = result;
    const [{ streams, sql }, bill] = [linesOf(query), `$${figure((ours.dollars / events) * 1e6)}`];
    return [query, speed(ours), speed(flink), times(ratioOf(result)), flink.tuning, streams, sql, bill];
  });
  const table = [HEAD, HEAD.map(() => '-'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  const mean = results.reduce((product, result) => product * ratioOf(result), 1) ** (1 / results.length);
  const least = results.toSorted((left, right) => ratioOf(left) - ratioOf(right))[0]!;
  const date = new Date().toISOString().slice(0, 10);
  const paragraphs = [
    `Events per CPU-second, over ${events.toLocaleString('en-US')} events. Run on ${date}: ${machine}.`,
    table.join('\n'),
    `The geometric mean of the ratios is ${times(mean)}. The least is ${times(ratioOf(least))}, for ${least.query}.`,
    `With no query and no state, Stormless passes two fields of each bid to one bolt at ${speed(hop)} events per CPU-second.`,
  ];
  return format(paragraphs.join('\n\n'), { parser: 'markdown' });
}

/** The page with the report between its markers. */
export async function withReport(page: string, path: string, report: string): Promise<string> {
  if (!MARKED.test(page))
    throw new Error(`${path} needs the lines <!-- bench:start --> and <!-- bench:end -->.`);
  const text = page.replace(MARKED, (_, start, end) => `${start}\n${report}\n${end}`);
  return format(text, { ...(await resolveConfig(path)), filepath: path });
}
