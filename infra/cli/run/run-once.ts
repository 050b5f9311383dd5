import { TopologyError } from '../../../shared/base/errors.js';
import type { Config } from '../../../shared/model/context.js';
import { loadTopology } from '../../bundle/load-topology.js';
import { StateDir } from '../../local/state-dir.js';
import { LocalSource } from '../../ui/local/local-source.js';
import { serveLiveView } from '../../ui/server.js';
import { EXIT } from '../program.js';
import type { Feeding } from './feeding.js';
import { stopsFromSignals } from './stop-requests.js';
import { supervise } from './supervise.js';
import type { Watcher } from './watch-channel.js';

export interface RunSettings {
  readonly entry: string;
  readonly conf: Config;
  readonly drain: boolean;
  readonly feeding: Feeding;
  readonly stateFolder: string | undefined;
  /** Undefined for no live view. */
  readonly port: number | undefined;
}

/** Loads the topology and runs it, in this process. Resolves to the exit code. */
export async function runOnce(settings: RunSettings, watcher: Watcher | undefined): Promise<number> {
  const { entry, conf, drain, feeding, stateFolder, port } = settings;
  const { topology, plan, files } = await loadTopology(entry, conf).catch(async (error: unknown) => {
    await watcher?.tell({ failure: String((error as Error).message) });
    throw error;
  });
  await watcher?.tell({ files });
  const view = port === undefined ? undefined : new LocalSource(plan);
  const served = view && (await serveLiveView(view, port ?? 0));
  if (served) await watcher?.tell({ port: served.port });
  const stops = watcher?.stops ?? stopsFromSignals();
  const stateDir = stateFolder === undefined ? undefined : new StateDir(stateFolder);
  if (served) process.stderr.write(`Live view: ${served.url}\n`);

  let code: number;
  try {
    const { summary, interrupted } = await supervise(topology, conf, drain, entry, {
      stops,
      feeding,
      stateDir,
      view,
    });
    view?.end();
    if (!stops.restarting) process.stderr.write(summary);
    code = interrupted ? EXIT.interrupted : EXIT.ok;
  } catch (error) {
    if (!view || !(error instanceof TopologyError)) throw error;
    view.end(error.message);
    process.stderr.write(`stormless: ${error.message}\n`);
    code = EXIT.failed;
  } finally {
    stateDir?.close();
  }
  if (served && !stops.requested) {
    process.stderr.write(`The live view stays at ${served.url} until Ctrl-C.\n`);
    await stops.first;
  }
  return code;
}
