// What a worker thread runs. Orders that come while it loads wait in its port.
import { parentPort, workerData } from 'node:worker_threads';
import { TopologyError } from '../../../shared/base/errors.js';
import { loadTopology } from '../../bundle/load-topology.js';
import { NewsBatch } from './news-batch.js';
import { toPortable } from './portable.js';
import { shapeOf, type ToWorker, type WorkerSetup } from './protocol.js';
import { Residents } from './residents.js';

const { entry, conf, virtual, shape } = workerData as WorkerSetup;
const port = parentPort!;
const newsBatch = new NewsBatch(port);
newsBatch.carry('stdout');
newsBatch.carry('stderr');

try {
  const loaded = await loadTopology(entry, conf);
  if (shapeOf(loaded.plan) !== shape) {
    throw new TopologyError(
      `${entry} built a different topology on a worker thread. It must build the same one each time ` +
        'it is loaded. If you have edited it, start the run again.',
    );
  }
  const residents = new Residents(loaded, virtual, newsBatch);
  port.on('message', (message: ToWorker) => residents.obey(message));
  newsBatch.add({ type: 'loaded' });
} catch (error) {
  newsBatch.add({ type: 'unloadable', error: toPortable(error) });
}
