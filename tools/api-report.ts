// Writes the report of the public API, and its reference in the manual. With --check, compares them instead.
import { readFileSync, writeFileSync } from 'node:fs';
import type ts from 'typescript';
import type { Commands } from '../infra/cli/command.js';
import { COMMANDS } from '../infra/cli/commands.js';
import { reference } from './api-reference.js';
import { entries, exported, findProblems, isValue, print, reached, statementsOf } from './public-api.js';

const REPORT = 'tools/api-report.txt';
const REFERENCE = 'docs/api.md';
const HEADER = `The public API. Every line is a promise to users. To rewrite it: npm run api
The configuration keys are in docs/configuration.md, which a test compares with the schema.`;

function describeExport(symbol: ts.Symbol): string {
  return [`// ${isValue(symbol) ? 'value' : 'type'} ${symbol.name}`, ...statementsOf(symbol).map(print)].join(
    '\n',
  );
}

async function describeCommands(path: string, commands: Commands): Promise<string[]> {
  const described = [];
  for (const [name, entry] of Object.entries(commands)) {
    const loaded = await entry.load();
    if ('commands' in loaded) {
      described.push(...(await describeCommands(`${path} ${name}`, loaded.commands)));
      continue;
    }
    const flags = Object.entries(loaded.command.flags).map(
      ([flag, { short, value }]) =>
        `    --${[flag, short && `(-${short})`, value].filter(Boolean).join(' ')}`,
    );
    described.push([[path, name, ...loaded.command.operands].join(' '), ...flags].join('\n'));
  }
  return described;
}

const report = `${[
  HEADER,
  ...entries.flatMap(({ name, symbols }) => [`## import '${name}'`, ...symbols.map(describeExport)]),
  '## Reached from the above, but not exported',
  ...reached
    .filter((statement) => !exported.has(statement))
    .map(print)
    .sort(),
  '## Commands',
  ...(await describeCommands('stormless', COMMANDS)),
].join('\n\n')}\n`;

const problems = findProblems();
for (const [file, text] of Object.entries({ [REPORT]: report, [REFERENCE]: await reference() })) {
  if (!process.argv.includes('--check')) writeFileSync(file, text);
  else if (readFileSync(file, 'utf8').replaceAll('\r\n', '\n') !== text) {
    problems.push(`The public API differs from ${file}. Run "npm run api", and review the diff.`);
  }
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
