/** Storm's recorded answers: one file for each suite, keyed by scenario. */
import { readFileSync, writeFileSync } from 'node:fs';
import type { Answer } from './answer.js';
import type { Departure, Scenario } from './scenario.js';

const FORMAT_VERSION = 1;

export interface Recording {
  scenario: Scenario;
  answer: Answer;
  /** Storm's own words, for the reader. */
  errors: string[];
}

const fileOf = (suite: string) => new URL(`fixtures/${suite}.json`, import.meta.url);

/** What Storm's answer depends on, so that a recording of an older scenario is noticed. */
export function described(scenario: Scenario & Partial<Departure>): Scenario {
  return JSON.parse(
    JSON.stringify({ ...scenario, blames: undefined, storm: undefined, stormless: undefined }),
  );
}

export function readRecordings(suite: string): Map<string, Recording> {
  const { version, recordings } = JSON.parse(readFileSync(fileOf(suite), 'utf8'));
  if (version !== FORMAT_VERSION)
    throw new Error(`${suite}.json has format ${version}. Run: npm run test:storm -- --update`);
  return new Map(recordings.map((recording: Recording) => [recording.scenario.name, recording]));
}

export function writeRecordings(suite: string, recordings: Recording[]): void {
  const entries = recordings.map((recording) =>
    Object.entries(recording)
      .map(([key, value]) => `"${key}": ${JSON.stringify(value)}`)
      .join(',\n   '),
  );
  const list = entries.map((entry) => `  {${entry}}`).join(',\n');
  writeFileSync(fileOf(suite), `{"version": ${FORMAT_VERSION}, "recordings": [\n${list}\n]}\n`);
}
