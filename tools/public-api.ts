// Reads the public API from the built declarations.
import { relative, resolve, sep } from 'node:path';
import ts from 'typescript';
import { ENTRY_POINTS } from './project.js';

const BUILT = resolve('dist/commonjs');

const declarationsOf = (source: string): string => resolve(BUILT, source.replace(/\.ts$/, '.d.ts'));
const options = { module: ts.ModuleKind.NodeNext, types: ['node'] };
// Most of the CDK's declarations are comments.
const host = { ...ts.createCompilerHost(options), jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
const program = ts.createProgram(Object.values(ENTRY_POINTS).map(declarationsOf), options, host);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true });

export function nodesIn(node: ts.Node): ts.Node[] {
  const nodes = [node];
  for (const next of nodes) ts.forEachChild(next, (child) => void nodes.push(child));
  return nodes;
}

function original(symbol: ts.Symbol): ts.Symbol {
  return symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

/** The statements of ours that declare a symbol. */
export function statementsOf(symbol: ts.Symbol | undefined): ts.Node[] {
  return ((symbol && original(symbol).declarations) ?? [])
    .filter((node) => resolve(node.getSourceFile().fileName).startsWith(BUILT + sep))
    .flatMap((node) => ts.findAncestor(node, ({ parent }) => parent && ts.isSourceFile(parent)) ?? []);
}

export function print(node: ts.Node): string {
  return printer
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
    .replace(/^(export )?(declare )?/, '')
    .replace(/import\("\.[^"]*"\)\./g, '');
}

function exportsOf(source: string): ts.Symbol[] {
  const file = program.getSourceFile(declarationsOf(source));
  const module = file && checker.getSymbolAtLocation(file);
  if (!module) throw new Error(`${source} is not built. Run: npm run build`);
  return checker.getExportsOfModule(module).sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function isValue(symbol: ts.Symbol): boolean {
  const typeOnly = symbol.declarations?.some(ts.isTypeOnlyImportOrExportDeclaration);
  return !typeOnly && (original(symbol).flags & ts.SymbolFlags.Value) !== 0;
}

/** The statements of ours that a node names. */
export function namedIn(node: ts.Node): ts.Node[] {
  return nodesIn(node)
    .filter(ts.isIdentifier)
    .flatMap((name) => statementsOf(checker.getSymbolAtLocation(name)));
}

function reachedFrom(statements: ReadonlySet<ts.Node>): ts.Node[] {
  const reached = new Set(statements);
  for (const statement of reached) for (const next of namedIn(statement)) reached.add(next);
  return [...reached];
}

/** A type that does not resolve, such as one that was stripped as internal, is `any` too. */
function isAny(node: ts.Node): boolean {
  if (!ts.isTypeReferenceNode(node)) return node.kind === ts.SyntaxKind.AnyKeyword;
  return (checker.getTypeFromTypeNode(node).flags & ts.TypeFlags.Any) !== 0;
}

export const entries = Object.entries(ENTRY_POINTS).map(([name, source]) => ({
  name,
  symbols: exportsOf(source),
}));
export const exported = new Set(entries.flatMap(({ symbols }) => symbols.flatMap(statementsOf)));
export const reached = reachedFrom(exported);

export function findProblems(): string[] {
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
  return problems;
}
