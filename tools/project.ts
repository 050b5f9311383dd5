// What the tools know of the project. They run in its root.
import ts from 'typescript';

export function compilerOptions(file: string): ts.CompilerOptions {
  const parsed = ts.getParsedCommandLineOfConfigFile(file, undefined, {
    ...ts.sys,
    onUnRecoverableConfigFileDiagnostic: () => undefined,
  });
  if (!parsed) throw new Error(`Cannot read ${file}. Run this in the project's root.`);
  return parsed.options;
}

/** The source file of each name that a user imports. */
export const ENTRY_POINTS: Readonly<Record<string, string>> = Object.fromEntries(
  Object.entries(compilerOptions('tsconfig.json').paths ?? {}).map(([name, [file = '']]) => [name, file]),
);
