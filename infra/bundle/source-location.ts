// Bundling would give every module the bundle's location. These keep each module's own, so that a path
// made from `import.meta` or `__dirname` is the same at planning, on a laptop and in a function.
import { readFile } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Loader, Plugin } from 'esbuild';

const LOCATION = '__stormlessLocation';
const USES_LOCATION = /\bimport\.meta\b|\b__(dir|file)name\b/;

export const LOCATION_DEFINES = {
  'import.meta': LOCATION,
  __dirname: `${LOCATION}.dirname`,
  __filename: `${LOCATION}.filename`,
};

/** Gives CommonJS code a `require`, and modules that keep no location of their own the bundle's. */
export function bundleBanner(requireFrom = 'import.meta.url'): string {
  return (
    `import { createRequire as __stormlessRequire } from 'node:module';` +
    `const require = __stormlessRequire(${requireFrom}); globalThis.${LOCATION} ??= import.meta;`
  );
}

export function isPackageFile(path: string): boolean {
  return /(^|[\\/])node_modules[\\/]/.test(path);
}

export function keepSourceLocations(applies: (path: string) => boolean): Plugin {
  return {
    name: 'source-location',
    setup(build) {
      build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, async ({ path }) => {
        if (!applies(path)) return;
        const text = await readFile(path, 'utf8');
        if (!USES_LOCATION.test(text)) return;
        const location = { url: pathToFileURL(path).href, dirname: dirname(path), filename: path };
        // On the first line, so that line numbers hold. A shebang is legal only at the very start.
        const contents = `var ${LOCATION} = ${JSON.stringify(location)};${text.replace(/^\uFEFF?#!/, '//')}`;
        return { contents, loader: extname(path).replace(/^\.[cm]?/, '') as Loader };
      });
    },
  };
}
