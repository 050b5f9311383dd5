// The spouts and bolts that a drawn topology is made of. Each tells the observer what it does.
import { BasicBolt, RichBolt, Spout } from 'stormless';

const FIELDS = ['serial', 'key', 'laps'];

/** `world` is { observer, dice, errorRate, visitsOf(source, serial, taskIds), visitOf(tuple, context) }. */
function emitAll(world, context, emit, laps, stream = 'default') {
  const serial = world.observer.next();
  const values = { serial, key: world.dice.between(0, 9), laps };
  const source = context.getThisComponentId();
  const direct = world.directTasks(context, stream);
  const taskIds = direct
    ? emit.direct(direct[serial % direct.length], stream, values)
    : emit.grouped(stream, values);
  return { serial, visits: world.visitsOf(source, stream, serial, taskIds) };
}

export function drawnSpout(world, { rows, ownFail }) {
  class Replayed extends Spout {
    again = [];
    declareOutputFields(declarer) {
      declarer.declare(FIELDS);
    }
    open(_conf, context, collector) {
      Object.assign(this, { context, collector });
    }
    initState(state) {
      this.state = state;
    }
    nextTuple() {
      if (this.again.length > 0) return this.send(this.again.shift());
      const next = this.state.get('next', 0);
      if (next === rows) return;
      this.state.put('next', next + 1);
      this.send(`${this.context.getThisComponentId()}/${this.context.getThisTaskIndex()}/${next}`);
    }
    send(row) {
      const { serial, visits } = emitAll(
        world,
        this.context,
        {
          grouped: (stream, values) => this.collector.emit(stream, values, row),
          direct: (task, stream, values) => this.collector.emitDirect(task, stream, values, row),
        },
        0,
      );
      world.observer.spoutEmitted(row, serial, visits);
    }
    ack(row) {
      world.observer.spoutAcked(row);
    }
  }
  /** Emits a failed row again most of the time, and otherwise forgets it. */
  class Replaying extends Replayed {
    fail(row) {
      if (world.dice.chance(0.9)) this.again.push(row);
    }
  }
  return ownFail ? Replaying : Replayed;
}

/** What every drawn bolt does with a tuple, apart from anchoring and acking. */
function behaviour(world, spec) {
  return {
    declare(declarer) {
      declarer.declare(FIELDS);
      declarer.declareStream('back', FIELDS);
    },
    begin: (tuple, context) =>
      world.observer.began(world.visitOf(tuple, context), spec.id, spec.kind === 'stateful'),
    emit(runs, tuple, context, emit) {
      const laps = tuple.get('laps');
      const children = Array.from({ length: world.dice.between(0, spec.fanOut) }, () =>
        emitAll(world, context, emit, laps),
      );
      if (spec.loops && laps < 2 && world.dice.chance(0.4))
        children.push(emitAll(world, context, emit, laps + 1, 'back'));
      for (const run of runs) run.children.push(...children);
    },
    maybeThrow() {
      if (world.dice.chance(world.errorRate)) throw new Error('drawn error');
    },
  };
}

const basicEmit = (collector) => ({
  grouped: (stream, values) => collector.emit(stream, values),
  direct: (task, stream, values) => collector.emitDirect(task, stream, values),
});

export function drawnBolt(world, spec) {
  const does = behaviour(world, spec);

  class Plain extends BasicBolt {
    declareOutputFields(declarer) {
      does.declare(declarer);
    }
    prepare(_conf, context) {
      this.context = context;
    }
    execute(tuple, collector) {
      const run = does.begin(tuple, this.context);
      this.state?.put(run.id, true);
      does.emit([run], tuple, this.context, basicEmit(collector));
      does.maybeThrow();
      world.observer.acked(run);
    }
  }

  class Stateful extends Plain {
    initState(state) {
      this.state = state;
    }
  }

  /** Slow enough to run out of step, and sends part of its output early. */
  class Slow extends Plain {
    async execute(tuple, collector) {
      const run = does.begin(tuple, this.context);
      does.emit([run], tuple, this.context, basicEmit(collector));
      if (world.dice.chance(0.3)) await collector.flush();
      await this.context.sleep(world.dice.between(0, spec.slowestMs));
      does.maybeThrow();
      world.observer.acked(run);
    }
  }

  /** Holds its tuples, then anchors each output to a few of them. */
  class Batching extends RichBolt {
    #held = [];
    declareOutputFields(declarer) {
      does.declare(declarer);
    }
    prepare(_conf, context, collector) {
      Object.assign(this, { context, collector });
    }
    execute(tuple) {
      this.#held.push({ tuple, run: does.begin(tuple, this.context) });
      if (this.#held.length === 3) this.onTick();
    }
    onTick() {
      const held = this.#held.splice(0);
      const anchors = held.map(({ tuple }) => tuple);
      const furthest = anchors.reduce((left, right) => (left.get('laps') > right.get('laps') ? left : right));
      does.emit(
        held.map(({ run }) => run),
        furthest,
        this.context,
        {
          grouped: (stream, values) => this.collector.emit(stream, anchors, values),
          direct: (task, stream, values) => this.collector.emitDirect(task, stream, anchors, values),
        },
      );
      for (const { tuple, run } of held) {
        if (world.dice.chance(world.errorRate)) this.collector.fail(tuple);
        else {
          world.observer.acked(run);
          this.collector.ack(tuple);
        }
      }
    }
  }

  return { plain: Plain, stateful: Stateful, slow: Slow, batching: Batching }[spec.kind];
}
