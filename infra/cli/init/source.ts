// Stormless is on no registry, so a new project gets it from wherever this copy came from.
import { existsSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { UsageError } from '../program.js';
import { readManifest, stormlessOf } from './manifest.js';

/** The path in a `file:` source, which starts at `base`. */
function pathOf(source: string, base: string): string | undefined {
  return source.startsWith('file:') ? resolve(base, source.replace(/^file:(\/\/)?/, '')) : undefined;
}

function fileSource(path: string, project: string): string {
  const near = relative(project, path);
  const far = isAbsolute(near) || near.startsWith(join('..', '..'));
  return `file:${(far ? path : near).replaceAll(sep, '/')}`;
}

/** The source as package.json should hold it, given as the user typed it. */
export function givenSource(typed: string, project: string): string {
  const path = pathOf(typed, '.') ?? resolve(typed);
  if (typed !== '' && existsSync(path)) return fileSource(path, project);
  if (/^(?!file:)[\w+@.-]{2,}:./.test(typed)) return typed;
  throw new UsageError(
    `--from "${typed}" is no URL, and there is no such file. Give a git URL, a tarball or a checkout.`,
  );
}

/** What the project that installed this copy recorded. A folder in npx's cache is such a project too. */
function recordedSource(installer: string): string | undefined {
  const lock = readManifest(join(installer, 'node_modules', '.package-lock.json'));
  const packages = lock?.packages as Record<string, { resolved?: string }> | undefined;
  return (
    stormlessOf(readManifest(join(installer, 'package.json'))) ??
    packages?.['node_modules/stormless']?.resolved
  );
}

/** `root` is the folder of this copy. */
export function ownSource(root: string, project: string): string {
  const [installer = root, inside] = root.split(`${sep}node_modules${sep}`);
  if (inside === undefined) return fileSource(root, project);
  const source = recordedSource(installer);
  if (source === undefined) {
    throw new UsageError(
      'Nothing records where this copy of Stormless came from. Add: --from GIT_URL_OR_TARBALL',
    );
  }
  const path = pathOf(source, installer);
  return path === undefined ? source : fileSource(path, project);
}

export function isFolder(source: string, project: string): boolean {
  const path = pathOf(source, project);
  return path !== undefined && statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}
