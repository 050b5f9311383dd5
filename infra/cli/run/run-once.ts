import { TopologyError } from '../../../shared/base/errors.js';
import type { Config } from '../../../shared/model/context.js';
import type { StormTopology } from '../../../shared/model/topology.js';
import { loadTopology } from '../../bundle/load-topology.js';
import { StateDir } from '../../local/state-dir.js';
import { LocalSource } from '../../ui/local/local-source.js';
import { askOf } from '../../ui/questions.js';
import { serveLiveView } from '../../ui/server.js';
import { describeTrace } from '../describe-trace.js';
import { EXIT } from '../program.js';
import type { Feeding } from './feeding.js';
import { stopsFromSignals, type StopRequests } from './stop-requests.js';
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
  /** Message ids to follow. */
  readonly traced: readonly string[];
}

/** Loads the topology and runs it, in this process. Resolves to the exit code. */
export async function runOnce(settings: RunSettings, watcher: Watcher | undefined): Promise<number> {
  const { entry, conf, port, traced } = settings;
  const loaded = await loadTopology(entry, conf).catch(async (error: unknown) => {
    await watcher?.tell({ failure: String((error as Error).message) });
    throw error;
  });
  await watcher?.tell({ files: loaded.files });
  const view = port === undefined && traced.length === 0 ? undefined : new LocalSource(loaded.plan, traced);
  const stops = watcher?.stops ?? stopsFromSignals();
  if (!view || port === undefined) return runToEnd(settings, loaded.topology, stops, view);

  // Under --watch the watching process serves the page, which so outlives this run.
  const served = watcher?.show(askOf(view)) ?? (await serveLiveView(askOf(view), port));
  process.stderr.write(`Live view: ${served.url}\n`);
  const code = await runToEnd(settings, loaded.topology, stops, view).catch((error: unknown) => {
    if (!(error instanceof TopologyError)) throw error;
    view.end(error.message);
    process.stderr.write(`stormless: ${error.message}\n`);
    return EXIT.failed;
  });
  if (!stops.requested) {
    process.stderr.write(`The live view stays at ${served.url} until Ctrl-C.\n`);
    await stops.first;
  }
  await served.close(await view.snapshot());
  return code;
}

async function runToEnd(
  { entry, conf, drain, feeding, stateFolder, traced }: RunSettings,
  topology: StormTopology,
  stops: StopRequests,
  view: LocalSource | undefined,
): Promise<number> {
  const stateDir = stateFolder === undefined ? undefined : new StateDir(stateFolder);
  const attachments = { stops, feeding, stateDir, view };
  const { summary, interrupted } = await supervise(topology, conf, drain, entry, attachments).finally(
    async () => {
      stateDir?.close();
      for (const id of stops.restarting ? [] : traced)
        process.stderr.write(`${describeTrace(await view!.trace({ id }))}\n\n`);
    },
  );
  view?.end();
  if (stops.restarting) return EXIT.ok;
  process.stderr.write(summary);
  return interrupted ? EXIT.interrupted : EXIT.ok;
}
