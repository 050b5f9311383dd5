// A deployed topology on emulators, with the logs, metrics and state that a run on the mocks has left.
import { CloudWatchMonitor } from '../../../functions/aws/cloudwatch-monitor.js';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { functionsRunning } from '../../../shared/plan/inlining.js';
import { DEAD_LETTER_QUEUE, logPartition } from '../../../shared/plan/names.js';
import { planTopology } from '../../../shared/plan/plan-topology.js';
import { taskIndexesOf } from '../../../shared/plan/task-indexes.js';
import { deployed } from '../operate/account.js';
import { METERING } from './topologies.js';
import { topologyOf } from './viewed.js';

const metering = await topologyOf(METERING);

/** It ran for five minutes, until about now. */
export async function deployedMetering(records, debug = true) {
  const conf = { 'topology.name': 'shop', 'topology.debug': debug };
  const plan = planTopology(metering, conf);
  const shop = await deployed('shop', plan);
  const cloudWatch = new CloudWatchMonitor({
    topology: shop.id,
    isDebugged: () => debug,
    now: () => run.now(),
    write: (line, component) =>
      shop.log(functionsRunning(plan, component).at(-1), line, Math.floor(run.now())),
  });
  const monitor = Object.fromEntries(
    ['log', 'error', 'activity'].map((name) => [name, cloudWatch[name].bind(cloudWatch)]),
  );
  const run = startLocalRun(metering, { conf, monitor, startTime: Date.now() - 300_000 });
  await run.feeds.feed('usage', records);
  await run.advance(300_000);
  await run.stop();
  for (const component of plan.components.filter(({ stateful }) => stateful)) {
    for (const partition of taskIndexesOf(component).map((task) => logPartition(component.id, task))) {
      const { rows } = await run.stored.state.query({ partition });
      for (const { sort, item } of rows) await shop.state.create({ partition, sort }, item);
    }
  }
  for (const { id, body } of run.cloud.queues.peek(DEAD_LETTER_QUEUE))
    await shop.send(DEAD_LETTER_QUEUE, body, id);
  return shop;
}

export const usage = (id, time, units = 1) => ({
  id,
  customer: 'acme',
  at: `2020-01-01T${time}:00Z`,
  units,
  note: '',
});
