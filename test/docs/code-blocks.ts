// Compiles the TypeScript in Markdown pages against the source. Each block is a module of its own.
// A fragment gets what it leaves out from a comment just above it, which readers do not see:
//
//   <!-- preamble
//   declare const builder: import('stormless').TopologyBuilder;
//   -->
import { resolve } from 'node:path';
import ts from 'typescript';
import { compilerOptions } from '../../tools/project.js';

export interface CodeBlock {
  readonly page: string;
  /** The line of the page on which `code` starts. */
  readonly line: number;
  readonly code: string;
}

const BLOCK = /(?:<!-- preamble\b((?:(?!-->)[^])*)(-->\s*?))?^( *```(?:ts|typescript)\b.*)([^]*?)^ *```/gm;

const linesIn = (text: string) => text.split('\n').length - 1;

export function codeBlocks(page: string, markdown: string): CodeBlock[] {
  return [...markdown.matchAll(BLOCK)].map(({ index, 1: preamble = '', 2: gap = '', 4: body }) => ({
    page,
    line: linesIn(markdown.slice(0, index)) + 1,
    code: `${preamble}${'\n'.repeat(linesIn(gap))}${body}export {};`,
  }));
}

/** Compiles all the blocks in one program. Each error reads "page:line message". */
export function compileErrors(blocks: readonly CodeBlock[]): Map<CodeBlock, string[]> {
  const files = new Map(blocks.map((block, i) => [resolve(`test/docs/block-${i}.ts`), block]));
  const options = { ...compilerOptions('tsconfig.json'), incremental: false };
  const host = ts.createCompilerHost(options);
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  host.readFile = (file) => files.get(resolve(file))?.code ?? ts.sys.readFile(file);
  const program = ts.createProgram([...files.keys()], options, host);

  const errorsOf = (path: string, { page, line }: CodeBlock) => {
    const file = program.getSourceFile(path)!;
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ start = 0, messageText }) =>
        `${page}:${line + file.getLineAndCharacterOfPosition(start).line} ${ts.flattenDiagnosticMessageText(messageText, '\n')}`,
    );
  };
  return new Map([...files].map(([path, block]) => [block, errorsOf(path, block)]));
}
