import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../../shared/api/context.js';
import { componentKey } from '../../shared/plan/names.js';
import type { Plan } from '../../shared/plan/plan.js';
import { bundleFunction, type Bundle, type BundlingOptions, type FunctionKind } from './bundle-function.js';
import { classpathOfPlan } from './classpath.js';
import { loadTopology } from './load-topology.js';
import { requirePortable } from './portable-conf.js';
import { shipFiles } from './ship-files.js';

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
  const { plan } = await loadTopology(request.entry, request.conf, bundlingAtSynth(request));
  const entry = await realpath(request.entry);
  const classpath = classpathOfPlan(entry, plan);
  const ownBundling = new Map(Object.entries(request.componentBundling ?? {}));

  // Components of one kind differ only in the file beside their code, so esbuild runs once for them all.
  const bundles = new Map<string, Bundle>();
  async function bundleOf(kind: FunctionKind, options?: BundlingOptions): Promise<Bundle> {
    const key = JSON.stringify([kind, options]);
    const bundle = bundles.get(key) ?? (await bundleFunction(kind, entry, classpath, options));
    bundles.set(key, bundle);
    return bundle;
  }

  const components: BuiltFunction[] = [];
  for (const component of plan.components) {
    requirePortable(component.conf);
    const folder = join(request.outdir, componentKey(component.id));
    const files = await shipFiles(component, folder);
    await write(await bundleOf(component.kind, ownBundling.get(component.id) ?? request.bundling), folder);
    components.push({ folder, files });
  }
  async function ownFunction(kind: FunctionKind): Promise<BuiltFunction> {
    const folder = join(request.outdir, kind);
    await write(await bundleOf(kind), folder);
    return { folder, files: {} };
  }
  const [relay, guard] = await Promise.all([ownFunction('relay'), ownFunction('guard')]);
  return { plan, components, relay, guard };
}
