import { statSync, watch, type FSWatcher } from 'node:fs';
import { dirname, join } from 'node:path';

const SOURCE_FILE = /\.([cm]?[jt]sx?|json)$/;

/** Watches folders and not files, because many editors save by replacing the file. */
export class FileWatch {
  readonly #onChange: (file: string) => void;
  #watchers: FSWatcher[] = [];

  constructor(onChange: (file: string) => void) {
    this.#onChange = onChange;
  }

  /** Replaces what is watched. A change made since `sinceMs` counts too, and so may any source file beside them. */
  watch(files: readonly string[], sinceMs: number, withNeighbours: boolean): void {
    const wanted = new Set(files);
    const earlier = this.#watchers;
    this.#watchers = [...new Set(files.map(dirname))].flatMap((folder) =>
      watchFolder(folder, (file) => {
        if (wanted.has(file) || (withNeighbours && SOURCE_FILE.test(file))) this.#onChange(file);
      }),
    );
    for (const watcher of earlier) watcher.close();
    const changed = files.find((file) => {
      const changedAtMs = statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0;
      return changedAtMs > sinceMs && changedAtMs <= Date.now() + 1;
    });
    if (changed) this.#onChange(changed);
  }
}

function watchFolder(folder: string, onChange: (file: string) => void): FSWatcher[] {
  const warn = (error: NodeJS.ErrnoException): void => {
    if (error.code !== 'ENOENT') process.stderr.write(`warning: Cannot watch ${folder}: ${error.message}\n`);
  };
  try {
    return [watch(folder, (_, name) => name && onChange(join(folder, name))).on('error', warn)];
  } catch (error) {
    warn(error as Error);
    return [];
  }
}
