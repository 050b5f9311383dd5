// Builds the package twice over, in a way that leaves a process with one copy of each class.
//
//   dist/commonjs/  What both `import` and `require` load, with the type declarations. Jest loads only
//                   CommonJS, and a second format beside it would break `instanceof` where the two meet.
//   dist/           ES modules, which shake well. Only the functions' bundles and our own processes and
//                   threads use them, and those bind a topology's imports to themselves.
import { chmodSync, cpSync, rmSync, writeFileSync } from 'node:fs';
import { join, posix, relative, sep } from 'node:path';
import { buildSync } from 'esbuild';
import ts from 'typescript';
import { compilerOptions, ENTRY_POINTS } from './project.js';

const OPTIONS = compilerOptions('tsconfig.build.json');
const COMMONJS = 'dist/commonjs';

function esModuleOf(source: string): string {
  return posix.join('dist', relative('.', source).replaceAll(sep, '/').replace(/\.ts$/, '.js'));
}

function buildEsModules(): void {
  const files = ts.sys.readDirectory('.', undefined, ['**/tsconfig.json'], ['shared', 'functions', 'infra']);
  const entryPoints = files.filter((file) => /(?<!\.d)\.ts$/.test(file));
  buildSync({ entryPoints, outbase: '.', outdir: 'dist', platform: 'node', target: 'node20' });
  for (const file of files) if (!file.endsWith('.ts')) cpSync(file, esModuleOf(file));
  chmodSync(esModuleOf('infra/cli/main.ts'), 0o755);
}

/** A CommonJS module takes its ES twin's `import.meta`, so the files that it finds are the ES modules. */
const borrowImportMeta: ts.TransformerFactory<ts.SourceFile> = (context) => (file) => {
  const twin = esModuleOf(file.fileName);
  const path = posix.relative(posix.dirname(twin.replace('dist', COMMONJS)), twin);
  const meta = `({ url: new URL('${path}', require('node:url').pathToFileURL(__filename)).href })`;
  const visit = (node: ts.Node): ts.Node =>
    ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword
      ? ts.factory.createIdentifier(meta)
      : ts.visitEachChild(node, visit, context);
  return ts.visitEachChild(file, visit, context);
};

function buildCommonJs(): void {
  const program = ts.createProgram(Object.values(ENTRY_POINTS), { ...OPTIONS, outDir: COMMONJS });
  const { diagnostics } = program.emit(undefined, undefined, undefined, false, {
    before: [borrowImportMeta],
  });
  if (diagnostics.length > 0)
    throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(OPTIONS)));
  writeFileSync(join(COMMONJS, 'package.json'), '{ "type": "commonjs", "sideEffects": false }\n');
}

rmSync('dist', { recursive: true, force: true });
buildEsModules();
buildCommonJs();
