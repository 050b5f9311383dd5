// Small components and topologies for the engine's tests.
import { BasicBolt, RichBolt, Spout, TopologyBuilder } from 'stormless';
import { startLocalRun } from '../../../infra/local/local-run.js';

export const range = (count) => Array.from({ length: count }, (_, n) => n);
export const ascending = (numbers) => [...numbers].sort((left, right) => left - right);

/** Emits `{ n }` for n below `count`, with n as its message id. The engine replays for it. */
export function counter(count, hooks = {}) {
  return () => {
    class Counter extends Spout {
      declareOutputFields(declarer) {
        declarer.declare(['n']);
      }
      open(_conf, context, collector) {
        Object.assign(this, { context, collector });
      }
      initState(state) {
        this.state = state;
      }
      nextTuple() {
        const n = this.state.get('next', 0);
        if (n >= count) return;
        this.state.put('next', n + 1);
        this.collector.emit({ n }, n);
      }
    }
    return Object.assign(new Counter(), hooks);
  };
}

/** `execute` gets the bolt as `this`, with `context`, and `state` if it is stateful. */
export function basic(execute, { fields = ['n'], ...hooks } = {}) {
  class Basic extends BasicBolt {
    declareOutputFields(declarer) {
      declarer.declare(fields);
    }
    prepare(_conf, context) {
      this.context = context;
    }
  }
  return () => Object.assign(new Basic(), { execute }, hooks);
}

export function rich(execute, { fields = ['n'], ...hooks } = {}) {
  class Rich extends RichBolt {
    declareOutputFields(declarer) {
      declarer.declare(fields);
    }
    prepare(_conf, context, collector) {
      Object.assign(this, { context, collector });
    }
  }
  return () => Object.assign(new Rich(), { execute }, hooks);
}

export const stateful = {
  initState(state) {
    this.state = state;
  },
};

export const forward = basic((input, collector) => void collector.emit(input.record));

/** The spout "in", then each bolt subscribed to the one before. `[bolt, configure]` adjusts a declarer. */
export function chain(spout, bolts) {
  const builder = new TopologyBuilder();
  let source = builder.setSpout('in', spout);
  for (const [id, entry] of Object.entries(bolts)) {
    const [bolt, configure] = [entry].flat();
    source = builder.setBolt(id, bolt).shuffleGrouping(source);
    configure?.(source);
  }
  return builder.createTopology();
}

/** A quiet local run that also keeps each failure's reason. */
export function start(topology, options = {}) {
  const seen = { acked: [], failed: [], reasons: [], logs: [] };
  const run = startLocalRun(topology, {
    write: (line) => seen.logs.push(line),
    tap: {
      emitted() {},
      acked: (_task, id) => seen.acked.push(id),
      failed(_task, id, reason) {
        seen.failed.push(id);
        seen.reasons.push(reason);
      },
    },
    ...options,
  });
  return { run, ...seen };
}

export async function drained(topology, options = {}) {
  const started = start(topology, options);
  const { run } = started;
  try {
    await run.drain();
  } finally {
    await run.stop();
  }
  const errors = run.errors().map(({ error }) => error.message);
  return { ...started, errors, letters: await run.deadLetters() };
}
