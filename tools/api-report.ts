// Writes the report of the public API from the built declarations. With --check, compares it instead.
import { readFileSync, writeFileSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import ts from 'typescript';
import type { Commands } from '../infra/cli/command.js';
import { COMMANDS } from '../infra/cli/commands.js';
import { ENTRY_POINTS } from './project.js';

const REPORT = 'tools/api-report.txt';
const BUILT = resolve('dist/commonjs');
const HEADER = `The public API. Every line is a promise to users. To rewrite it: npm run api
The configuration keys are in docs/configuration.md, which a test compares with the schema.`;

const declarationsOf = (source: string): string => resolve(BUILT, source.replace(/\.ts$/, '.d.ts'));
const options = { module: ts.ModuleKind.NodeNext, types: ['node'] };
// Most of the CDK's declarations are comments.
const host = { ...ts.createCompilerHost(options), jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
const program = ts.createProgram(Object.values(ENTRY_POINTS).map(declarationsOf), options, host);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });

function nodesIn(node: ts.Node): ts.Node[] {
  const nodes = [node];
  for (const next of nodes) ts.forEachChild(next, (child) => void nodes.push(child));
  return nodes;
}

function original(symbol: ts.Symbol): ts.Symbol {
  return symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

/** The statements of ours that declare a symbol. */
function statementsOf(symbol: ts.Symbol | undefined): ts.Node[] {
  return ((symbol && original(symbol).declarations) ?? [])
    .filter((node) => resolve(node.getSourceFile().fileName).startsWith(BUILT + sep))
    .flatMap((node) => ts.findAncestor(node, ({ parent }) => parent && ts.isSourceFile(parent)) ?? []);
}

function print(statement: ts.Node): string {
  return printer
    .printNode(ts.EmitHint.Unspecified, statement, statement.getSourceFile())
    .replace(/^(export )?(declare )?/, '')
    .replace(/import\("\.[^"]*"\)\./g, '');
}

function exportsOf(source: string): ts.Symbol[] {
  const file = program.getSourceFile(declarationsOf(source));
  const module = file && checker.getSymbolAtLocation(file);
  if (!module) throw new Error(`${source} is not built. Run: npm run build`);
  return checker.getExportsOfModule(module).sort((a, b) => (a.name < b.name ? -1 : 1));
}

function describeExport(symbol: ts.Symbol): string {
  const typeOnly = symbol.declarations?.some(ts.isTypeOnlyImportOrExportDeclaration);
  const isValue = !typeOnly && original(symbol).flags & ts.SymbolFlags.Value;
  return [`// ${isValue ? 'value' : 'type'} ${symbol.name}`, ...statementsOf(symbol).map(print)].join('\n');
}

function reachedFrom(statements: ReadonlySet<ts.Node>): ts.Node[] {
  const reached = new Set(statements);
  for (const statement of reached) {
    for (const name of nodesIn(statement).filter(ts.isIdentifier)) {
      for (const next of statementsOf(checker.getSymbolAtLocation(name))) reached.add(next);
    }
  }
  return [...reached];
}

/** A type that does not resolve, such as one that was stripped as internal, is `any` too. */
function isAny(node: ts.Node): boolean {
  if (!ts.isTypeReferenceNode(node)) return node.kind === ts.SyntaxKind.AnyKeyword;
  return (checker.getTypeFromTypeNode(node).flags & ts.TypeFlags.Any) !== 0;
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

const entries = Object.entries(ENTRY_POINTS).map(([name, source]) => ({ name, symbols: exportsOf(source) }));
const exported = new Set(entries.flatMap(({ symbols }) => symbols.flatMap(statementsOf)));
const reached = reachedFrom(exported);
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

const problems = reached
  .flatMap(nodesIn)
  .filter(isAny)
  .map(
    (node) =>
      `"any" in the public API, in ${relative('.', node.getSourceFile().fileName)}: ${node.parent.getText()}`,
  );
// Stripping what is internal can leave a class that no longer fits its base, which only a user would see.
const ours = program.getSourceFiles().filter(({ fileName }) => resolve(fileName).startsWith(BUILT + sep));
const complaints = ours.flatMap((file) => program.getSemanticDiagnostics(file));
if (complaints.length > 0) problems.push(ts.formatDiagnostics(complaints, host));
if (!process.argv.includes('--check')) writeFileSync(REPORT, report);
else if (readFileSync(REPORT, 'utf8').replaceAll('\r\n', '\n') !== report) {
  problems.push(`The public API differs from ${REPORT}. Run "npm run api", and review the diff.`);
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
