// A bolt's handler alone. It is given the deliveries of a real run, and ports that answer at once.
import { setImmediate } from 'node:timers/promises';
import { TopologyBuilder, type StormTopology } from 'stormless';
import { createBoltHandler } from '../../../functions/bolt/handler.js';
import type { Delivery } from '../../../functions/runtime/handler.js';
import type { Ports } from '../../../functions/runtime/ports.js';
import { Dice } from '../../../infra/local/dice.js';
import { servicePorts, type Carrier } from '../../../infra/local/lambda/service-ports.js';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { SandboxClock } from '../../../infra/local/time/sandbox-clock.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import { componentKey } from '../../../shared/plan/names.js';
import { timed, type Spent } from '../timing.js';
import { bareBolt, bareWordCount, wordsOf } from '../workloads/bare.js';
import { Pass, Source } from '../workloads/components.js';
import { firstRows, rowsOf } from '../workloads/inputs.js';
import { WORKLOADS } from '../workloads/topologies.js';
import { requireClean } from './runs.js';

const ROUNDS = 11;
const FLUSH_EVERY = 10_000;
const atOnce: Carrier = (_service, land) => land();

async function deliveriesOf(topology: StormTopology, tuples: number): Promise<Delivery[]> {
  const run = startLocalRun(topology, { conf: { 'bench.tuples': tuples } });
  const { queues } = run.cloud;
  const receive = queues.receive.bind(queues);
  const deliveries: Delivery[] = [];
  queues.receive = (queue, ...rest) => {
    const messages = receive(queue, ...rest);
    if (messages.length > 0) deliveries.push({ queue, messages, deadlineMs: run.now() + 10_000 });
    return messages;
  };
  await run.drain();
  requireClean(run, tuples);
  await run.stop();
  return deliveries;
}

/** A fresh handler over empty tables, whose clock stands still and whose messages go nowhere. */
function isolate(topology: StormTopology, boltId: string, carry = atOnce) {
  const { plan, cloud } = startLocalRun(topology);
  const totals = { executed: 0, sentBytes: 0 };
  const ports: Ports = {
    ...servicePorts(cloud, carry),
    queues: {
      send: (_queue, messages) =>
        carry('sqs', async () => {
          for (const { body } of messages) totals.sentBytes += body.length;
          return [];
        }),
      release: () => Promise.reject(new Error('A step handed messages back.')),
    },
    clock: Object.assign(new SandboxClock(cloud.scheduler), { now: () => nowMs }),
    random: new Dice(1),
    monitor: {
      log() {},
      metric() {},
      activity: (_task, { executed }) => void (totals.executed += executed),
      error(_task, _phase, error) {
        throw error;
      },
    },
  };
  const nowMs = cloud.scheduler.now();
  cloud.scheduler.stop();
  const handler = createBoltHandler({ topology, plan, component: componentOf(plan, boltId), ports });
  const handle = async (deliveries: readonly Delivery[]): Promise<void> => {
    for (const delivery of deliveries)
      if (delivery.queue.startsWith(componentKey(boltId))) await handler.handle(delivery);
  };
  return { totals, handle };
}

export interface StepTime {
  readonly hops: number;
  readonly engine: Spent;
  readonly bare: Spent;
  readonly json: Spent;
}

/** The median round of the pass-through's middle bolt, or of both bolts of the word count. */
export async function stepTime(workload: 'passText' | 'words', tuples: number): Promise<StepTime> {
  const { build, input } = WORKLOADS[workload];
  const topology = build();
  const deliveries = await deliveriesOf(topology, tuples);
  const rows = firstRows(input, tuples);
  const isWords = workload === 'words';
  const records = (isWords ? [...rows, ...wordsOf(rows)] : rows).map((value) => ({ value }));
  // Kept, so that the compiler cannot drop the work.
  const kept: unknown[] = [];
  const keep = (row: unknown): void => void (kept[0] = row);
  const round = async (): Promise<StepTime> => {
    const bolts = (isWords ? ['split', 'count'] : ['second']).map((id) => isolate(topology, id));
    const bare = await timed(() => rows.forEach(isWords ? bareWordCount(keep) : bareBolt(Pass, keep)));
    const engine = await timed(async () => {
      for (const { handle } of bolts) await handle(deliveries);
    });
    const json = await timed(() => records.forEach((each) => keep(JSON.parse(JSON.stringify(each)))));
    const hops = bolts.reduce((sum, { totals }) => sum + totals.executed, 0);
    if (hops !== records.length) throw new Error(`The steps ran ${hops} of ${records.length} tuples.`);
    return { hops, engine, bare, json };
  };
  // The three take turns, so that they meet the same noise. The first round warms up.
  const rounds: StepTime[] = [];
  while (rounds.length <= ROUNDS) rounds.push(await round());
  const ratio = ({ engine, bare, json }: StepTime): number => (engine.wallMs - bare.wallMs) / json.wallMs;
  return rounds.slice(1).sort((left, right) => ratio(left) - ratio(right))[ROUNDS >> 1]!;
}

/** The longest chain of requests, each begun after the one before had ended, that ends in a send. */
export async function roundTrips(): Promise<string[]> {
  const topology = WORKLOADS.words.build();
  let ended: string[] = [];
  let longest: string[] = [];
  const { handle } = isolate(topology, 'split', async (service, land) => {
    const chain = [...ended, service];
    if (service === 'sqs' && chain.length > longest.length) longest = chain;
    await setImmediate();
    if (chain.length > ended.length) ended = chain;
    return land();
  });
  for (const delivery of await deliveriesOf(topology, 20_000)) {
    ended = [];
    await handle([delivery]);
  }
  if (longest.length === 0) throw new Error('No step sent anything.');
  return longest;
}

function liveBytes(): number {
  // Buffers are freed one collection late.
  gc!();
  gc!();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** The most that is live while one input makes `emits` tuples and they are sent, and the size of what is sent. */
export async function emitMemory(
  emits: number,
  flushes: boolean,
): Promise<{ liveBytes: number; sentBytes: number }> {
  const rows = rowsOf('characters');
  let wanted = 0;
  let peakBytes = 0;
  let looks = 0;
  const look = (): void => void (peakBytes = Math.max(peakBytes, liveBytes()));
  class Burst extends Pass {
    async execute(_input, collector) {
      for (let index = 1; index <= wanted; index++) {
        collector.emit({ value: rows[index % rows.length] });
        if (index % (wanted / 5) === 0) look();
        if (flushes && index % FLUSH_EVERY === 0) await collector.flush();
      }
    }
  }
  const builder = new TopologyBuilder();
  builder.setSpout('source', () => new Source('numbers'));
  builder.setBolt('burst', Burst).shuffleGrouping('source');
  builder.setBolt('end', Pass).shuffleGrouping('burst');
  const topology = builder.createTopology();
  const deliveries = await deliveriesOf(topology, 1);
  const { handle, totals } = isolate(topology, 'burst', (service, land) => {
    if (service === 'sqs' && looks++ % 50 === 0) look();
    return land();
  });
  const beforeBytes = liveBytes();
  wanted = emits;
  await handle(deliveries);
  return { liveBytes: peakBytes - beforeBytes, sentBytes: totals.sentBytes };
}
