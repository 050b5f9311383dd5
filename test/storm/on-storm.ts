/**
 * Usage: on-storm.ts [--update] [SUITE]...
 * Runs the scenarios on Apache Storm and fails if a fixture differs; --update rewrites it instead.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { answerOf, errorsOf, type Outcome } from './answer.js';
import { inScratchFolder, runDriver } from './driver.js';
import { described, readRecordings, writeRecordings, type Recording } from './fixtures.js';
import type { Scenario } from './scenario.js';
import { suites } from './scenarios/index.js';

/** The scenarios mostly wait, so the optimising compiler and a parallel collector would only burn CPU. */
const LIGHT_JVM = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xmx2g'];

function runOnStorm(scenarios: Scenario[]): Record<string, Outcome> {
  return inScratchFolder((folder) => {
    const [input, output] = [join(folder, 'scenarios.json'), join(folder, 'outcomes.json')];
    writeFileSync(input, JSON.stringify(scenarios.map(described)));
    runDriver('Scenarios', [input, output], LIGHT_JVM);
    return JSON.parse(readFileSync(output, 'utf8'));
  });
}

function compare(suite: string, recordings: Recording[]): void {
  const kept = readRecordings(suite);
  for (const { scenario, answer } of recordings) {
    const old = kept.get(scenario.name);
    if (isDeepStrictEqual([old?.scenario, old?.answer], [scenario, answer])) continue;
    console.error(`${suite}.json is not what Storm does: ${scenario.name}`);
    console.error(`  kept: ${JSON.stringify(old?.answer)}\n  now:  ${JSON.stringify(answer)}`);
    process.exitCode = 1;
  }
}

function choose(names: string[]): [string, Scenario[]][] {
  const unknown = names.find((name) => !Object.hasOwn(suites, name));
  if (unknown) throw new Error(`No suite "${unknown}". Choose from: ${Object.keys(suites).join(', ')}.`);
  return Object.entries(suites).filter(([name]) => names.length === 0 || names.includes(name));
}

const {
  values: { update },
  positionals,
} = parseArgs({ options: { update: { type: 'boolean' } }, allowPositionals: true });
const chosen = choose(positionals);
const all = chosen.flatMap(([, scenarios]) => scenarios);
console.error(`Running ${all.length} scenarios on Apache Storm, which takes a few minutes.`);
const outcomes = runOnStorm(all);

for (const [suite, scenarios] of chosen) {
  const recordings = scenarios.map((scenario) => {
    const outcome = outcomes[scenario.name]!;
    return { scenario: described(scenario), answer: answerOf(scenario, outcome), errors: errorsOf(outcome) };
  });
  (update ? writeRecordings : compare)(suite, recordings);
}
if (process.exitCode) console.error('If the change is intended, run: npm run test:storm -- --update');
else console.error(update ? 'The fixtures are rewritten.' : "The fixtures equal Storm's answers.");
