// npx tsx test/formats/record.ts NAME. Run it when a format's version rises, and keep the older fixtures.
import { writeFileSync } from 'node:fs';
import { start } from '../functions/engine/parts.js';
import { takeSnapshot, watchStores } from './stored.js';
import { CONF, storingTopology } from './topology.js';

const { run } = start(storingTopology(true), { conf: CONF });
const { cloud } = run;
const dump = watchStores(run);
const hasEnvelope = (queue) => [...cloud.queues.peek(queue)].some(({ body }) => !body.startsWith('{'));
const countQueue = [...cloud.queueListeners.keys()].find((queue) => queue.startsWith('count'));
const failing = async () => (await run.state('in')).get('next') > 21 && hasEnvelope(countQueue);
while (!(await failing())) await run.advance(5);
await run.stop();
await takeSnapshot(run, 'count');

writeFileSync(new URL(`fixtures/${process.argv[2]}.json`, import.meta.url), `${await dump()}\n`, {
  flag: 'wx',
});
