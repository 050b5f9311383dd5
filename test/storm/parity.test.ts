import { describe, expect, test, vi } from 'vitest';
import { answerOf, errorsOf, type Answer } from './answer.js';
import { described, readRecordings } from './fixtures.js';
import { runOnStormless } from './on-stormless.js';
import type { Scenario } from './scenario.js';
import { suites } from './scenarios/index.js';

const named = <T extends Scenario>(scenarios: T[]) =>
  scenarios.map((scenario) => [scenario.name, scenario] as const);
const stormAnswer = (suite: string, { name }: Scenario) => readRecordings(suite).get(name)!.answer;

async function stormlessAnswer(scenario: Scenario): Promise<Answer> {
  const reported: string[] = [];
  const stderr = vi
    .spyOn(process.stderr, 'write')
    .mockImplementation((line) => reported.push(String(line)) > 0);
  const outcome = await runOnStormless(scenario).finally(() => stderr.mockRestore());
  if (scenario.blames) expect([...errorsOf(outcome), ...reported].join('\n')).toContain(scenario.blames);
  return answerOf(scenario, outcome);
}

test.each(Object.entries(suites))(
  'the %s fixture was recorded from these very scenarios',
  (suite, scenarios) => {
    const recorded = [...readRecordings(suite).values()].map(({ scenario }) => scenario);
    expect(recorded, 'Run: npm run test:storm -- --update').toEqual(scenarios.map(described));
  },
);

describe.each(['groupings', 'acking', 'tasks', 'errors'] as const)('%s, as on Storm', (suite) => {
  test.each(named(suites[suite]))('%s', async (_name, scenario) => {
    expect(await stormlessAnswer(scenario)).toEqual(stormAnswer(suite, scenario));
  });
});

describe('unlike Storm, on purpose', () => {
  test.each(named(suites.departures))('%s', async (_name, departure) => {
    const storm = stormAnswer('departures', departure);
    expect(storm).toEqual({ ...storm, ...departure.storm });
    const expected = departure.stormless.refused ? departure.stormless : { ...storm, ...departure.stormless };
    expect(expected).not.toEqual(storm);
    expect(await stormlessAnswer(departure)).toEqual(expected);
  });
});
