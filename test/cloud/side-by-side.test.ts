// A deployment changes one function at a time and deletes queues last. This plays that on the mocks.
import { BasicBolt, Spout, TopologyBuilder } from 'stormless';
import { describe, expect, test } from 'vitest';
import { createBoltHandler } from '../../functions/bolt/handler.js';
import { createRelayHandler } from '../../functions/emit/relay.js';
import { readTaskState } from '../../functions/log/read-state.js';
import { RefusedError } from '../../functions/runtime/ports.js';
import { createSpoutHandler } from '../../functions/spout/handler.js';
import { queuesOf } from '../../infra/common/plan-queries.js';
import { Cloud } from '../../infra/local/cloud.js';
import { Deployment } from '../../infra/local/deployment.js';
import { resolveFaults } from '../../infra/local/faults/faults.js';
import { servicePorts } from '../../infra/local/lambda/service-ports.js';
import { RunMonitor } from '../../infra/local/observe/run-monitor.js';
import { SandboxClock } from '../../infra/local/time/sandbox-clock.js';
import { Scheduler } from '../../infra/local/time/scheduler.js';
import { componentOf } from '../../shared/plan/lookup.js';
import { planTopology } from '../../shared/plan/plan-topology.js';

const START_MS = Date.UTC(2030, 0, 1);
/** A queue loses its mapping first. What it holds from then on is deleted with it. */
const UNMAPPED_MS = 6000;
const DELETED_MS = 10_000;
const NUMBERS = 120;
const ALL_ONCE = new Map(Array.from({ length: NUMBERS }, (_, n) => [n, `#${n}`]));

function release({ fields = ['n', 'text'], tasks = 2, audited = false, tracked = true }) {
  class Numbers extends Spout {
    declareOutputFields = (declarer) => declarer.declare(fields);
    initState(state) {
      this.state = state;
    }
    open(_conf, context, collector) {
      Object.assign(this, { context, collector });
    }
    nextTuple() {
      const n = this.state.get('next', 0);
      if (n === NUMBERS || this.context.now() < START_MS + 100 * n) return;
      const values = fields.map((field) => ({ n, text: `#${n}`, added: 'wrong' })[field]);
      if (tracked) this.collector.emit(values, n);
      else this.collector.emit(values);
      this.state.put('next', n + 1);
    }
  }
  // Both bolts read by position, which is where a new field could be misread.
  const read = (input, field) => input.getValue(fields.indexOf(field));
  class Slow extends BasicBolt {
    declareOutputFields = (declarer) => declarer.declare(fields);
    prepare(_conf, context) {
      this.context = context;
    }
    async execute(input, collector) {
      await this.context.sleep(500);
      collector.emit(fields.map((field) => read(input, field)));
    }
  }
  class Keep extends BasicBolt {
    initState(state) {
      this.state = state;
    }
    execute(input) {
      this.state.put(read(input, 'n'), this.state.get(read(input, 'n'), '') + read(input, 'text'));
    }
  }
  const builder = new TopologyBuilder();
  builder.setSpout('numbers', Numbers);
  builder.setBolt('slow', Slow, tasks).shuffleGrouping('numbers');
  builder.setBolt('keep', Keep, 2).fieldsGrouping('slow', ['n']).exactlyOnce();
  // Its id sorts first, so every other task's id shifts.
  if (audited) builder.setBolt('audit', Keep).shuffleGrouping('slow');
  const topology = builder.createTopology();
  const plan = planTopology(topology);
  const queues = plan.components.flatMap(queuesOf);
  return { topology, plan, queues };
}

async function upgrade(from, to, order) {
  const [before, after] = [release(from), release(to)];
  const widest = before.queues.length > after.queues.length ? before : after;
  const updated = new Set(['audit']);
  const removed = before.queues.filter((queue) => !after.queues.includes(queue));
  const isGone = (queue, sinceMs) => removed.includes(queue) && scheduler.now() >= START_MS + sinceMs;
  let messagesLost = 0;

  function handlerFor({ id, kind }, ports) {
    const send = (queue, messages) =>
      isGone(queue, DELETED_MS)
        ? Promise.reject(new RefusedError('No such queue.'))
        : ports.queues.send(queue, messages);
    const own = { ...ports, queues: { send, release: (...args) => ports.queues.release(...args) } };
    const handlers = new Map();
    const create = kind === 'bolt' ? createBoltHandler : createSpoutHandler;
    function handle(delivery) {
      if (isGone(delivery.queue, UNMAPPED_MS)) {
        messagesLost += delivery.messages.length;
        return Promise.resolve([]);
      }
      const code = updated.has(id) ? after : before;
      if (!handlers.has(code))
        handlers.set(code, create({ ...code, component: componentOf(code.plan, id), ports: own }));
      return handlers.get(code).handle(delivery);
    }
    return { handle, instances: () => new Map(), shutdown: async () => {} };
  }

  const scheduler = new Scheduler({ virtual: true, startMs: START_MS });
  const monitor = new RunMonitor(widest.plan, { taps: [], hooks: {}, write() {} });
  const options = { seed: 1, faults: resolveFaults(), chargeCompute: false, messageTimeoutMs: 30_000 };
  const cloud = new Cloud({ scheduler, monitor, ...options });
  const deployment = new Deployment(widest.plan, cloud, {
    component: handlerFor,
    relay: (ports) => createRelayHandler(after.plan, ports),
  });
  order.forEach((id, place) => scheduler.at(START_MS + 2500 * (place + 1), () => updated.add(id)));
  await scheduler.until(() => scheduler.now() > START_MS + 600_000);
  await deployment.shutdown();

  const ports = { ...servicePorts(cloud, (_, land) => land()), clock: new SandboxClock(scheduler) };
  const stateOf = async (id) => {
    const states = await Promise.all([0, 1].map((task) => readTaskState(ports, { id }, task)));
    return new Map(states.flatMap((state) => [...state]));
  };
  return { kept: await stateOf('keep'), audited: await stateOf('audit'), messagesLost };
}

describe.each([
  ['senders first', ['numbers', 'slow', 'keep']],
  ['receivers first', ['keep', 'slow', 'numbers']],
])('with %s, each tracked tuple counts once and is read right', (_name, order) => {
  test('when a stream gains a field at its front', async () => {
    expect((await upgrade({}, { fields: ['added', 'n', 'text'] }, order)).kept).toEqual(ALL_ONCE);
  });

  test('when a bolt is added, which gets what is emitted from then on', async () => {
    const { kept, audited } = await upgrade({}, { audited: true }, order);
    expect(kept).toEqual(ALL_ONCE);
    expect([audited.has(0), audited.get(NUMBERS - 1)]).toEqual([false, `#${NUMBERS - 1}`]);
  });

  test('when a stateless bolt gains tasks', async () => {
    expect((await upgrade({}, { tasks: 5 }, order)).kept).toEqual(ALL_ONCE);
  });

  test('when a stateless bolt loses tasks, and their queues are deleted with tuples in them', async () => {
    const { kept, messagesLost } = await upgrade({ tasks: 3 }, { tasks: 1 }, order);
    expect(messagesLost).toBeGreaterThan(0);
    expect(kept).toEqual(ALL_ONCE);
  });
});

test('untracked tuples outlast a new field and new tasks, and are lost with a deleted queue', async () => {
  const order = ['keep', 'slow', 'numbers'];
  const untracked = (from, to) => upgrade({ ...from, tracked: false }, { ...to, tracked: false }, order);
  expect((await untracked({}, { fields: ['added', 'n', 'text'], tasks: 5 })).kept).toEqual(ALL_ONCE);
  expect((await untracked({ tasks: 3 }, { tasks: 1 })).kept.size).toBeLessThan(NUMBERS);
});
