import { internalsOf } from '../../functions/runtime/internals.js';
import type { OutputFieldsDeclarer, SpoutOutputCollector } from '../../shared/model/collectors.js';
import { Spout } from '../../shared/model/components.js';
import type { Config, TopologyContext } from '../../shared/model/context.js';
import type { KeyValueState } from '../../shared/model/state.js';

/** Takes a spout's place, and deals numbered rows over its tasks. It has no `fail`, so the engine replays for it. */
export abstract class StandInSpout extends Spout {
  readonly #original: Spout;
  #context!: TopologyContext;
  #collector!: SpoutOutputCollector;
  #state!: KeyValueState<string, number>;

  constructor(original: Spout) {
    super();
    this.#original = original;
  }

  /** How many rows there are by this time. */
  protected abstract rowsBy(nowMs: number): number;

  protected abstract emitRow(index: number, collector: SpoutOutputCollector): void;

  override declareOutputFields(declarer: OutputFieldsDeclarer): void {
    this.#original.declareOutputFields?.(declarer);
  }

  override getComponentConfiguration(): Config | null | undefined {
    return this.#original.getComponentConfiguration?.();
  }

  override open(_conf: Config, context: TopologyContext, collector: SpoutOutputCollector): void {
    this.#context = context;
    this.#collector = collector;
  }

  override initState(state: KeyValueState<string, number>): void {
    this.#state = state;
  }

  nextTuple(): void {
    const context = this.#context;
    const tasks = context.getComponentTasks(context.getThisComponentId()).length;
    const first = this.#state.get('next', context.getThisTaskIndex());
    const end = Math.min(this.rowsBy(context.now()), first + tasks * internalsOf(context).room());
    let index = first;
    for (; index < end; index += tasks) this.emitRow(index, this.#collector);
    if (index > first) this.#state.put('next', index);
  }
}
