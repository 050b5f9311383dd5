// The esbuild settings that loading and bundling share, so that both see the same modules.
import { dirname, relative, resolve } from 'node:path';
import { build, type BuildFailure, type BuildOptions, type BuildResult, type Message } from 'esbuild';
import { TopologyError } from '../../shared/base/errors.js';
import { searchFirst, type Classpath } from './classpath.js';
import { LOCATION_DEFINES } from './source-location.js';

export type Compiled = BuildResult<{ write: false; metafile: true }>;

/** As the user would type it. */
export function displayPath(path: string): string {
  const near = relative(process.cwd(), path);
  return near.startsWith('..') ? path : near;
}

function describe(entry: string, { text, location }: Message): string {
  const file = location ? displayPath(resolve(dirname(entry), location.file)) : displayPath(entry);
  const place = location ? `${file}:${location.line}` : file;
  const unresolved = /^Could not resolve "(.*)"/.exec(text)?.[1];
  const unknown = /^No matching export in "running-copy:(.*)" for import (".*")/.exec(text);
  if (unknown) {
    return (
      `${place}: "${unknown[1]}" has no export ${unknown[2]}. Ready spouts and sinks are in "stormless/connectors", ` +
      `StreamBuilder is in "stormless/streams", and the rest in "stormless". docs/storm.md has the counterparts of Storm's classes.`
    );
  }
  if (unresolved === undefined) return `${place}: ${text}`;
  const fix = /^[./]/.test(unresolved)
    ? 'Check the path.'
    : 'Install the package, or add the folder that holds it to "topology.classpath".';
  return `${place}: Cannot find the import "${unresolved}". ${fix}`;
}

/** Paths in the output are relative to the entry's folder, so they do not depend on where it is built. */
export async function compile(entry: string, classpath: Classpath, options: BuildOptions): Promise<Compiled> {
  try {
    return await build({
      absWorkingDir: dirname(entry),
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: 'node20',
      keepNames: true,
      sourcesContent: false,
      logLevel: 'silent',
      nodePaths: [...classpath.end],
      ...options,
      define: { ...options.define, ...LOCATION_DEFINES },
      plugins: [...(options.plugins ?? []), searchFirst(classpath.beginning)],
      write: false,
      metafile: true,
    });
  } catch (error) {
    const [first] = (error as Partial<BuildFailure>).errors ?? [];
    throw first ? new TopologyError(describe(entry, first)) : error;
  }
}
