// A package that is left out of the functions' bundles is left out at synth too: it may be native, or
// exist only in a layer.
import { pathToFileURL } from 'node:url';
import type { Plugin } from 'esbuild';
import { BARE_IMPORT } from './classpath.js';

/** Can be called, constructed, extended, awaited, spread and printed, and has every property. */
export const ANYTHING = `
  const special = { then: undefined, [Symbol.toPrimitive]: () => '', [Symbol.iterator]: function* () {} };
  const anything = new Proxy(function () {}, {
    get: (target, key) => (key in special ? special[key] : key === 'prototype' ? target[key] : anything),
    apply: () => anything,
    construct: () => anything,
    getPrototypeOf: () => anything,
  });
  module.exports = anything;`;

/** As esbuild reads `external`: a package and all inside it, or a pattern with one `*`. */
function matches(pattern: string, path: string): boolean {
  const [start = '', end] = pattern.split('*');
  if (end !== undefined) return path.startsWith(start) && path.slice(start.length).endsWith(end);
  return path === start || path.startsWith(`${start}/`);
}

/** Node loads the installed copy. If there is none, the module gets a stand-in. */
export function leaveOut(external: readonly string[]): Plugin {
  const namespace = 'left-out';
  return {
    name: namespace,
    setup(build) {
      if (external.length === 0) return;
      build.onResolve({ filter: BARE_IMPORT }, async ({ path, kind, resolveDir, pluginData }) => {
        if (pluginData !== undefined || !external.some((pattern) => matches(pattern, path))) return;
        const found = await build.resolve(path, { kind, resolveDir, pluginData: namespace });
        if (found.errors.length > 0) return { path, namespace };
        const asIs = found.external || kind.startsWith('require');
        return { path: asIs ? found.path : pathToFileURL(found.path).href, external: true };
      });
      build.onLoad({ filter: /./, namespace }, () => ({ contents: ANYTHING }));
    },
  };
}
