// npx tsx test/formats/record.ts NAME. Run it when a format's version rises, and keep the older fixtures.
import { writeFileSync } from 'node:fs';
import { logPartition } from '../../shared/plan/names.js';
import { encodeChanges } from '../../functions/state/changes.js';
import { LogReader } from '../../functions/state/log-reader.js';
import { start } from '../functions/engine/parts.js';
import { watchStores } from './stored.js';
import { CONF, storingTopology } from './topology.js';

const { run } = start(storingTopology(true), { conf: CONF });
const { cloud } = run;
const dump = watchStores(run);
const hasEnvelope = (queue) => [...cloud.queues.peek(queue)].some(({ body }) => !body.startsWith('{'));
const countQueue = [...cloud.queueListeners.keys()].find((queue) => queue.startsWith('count'));
const failing = async () => (await run.state('in')).get('next') > 21 && hasEnvelope(countQueue);
while (!(await failing())) await run.advance(5);
await run.stop();

// A log this short has no snapshot yet, so one is made of it as the engine would.
const log = new LogReader(logPartition('count', 0));
await log.refresh(cloud);
const baseBlob = `state/${log.partition}/snapshot`;
await cloud.blobs.put(baseBlob, encodeChanges('snapshot', log.ledger.whole()));
await cloud.state.update(
  { partition: log.partition, sort: log.sequence },
  { set: { base: log.sequence, baseBlob } },
);

writeFileSync(new URL(`fixtures/${process.argv[2]}.json`, import.meta.url), `${await dump()}\n`, {
  flag: 'wx',
});
