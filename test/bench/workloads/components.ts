// The same user code as in Storm's driver. Only the counts differ: here they are durable state.
import { BasicBolt, Spout, WindowedBolt } from 'stormless';
import type { KeyValueState, SpoutOutputCollector, TopologyContext } from 'stormless';
import { rowsOf, type Input } from './inputs.js';

const WINDOW_TUPLES = 1000;
const TUPLES_PER_CALL = 32;

export type SourceConf = {
  /** For each task. */
  readonly 'bench.tuples': number;
  /** From this time on, a task goes on to `tuples` in all. */
  readonly 'bench.later'?: { readonly atMs: number; readonly tuples: number };
};

export class Source extends Spout {
  readonly #input: Input;
  #conf!: SourceConf;
  #context!: TopologyContext;
  #collector!: SpoutOutputCollector;
  #state!: KeyValueState<string, number>;

  constructor(input: Input) {
    super();
    this.#input = input;
  }

  declareOutputFields(declarer) {
    declarer.declare(['value']);
  }

  open(conf, context, collector) {
    [this.#conf, this.#context, this.#collector] = [conf, context, collector];
  }

  initState(state) {
    this.#state = state;
  }

  nextTuple() {
    const rows = rowsOf(this.#input);
    const later = this.#conf['bench.later'];
    const limit = later && this.#context.now() >= later.atMs ? later.tuples : this.#conf['bench.tuples'];
    const first = this.#state.get('next', 0);
    const end = Math.min(limit, first + TUPLES_PER_CALL);
    for (let index = first; index < end; index++)
      this.#collector.emit({ value: rows[index % rows.length] }, index);
    if (end > first) this.#state.put('next', end);
  }
}

export class Pass extends BasicBolt {
  declareOutputFields(declarer) {
    declarer.declare(['value']);
  }

  execute(input, collector) {
    collector.emit({ value: input.get('value') });
  }
}

export class Split extends Pass {
  execute(input, collector) {
    for (const value of input.get('value').match(/\p{L}+/gu) ?? []) collector.emit({ value });
  }
}

export class Count extends BasicBolt {
  #counts!: KeyValueState<string, number>;

  initState(state) {
    this.#counts = state;
  }

  declareOutputFields(declarer) {
    declarer.declare(['word', 'count']);
  }

  execute(input, collector) {
    const word = input.get('value');
    const count = this.#counts.get(word, 0) + 1;
    this.#counts.put(word, count);
    collector.emit({ word, count });
  }
}

export class Sum extends WindowedBolt<{ value: number }, { sum: number }, number> {
  constructor() {
    super();
    this.withTumblingWindow({ count: WINDOW_TUPLES }).aggregate({
      init: () => 0,
      add: (sum, tuple) => sum + tuple.get('value'),
      merge: (earlier, later) => earlier + later,
    });
  }

  declareOutputFields(declarer) {
    declarer.declare(['sum']);
  }

  execute(window, collector) {
    collector.emit({ sum: window.value });
  }
}
