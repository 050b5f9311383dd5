// A construct cannot wait, while a topology module and esbuild's plugins must. So a child process does.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { TopologyError } from '../../shared/base/errors.js';
import type { BuildRequest, BuiltTopology } from './build-topology.js';
import { FROM_SOURCE, ownModule } from './own-modules.js';
import { requirePortable } from './portable-conf.js';

export type BuildOutcome = { readonly built: BuiltTopology } | { readonly problem: string };

const STDERR = 2;

function loaderArguments(): string[] {
  return FROM_SOURCE ? ['--import', pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href] : [];
}

/** Empties `request.outdir` first. What the module prints goes to stderr, away from a printed template. */
export function buildTopologySync(request: BuildRequest): BuiltTopology {
  requirePortable(request.conf);
  rmSync(request.outdir, { recursive: true, force: true });
  mkdirSync(request.outdir, { recursive: true });
  const outcomeFile = join(request.outdir, 'outcome.json');
  const child = spawnSync(process.execPath, [...loaderArguments(), ownModule('infra/bundle/build-process')], {
    input: JSON.stringify({ request, outcomeFile }),
    stdio: ['pipe', STDERR, STDERR],
  });
  if (!existsSync(outcomeFile)) {
    const end = child.error?.message ?? child.signal ?? `exit code ${child.status}`;
    throw new TopologyError(`Building ${request.entry} stopped early (${end}). See its output above.`);
  }
  const outcome = JSON.parse(readFileSync(outcomeFile, 'utf8')) as BuildOutcome;
  if ('problem' in outcome) throw new TopologyError(outcome.problem);
  return outcome.built;
}
