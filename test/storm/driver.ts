/** Builds the Java driver with Maven, and runs one of its main classes. Needs a JDK 17 or later. */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const DRIVER = fileURLToPath(new URL('driver', import.meta.url));
const CLASSPATH_FILE = join('target', 'classpath.txt');
const TIMEOUT_MS = 15 * 60_000;

function run(command: string, args: string[], cwd: string): string {
  const result = spawnSync(command, args, { cwd, encoding: 'utf8', timeout: TIMEOUT_MS, maxBuffer: 2 ** 28 });
  if (result.error) {
    throw new Error(
      `Could not run ${command}: ${result.error.message}. Apache Storm needs Maven and a JDK 17 or later.`,
    );
  }
  if (result.status !== 0)
    throw new Error(`${command} failed:\n${result.stdout}${result.stderr.slice(-8000)}`);
  return result.stdout;
}

/** Gives `use` a folder, and removes it afterwards. */
export function inScratchFolder<T>(use: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), 'stormless-storm-'));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Returns the standard output. Paths among `args` must be absolute. */
export function runDriver(
  main: 'Scenarios' | 'Benchmark',
  args: string[],
  jvmOptions: string[] = [],
): string {
  run(
    'mvn',
    ['-B', '-q', 'compile', 'dependency:build-classpath', `-Dmdep.outputFile=${CLASSPATH_FILE}`],
    DRIVER,
  );
  const classpath = [
    join(DRIVER, 'target', 'classes'),
    readFileSync(join(DRIVER, CLASSPATH_FILE), 'utf8'),
  ].join(delimiter);
  return inScratchFolder((folder) =>
    run(
      'java',
      [...jvmOptions, `-Djava.io.tmpdir=${folder}`, '-cp', classpath, `stormless.parity.${main}`, ...args],
      folder,
    ),
  );
}
