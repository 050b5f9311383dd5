import type { DecodedDeadLetter } from '../../../functions/emit/dead-letters.js';
import { groupBy } from '../../../functions/runtime/collections.js';
import { upstreamFirst } from '../../../shared/plan/upstream-first.js';
import { count, counted, dollars, printable, seconds, table, withoutIds } from '../../common/text.js';
import type { LocalRun } from '../../local/local-run.js';
import { dollarsByService } from '../../local/services/meter.js';
import type { Feeding } from './feeding.js';

const REASONS_SHOWN = 10;
const MAX_REASON_LENGTH = 400;

interface Tally {
  readonly emitted: number;
  readonly acked: number;
  readonly failed: number;
}

function tallyOf(run: LocalRun, componentIds: readonly string[]): Tally {
  const tally = { emitted: 0, acked: 0, failed: 0 };
  for (const task of run.totals()) {
    if (!componentIds.includes(task.component)) continue;
    for (const tuples of task.emitted.values()) tally.emitted += tuples;
    tally.acked += task.acked;
    tally.failed += task.failed;
  }
  return tally;
}

/** Tuples are those of every component. Acks and fails are those that reached a spout. */
export function statusOf(run: LocalRun, elapsedMs: number): string {
  const { components } = run.plan;
  const all = tallyOf(
    run,
    components.map(({ id }) => id),
  );
  const spouts = tallyOf(
    run,
    components.filter(({ kind }) => kind === 'spout').map(({ id }) => id),
  );
  return (
    `${counted(all.emitted, 'tuple')}, ${count(spouts.acked)} acked and ${count(spouts.failed)} failed ` +
    `at the spouts, ${seconds(elapsedMs)}`
  );
}

function deadLetterLines(
  letters: readonly DecodedDeadLetter[],
  places?: ReadonlyMap<DecodedDeadLetter, string>,
): string[] {
  if (letters.length === 0) return ['No dead letters.'];
  const lines = letters.map((letter) => {
    const place = places?.has(letter) ? ` (${places.get(letter)})` : '';
    return `from ${letter.component}${place}: ${letter.reason.slice(0, MAX_REASON_LENGTH)}`;
  });
  // Many reasons often differ only by a timestamp or a line number.
  const areMany = new Set(lines).size > REASONS_SHOWN;
  const kinds = [...groupBy(lines, (line) => (areMany ? withoutIds(line) : line)).values()];
  const shown = kinds.sort((a, b) => b.length - a.length).slice(0, REASONS_SHOWN);
  const describe = (kind: string[]): string =>
    `  ${count(kind.length)} ${kind.every((line) => line === kind[0]) ? '' : 'like this, '}${printable(kind[0]!)}`;
  return [
    `${counted(letters.length, 'dead letter')}:`,
    ...shown.map(describe),
    ...(kinds.length > shown.length ? [`  and ${counted(kinds.length - shown.length, 'other reason')}`] : []),
  ];
}

function costLine(run: LocalRun): string {
  const usage = run.usage();
  const parts = dollarsByService(usage).map(([service, amount]) => `${service} ${dollars(amount)}`);
  const cost = `On AWS this would cost about ${dollars(usage.dollars)} (a model)`;
  return parts.length > 0 ? `${cost}: ${parts.join(', ')}` : `${cost}.`;
}

export async function summaryOf(run: LocalRun, elapsedMs: number, feeding?: Feeding): Promise<string> {
  const letters = await run.deadLetters();
  const rows = upstreamFirst(run.plan).map(({ id }) => {
    const { emitted, acked, failed } = tallyOf(run, [id]);
    return [id, emitted, acked, failed];
  });
  return [
    '',
    table([['', 'emitted', 'acked', 'failed'], ...rows]),
    '',
    statusOf(run, elapsedMs),
    ...deadLetterLines(letters, await feeding?.placesOf(letters)),
    costLine(run),
    '',
  ].join('\n');
}
