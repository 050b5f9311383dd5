import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../../shared/model/context.js';
import { componentKey } from '../../shared/plan/names.js';
import type { ComponentPlan, Plan } from '../../shared/plan/plan.js';
import type { SinkKey } from '../../shared/plan/traits.js';
import { bundleFunction, type Bundle, type BundlingOptions, type Recipe } from './bundle-function.js';
import { classpathOfPlan } from './classpath.js';
import { unusedParts } from './engine-parts.js';
import { loadTopology } from './load-topology.js';
import { requirePortable } from './portable-conf.js';
import { shipFiles } from './ship-files.js';
import { sinkKeysOf } from './sink-keys.js';

export interface BuildRequest {
  readonly entry: string;
  readonly conf: Config;
  readonly outdir: string;
  readonly bundling?: BundlingOptions;
  /** By component id, in place of `bundling`. */
  readonly componentBundling?: Readonly<Record<string, BundlingOptions | undefined>>;
}

export interface BuiltFunction {
  readonly folder: string;
  /** Where each local path that it reads lies in the folder. */
  readonly files: Readonly<Record<string, string>>;
}

export interface BuiltTopology {
  readonly plan: Plan;
  readonly sinkKeys: Readonly<Record<string, SinkKey>>;
  /** In the plan's order. */
  readonly components: readonly BuiltFunction[];
  readonly relay: BuiltFunction;
  readonly guard: BuiltFunction;
}

async function write(bundle: Bundle, folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const [name, contents] of bundle) await writeFile(join(folder, name), contents);
}

/** The module runs once for all its components, so it gets the options of them all. */
function bundlingAtSynth({ bundling, componentBundling = {} }: BuildRequest): BundlingOptions {
  const all = [...Object.values(componentBundling), bundling];
  return {
    external: all.flatMap((options) => options?.external ?? []),
    define: Object.fromEntries(all.flatMap((options) => Object.entries(options?.define ?? {}))),
  };
}

/** Plans a topology and writes one folder for each of its functions. */
export async function buildTopology(request: BuildRequest): Promise<BuiltTopology> {
  const { topology, plan } = await loadTopology(request.entry, request.conf, bundlingAtSynth(request));
  const entry = await realpath(request.entry);
  const classpath = classpathOfPlan(entry, plan);
  const ownBundling = new Map(Object.entries(request.componentBundling ?? {}));

  // Components with one recipe differ only in the file beside their code, so esbuild runs once for them all.
  const bundles = new Map<string, Promise<Bundle>>();
  async function build(name: string, recipe: Recipe, component?: ComponentPlan): Promise<BuiltFunction> {
    const key = JSON.stringify(recipe);
    if (!bundles.has(key)) bundles.set(key, bundleFunction(entry, classpath, recipe));
    const folder = join(request.outdir, name);
    await write(await bundles.get(key)!, folder);
    return { folder, files: component ? await shipFiles(component, folder) : {} };
  }
  function buildComponent(component: ComponentPlan): Promise<BuiltFunction> {
    const bundling = ownBundling.get(component.id) ?? request.bundling;
    const recipe = { ...bundling, kind: component.kind, unusedParts: unusedParts(plan, component) };
    return build(componentKey(component.id), recipe, component);
  }

  for (const { conf } of plan.components) requirePortable(conf);
  const [components, relay, guard] = await Promise.all([
    Promise.all(plan.components.map(buildComponent)),
    build('relay', { kind: 'relay' }),
    build('guard', { kind: 'guard' }),
  ]);
  return { plan, sinkKeys: sinkKeysOf(topology, plan), components, relay, guard };
}
