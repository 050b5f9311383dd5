// Each job runs in a fresh process, so that none inherits another's heap or compiled code.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import type * as Jobs from './jobs/index.js';

const TIMEOUT_MS = 10 * 60_000;

export type Isolated = <Name extends keyof typeof Jobs>(
  job: Name,
  ...args: Parameters<(typeof Jobs)[Name]>
) => Awaited<ReturnType<(typeof Jobs)[Name]>>;

/** With a folder, each job leaves CPU profiles there: one for each thread, the main one's numbered 0. */
export function isolator(profiles?: string): Isolated {
  return (job, ...args) => {
    const name = [job, ...args].join('-');
    const profiling = profiles ? ['--cpu-prof', `--cpu-prof-dir=${join(profiles, name)}`] : [];
    const program = [join(import.meta.dirname, 'jobs/main.ts'), job, JSON.stringify(args)];
    process.stderr.write(`  ${name}\n`);
    return JSON.parse(
      execFileSync(process.execPath, ['--expose-gc', ...profiling, '--import', 'tsx', ...program], {
        encoding: 'utf8',
        stdio: ['ignore', 'pipe', 'inherit'],
        timeout: TIMEOUT_MS,
      }),
    );
  };
}
