// Storm's classpath, for modules: folders searched before or after the usual places.
import { existsSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import type { ImportKind, Plugin, PluginBuild, ResolveResult } from 'esbuild';
import type { Config } from '../../shared/model/context.js';
import type { Plan } from '../../shared/plan/plan.js';

/** Absolute folders. */
export interface Classpath {
  readonly beginning: readonly string[];
  readonly end: readonly string[];
}

/** An import that names a package or an alias, and not a file. */
export const BARE_IMPORT = /^[^./#]/;

/** Skips what is not a folder's name: the plan refuses that later, with its reason. */
function folders(entry: string, value: unknown): string[] {
  const names = [value].flat().filter((name) => typeof name === 'string');
  return names.map((name) => resolve(dirname(entry), name));
}

export function classpathOfConf(entry: string, conf: Config): Classpath {
  return {
    beginning: folders(entry, conf['topology.classpath.beginning']),
    end: folders(entry, conf['topology.classpath']),
  };
}

export function classpathOfPlan(entry: string, { settings }: Plan): Classpath {
  return { beginning: folders(entry, settings.classpathBeginning), end: folders(entry, settings.classpath) };
}

function hasExportsMap(packageFolder: string): boolean {
  const manifest = join(packageFolder, 'package.json');
  return existsSync(manifest) && readFileSync(manifest, 'utf8').includes('"exports"');
}

function resolveIn(
  build: PluginBuild,
  folder: string,
  path: string,
  kind: ImportKind,
): Promise<ResolveResult> {
  const packageFolder = join(folder, ...path.split('/', path.startsWith('@') ? 2 : 1));
  // Only an import by name honours `exports`, and a package can import itself by name.
  return hasExportsMap(packageFolder)
    ? build.resolve(path, { kind, resolveDir: packageFolder, pluginData: folder })
    : build.resolve(`./${path}`, { kind, resolveDir: folder });
}

/** esbuild's `nodePaths` serves the end of the classpath; this serves its beginning. */
export function searchFirst(beginning: readonly string[]): Plugin {
  return {
    name: 'classpath-beginning',
    setup(build) {
      if (beginning.length === 0) return;
      build.onResolve({ filter: BARE_IMPORT }, async ({ path, kind, pluginData }) => {
        if (kind === 'entry-point' || isBuiltin(path) || beginning.includes(pluginData as string)) return;
        for (const folder of beginning) {
          const found = await resolveIn(build, folder, path, kind);
          if (found.errors.length === 0) return { path: found.path, sideEffects: found.sideEffects };
        }
      });
    },
  };
}
