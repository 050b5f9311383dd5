// A module may name its classpath in its own configuration, and not load without it. So it is run once
// with a stand-in for every package and for the builder, only to see what it gives `createTopology`.
import { readFileSync } from 'node:fs';
import type { Plugin } from 'esbuild';
import type { Config } from '../../shared/model/context.js';
import { BARE_IMPORT } from './classpath.js';
import { compileModule, RUNNING_COPY } from './evaluate.js';
import { ANYTHING } from './externals.js';
import { isPackageFile } from './source-location.js';

const standInForPackages: Plugin = {
  name: 'stand-in',
  setup(build) {
    const namespace = 'stand-in';
    build.onResolve({ filter: BARE_IMPORT }, async ({ path, kind, resolveDir, pluginData }) => {
      if (kind === 'entry-point' || pluginData === namespace) return;
      const found = await build.resolve(path, { kind, resolveDir, pluginData: namespace });
      return found.errors.length > 0 || isPackageFile(found.path) ? { path, namespace } : undefined;
    });
    build.onLoad({ filter: /./, namespace }, () => ({ contents: ANYTHING }));
  },
};

function recordingBuilder(record: (conf: Config | undefined) => void): unknown {
  const builder: object = new Proxy(class {}, {
    construct: () => builder,
    get: (_target, key) => (key === 'createTopology' ? record : () => builder),
  });
  return builder;
}

/** Undefined if the module does not speak of a classpath, or if this way cannot tell. */
export async function probeConf(entry: string): Promise<Config | undefined> {
  let conf: Config | undefined;
  const TopologyBuilder = recordingBuilder((given) => (conf = given));
  const modules = { ...RUNNING_COPY, stormless: { ...RUNNING_COPY.stormless, TopologyBuilder } };
  try {
    const probe = await compileModule(entry, { beginning: [], end: [] }, modules, {
      plugins: [standInForPackages],
    });
    if (probe.files.some((file) => /classpath/i.test(readFileSync(file, 'utf8')))) await probe.evaluate();
  } catch {
    // The caller reports the error of the real attempt, which says more than a stand-in's.
  }
  return conf;
}
