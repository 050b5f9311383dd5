// The lines of a stack, and which of them are in the user's code.
import { sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const PACKAGE_ROOT = new URL('../../', import.meta.url);
const ENGINE_FOLDERS = ['shared/', 'functions/', 'infra/', 'commonjs/']
  .map((folder) => new URL(folder, PACKAGE_ROOT))
  .flatMap((url) => [url.href, fileURLToPath(url)]);

export function frameLinesOf(stack: string): string[] {
  return stack.match(/^[ \t]+at .*/gm) ?? [];
}

export function isUsersFrame(line: string): boolean {
  if (!/:\d+:\d+\)?$/.test(line) || /[ (]node:|node_modules|\/var\/runtime\//.test(line)) return false;
  return !ENGINE_FOLDERS.some((folder) => line.includes(folder));
}

export function withShortPath(line: string): string {
  return line.replace(`${pathToFileURL('.').href}/`, '').replace(`${process.cwd()}${sep}`, '');
}

/** The innermost line of the user's, which may have called the library that threw. */
export function thrownAt(error: unknown): string | undefined {
  const line = error instanceof Error ? frameLinesOf(String(error.stack)).find(isUsersFrame) : undefined;
  return line && withShortPath(line);
}
