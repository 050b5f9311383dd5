// `npm start`: runs the word count on this machine, and prints what the counting bolt has in its state.
import { fileURLToPath } from 'node:url';
import { invoke, type Command } from '../../infra/cli/command.js';
import { EXIT, runProgram } from '../../infra/cli/program.js';
import { supervise } from '../../infra/cli/run/supervise.js';
import { counted, table } from '../../infra/common/text.js';
import topology from './topology.js';

const ENTRY = fileURLToPath(new URL('topology.ts', import.meta.url));
const SAMPLE = fileURLToPath(new URL('sample.txt', import.meta.url));
const TOP_WORDS = 10;

type Counts = [word: string, count: number][];

function topOf(counts: Counts): string {
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  const heading = `${counted(total, 'word')}, ${counted(counts.length, 'different one')}`;
  if (total === 0) return `${heading}.\n`;
  return `${heading}. The most frequent:\n${table(counts.slice(0, TOP_WORDS).map(([word, count]) => [count, word]))}\n`;
}

function allOf(counts: Counts): string {
  return counts.map(([word, count]) => `${count} ${word}\n`).join('');
}

const wordCount: Command = {
  operands: ['[FILE]'],
  flags: { all: { help: 'Print the count of every word, one on each line' } },
  async run([input = SAMPLE], given) {
    const { run, summary, interrupted } = await supervise(topology, { input }, true, ENTRY);
    if (interrupted) return EXIT.interrupted;
    const counts = [...(await run.state('count'))] as Counts;
    counts.sort(([wordA, countA], [wordB, countB]) => countB - countA || (wordA < wordB ? -1 : 1));
    process.stdout.write(given.has('all') ? allOf(counts) : topOf(counts));
    process.stderr.write(summary);
    // A dead letter means words that were not counted.
    return (await run.deadLetters()).length > 0 ? EXIT.failed : EXIT.ok;
  },
};

// npm runs a script in the package's folder, but the user's path starts where they are.
process.chdir(process.env.INIT_CWD ?? '.');
await runProgram(() =>
  invoke('npm start --', 'Count the words of a text file, or of a sample.', wordCount, process.argv.slice(2)),
);
