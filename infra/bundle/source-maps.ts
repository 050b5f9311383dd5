// Node reads a chunk's whole source map when it loads the chunk, which a cold start pays for. So only the
// chunks that hold the user's own code get one.
import { dirname, resolve, sep } from 'node:path';
import { ownModule } from './own-modules.js';
import { isPackageFile } from './source-location.js';

/** The options of every function's Node.js. */
export const NODE_FLAGS = '--enable-source-maps';

const OWN_FOLDERS = ['shared', 'functions'].map((folder) => dirname(ownModule(`${folder}/index`)) + sep);

/** `inputs` are a chunk's, relative to the folder of `entry`. */
export function needsSourceMap(entry: string, inputs: readonly string[]): boolean {
  const isOwn = (path: string): boolean =>
    OWN_FOLDERS.some((folder) => resolve(dirname(entry), path).startsWith(folder));
  return inputs.some((path) => !isPackageFile(path) && !isOwn(path));
}
