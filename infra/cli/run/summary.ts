import type { DecodedDeadLetter } from '../../../functions/emit/dead-letters.js';
import { upstreamFirst } from '../../../shared/plan/upstream-first.js';
import { count, counted, dollars, printable, seconds, table } from '../../common/text.js';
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
  const times = new Map<string, number>();
  for (const letter of letters) {
    const place = places?.has(letter) ? ` (${places.get(letter)})` : '';
    const line = `from ${letter.component}${place}: ${letter.reason.slice(0, MAX_REASON_LENGTH)}`;
    times.set(line, (times.get(line) ?? 0) + 1);
  }
  const shown = [...times].sort((a, b) => b[1] - a[1]).slice(0, REASONS_SHOWN);
  return [
    `${counted(letters.length, 'dead letter')}:`,
    ...shown.map(([line, each]) => `  ${count(each)} ${printable(line)}`),
    ...(times.size > shown.length ? [`  and ${counted(times.size - shown.length, 'other reason')}`] : []),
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
