import { realpath, stat } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { TopologyError } from '../../shared/base/errors.js';
import type { Config } from '../../shared/model/context.js';
import { isTopology, type StormTopology } from '../../shared/model/topology.js';
import { planTopology } from '../../shared/plan/plan-topology.js';
import type { Plan } from '../../shared/plan/plan.js';
import type { BundlingOptions } from './bundle-function.js';
import { classpathOfConf, classpathOfPlan, type Classpath } from './classpath.js';
import { displayPath } from './compile.js';
import { compileModule, RUNNING_COPY } from './evaluate.js';
import { leaveOut } from './externals.js';
import { probeConf } from './probe-conf.js';

export interface LoadedTopology {
  readonly topology: StormTopology;
  readonly plan: Plan;
  /** The absolute path of the module and of every file that it imports. */
  readonly files: string[];
}

const END_OF_STREAMS = 'export default builder.build();';
const END_OF_BOLTS = 'export default builder.createTopology();';
const HOW_TO_EXPORT = `End it with "${END_OF_BOLTS}", or for a StreamBuilder with "${END_OF_STREAMS}"`;

async function findEntry(entry: string): Promise<string> {
  const found = await stat(entry).catch(() => undefined);
  if (!found) throw new TopologyError(`There is no topology file at ${entry}. Check the path.`);
  if (!found.isFile()) throw new TopologyError(`${entry} is not a file. Name the topology's module.`);
  return realpath(entry);
}

function defaultExport(entry: string, exports: Record<string, unknown>): StormTopology {
  const outer = exports.default as
    Partial<Record<'default' | 'createTopology' | 'newStream', unknown>> | null | undefined;
  // CommonJS that was compiled from `export default` keeps it one level down.
  const value = outer?.default ?? outer;
  if (isTopology(value)) return value;
  const name = displayPath(entry);
  if (value === undefined || isDeepStrictEqual(value, {})) {
    throw new TopologyError(`${name} has no default export. ${HOW_TO_EXPORT}`);
  }
  const isOfStreams = typeof outer?.newStream === 'function';
  if (!isOfStreams && typeof outer?.createTopology !== 'function')
    throw new TopologyError(`The default export of ${name} is not a topology. ${HOW_TO_EXPORT}`);
  throw new TopologyError(
    `The default export of ${name} is the builder, not a topology. End it with: ${isOfStreams ? END_OF_STREAMS : END_OF_BOLTS}`,
  );
}

function loadingError(entry: string, files: readonly string[], error: unknown): TopologyError {
  if (error instanceof TopologyError) return error;
  const frames = (error instanceof Error && error.stack?.matchAll(/([^\s(][^(\n]*):(\d+):\d+\)?$/gm)) || [];
  const places = [...frames].flatMap(([, where = '', line]) =>
    files.filter((file) => where.endsWith(file)).map((file) => `${displayPath(file)}:${line}`),
  );
  const message = `${places[0] ?? displayPath(entry)}: The module threw while loading: ${String(error)}`;
  return new TopologyError(message, { cause: error });
}

async function loadWith(
  entry: string,
  conf: Config,
  classpath: Classpath,
  { external = [], define }: BundlingOptions,
): Promise<LoadedTopology> {
  const compiled = await compileModule(entry, classpath, RUNNING_COPY, {
    plugins: [leaveOut(external)],
    define,
  });
  const exports = await compiled.evaluate().catch((error: unknown) => {
    throw loadingError(entry, compiled.files, error);
  });
  const topology = defaultExport(entry, exports);
  return { topology, plan: planTopology(topology, conf), files: compiled.files };
}

/**
 * Compiles a topology module, runs it against this copy of Stormless, and plans it. A module that sets
 * its own classpath runs more than once. Rejects with a `TopologyError` that says what to fix.
 */
export async function loadTopology(
  entry: string,
  deployerConf: Config = {},
  bundling: BundlingOptions = {},
): Promise<LoadedTopology> {
  const path = await findEntry(entry);
  const given = classpathOfConf(path, deployerConf);
  let needed: Classpath;
  try {
    const loaded = await loadWith(path, deployerConf, given, bundling);
    needed = classpathOfPlan(path, loaded.plan);
    if (isDeepStrictEqual(needed, given)) return loaded;
  } catch (error) {
    needed = classpathOfConf(path, { ...(await probeConf(path)), ...deployerConf });
    if (isDeepStrictEqual(needed, given)) throw error;
  }
  return loadWith(path, deployerConf, needed, bundling);
}
