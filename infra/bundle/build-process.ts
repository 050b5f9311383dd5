// The child process of `buildTopologySync`: a request on stdin, the outcome in the file that it names.
import { writeFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { TopologyError } from '../../shared/base/errors.js';
import type { BuildOutcome } from './build-sync.js';
import { buildTopology, type BuildRequest } from './build-topology.js';

async function outcomeOf(request: BuildRequest): Promise<BuildOutcome> {
  try {
    return { built: await buildTopology(request) };
  } catch (error) {
    if (error instanceof TopologyError) return { problem: error.message };
    throw error;
  }
}

const { request, outcomeFile } = (await json(process.stdin)) as {
  request: BuildRequest;
  outcomeFile: string;
};
writeFileSync(outcomeFile, JSON.stringify(await outcomeOf(request)));
// The user's module may have left a timer or a socket open.
process.exit(0);
