import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { invoke, type Command } from '../../infra/cli/command.js';
import { json, say } from '../../infra/cli/output.js';
import { EXIT, runProgram, UsageError } from '../../infra/cli/program.js';
import { isolator } from './isolated.js';
import { figure, inSection, markdownOf, withReport, type Report, type SectionRow } from './report.js';
import { bills, idle, scale } from './sections/bills.js';
import { bundle } from './sections/bundle.js';
import { collections, rescale } from './sections/growth.js';
import { memory, model, state } from './sections/limits.js';
import type { Bench, Section } from './sections/section.js';
import { speed, step, trips } from './sections/speed.js';
import { everyday, fromQueue, rates } from './sections/rates.js';
import { chartOf, type Curves } from './chart.js';

const SECTIONS: Record<string, Section> = {
  everyday,
  rates,
  sqs: fromQueue,
  bills,
  idle,
  speed,
  step,
  trips,
  bundle,
  scale,
  state,
  rescale,
  collections,
  memory,
  model,
};
const NAMES = Object.keys(SECTIONS);
const ROOT = join(import.meta.dirname, '../..');
const PAGES = ['docs/cost.md', 'docs/checks.md'].map((page) => join(ROOT, page));
const CHART = join(ROOT, 'docs/cost.svg');
const JSON_FILE = join(ROOT, '.cache/bench.json');

function hasJava(): boolean {
  const found = ['java', 'mvn'].every((tool) => spawnSync(tool, ['--version']).status === 0);
  if (!found) say('Apache Storm is skipped: it needs Maven and a JDK 17 or later.');
  return found;
}

/** A section that breaks does not take the others' figures with it. */
async function measure(
  names: readonly string[],
  bench: Bench,
): Promise<{ rows: SectionRow[]; broken: string[] }> {
  const rows: SectionRow[] = [];
  const broken: string[] = [];
  for (const name of names) {
    const startMs = performance.now();
    try {
      for await (const row of SECTIONS[name]!(bench)) rows.push(inSection(name, row));
      say(`${name}: ${figure((performance.now() - startMs) / 1000)} s`);
    } catch (error) {
      broken.push(name);
      console.error(error instanceof Error ? error.message : error);
    }
  }
  return { rows, broken };
}

const command: Command = {
  operands: [],
  flags: {
    only: { value: 'NAME', help: `Run only these, joined by commas: ${NAMES.join(', ')}` },
    quick: { help: 'Use small inputs, to see that it works' },
    'no-storm': { help: 'Leave Apache Storm out' },
    profile: { value: 'FOLDER', help: 'Write a CPU profile of each job there' },
    json: { help: 'Print JSON. It is written to .cache/bench.json either way' },
    'write-docs': { help: 'Put the tables in docs/cost.md and docs/checks.md, and draw the chart' },
  },
  async run(_, given) {
    const names = given.get('only')?.flatMap((list) => list.split(',')) ?? NAMES;
    const unknown = names.find((name) => !NAMES.includes(name));
    if (unknown !== undefined)
      throw new UsageError(`--only has no "${unknown}". It takes: ${NAMES.join(', ')}.`);
    if (given.has('write-docs') && ['only', 'quick', 'profile'].some((flag) => given.has(flag)))
      throw new UsageError('--write-docs needs a whole run: leave out --only, --quick and --profile.');
    const quick = given.has('quick');
    const profiles = given.get('profile')?.at(-1);
    const load = `load average ${loadavg()[0]!.toFixed(1)} at the start`;
    const machine = `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, Node ${process.versions.node}, ${load}`;
    const curves: Curves = {};
    const { rows, broken } = await measure(names, {
      plot: (line, rate, dollars) => void (curves[line] ??= []).push([rate, dollars]),
      quick,
      run: isolator(profiles && resolve(profiles)),
      storm: names.includes('speed') && !given.has('no-storm') && hasJava(),
      size: (full) => (quick ? full / 20 : full),
    });
    const report: Report = {
      version: 1,
      date: new Date().toISOString().slice(0, 10),
      machine,
      quick,
      rows,
      curves,
    };
    mkdirSync(dirname(JSON_FILE), { recursive: true });
    writeFileSync(JSON_FILE, `${json(report, 2)}\n`);
    process.stdout.write(given.has('json') ? `${json(report, 2)}\n` : await markdownOf(report));
    if (broken.length > 0) say(`These broke: ${broken.join(', ')}.`);
    else if (given.has('write-docs')) {
      for (const page of PAGES)
        writeFileSync(page, await withReport(readFileSync(page, 'utf8'), page, report));
      writeFileSync(CHART, chartOf(curves));
    }
    return broken.length > 0 ? EXIT.failed : EXIT.ok;
  },
};

await runProgram(() =>
  invoke(
    'npm run bench --',
    'Measure the bill and the speed beside their peers.',
    command,
    process.argv.slice(2),
  ),
);
