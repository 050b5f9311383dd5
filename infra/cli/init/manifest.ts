// Reads package.json files, and makes the new project's.
import { existsSync, readFileSync } from 'node:fs';
import { TopologyError } from '../../../shared/base/errors.js';

type Table = Readonly<Record<string, string>>;

export interface Manifest {
  readonly name?: string;
  readonly scripts?: Table;
  readonly dependencies?: Table;
  readonly devDependencies?: Table;
  readonly [key: string]: unknown;
}

export const SCRIPTS: Table = {
  start: 'stormless run topology.ts --drain',
  test: 'tsx --test topology.test.ts',
  typecheck: 'tsc',
};

const LIBRARIES = ['aws-cdk-lib', 'constructs'];
const TOOLS = ['@types/node', 'aws-cdk', 'tsx', 'typescript'];
const NPM_INIT_TEST = /^echo "Error: no test specified"/;

function isTable(value: unknown): boolean {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Undefined if there is no such file. */
export function readManifest(file: string): Manifest | undefined {
  if (!existsSync(file)) return undefined;
  try {
    // The decoder drops a byte order mark.
    const manifest = JSON.parse(new TextDecoder().decode(readFileSync(file))) as Manifest;
    const { scripts = {}, dependencies = {}, devDependencies = {} } = manifest;
    if ([manifest, scripts, dependencies, devDependencies].every(isTable)) return manifest;
    throw new Error('it, its scripts and its dependencies must be JSON objects');
  } catch (error) {
    throw new TopologyError(`Cannot read ${file}: ${(error as Error).message}. Mend it, and try again.`);
  }
}

export function stormlessOf(manifest: Manifest | undefined): string | undefined {
  return manifest?.dependencies?.stormless ?? manifest?.devDependencies?.stormless;
}

/** Adds to `existing` what it lacks, at the versions that `own` was tested with. */
export function projectManifest(existing: Manifest, own: Manifest, name: string, source: string): Manifest {
  const present = { ...existing.dependencies, ...existing.devDependencies };
  const lacking = (names: string[]): Table =>
    Object.fromEntries(
      names.filter((key) => !(key in present)).map((key) => [key, own.devDependencies?.[key] ?? '*']),
    );
  const scripts = Object.entries(existing.scripts ?? {}).filter(([, text]) => !NPM_INIT_TEST.test(text));
  const dependencies = { ...existing.dependencies, ...lacking(LIBRARIES) };
  const devDependencies = { ...existing.devDependencies, ...lacking(TOOLS) };
  ('stormless' in devDependencies ? devDependencies : dependencies).stormless = source;
  return {
    ...(existing.name === undefined && { name, private: true }),
    ...existing,
    scripts: { ...SCRIPTS, ...Object.fromEntries(scripts) },
    dependencies,
    devDependencies,
  };
}
