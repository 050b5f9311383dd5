import { internalsOf } from '../../functions/internals.js';
import type { OutputFieldsDeclarer, SpoutOutputCollector } from '../../shared/api/collectors.js';
import { Spout } from '../../shared/api/components.js';
import type { Config, TopologyContext } from '../../shared/api/context.js';
import { TopologyError } from '../../shared/api/errors.js';
import type { KeyValueState } from '../../shared/api/state.js';
import { isTopology, StormTopology } from '../../shared/api/topology.js';
import { DEFAULT_STREAM } from '../../shared/api/tuple.js';
import { show } from '../../shared/plan/findings.js';
import { TRAITS, type Traits } from '../../shared/plan/traits.js';
import { checkIsRecord, checkOptionNames } from './check-options.js';

/** Records, or arrays with one value for each field. */
type Rows = readonly object[];

/**
 * Rows to emit in place of spouts, by spout id: for the default stream, or by stream id.
 * A row's message id is its index, counted on from one stream to the next.
 */
export type Sources = Readonly<Record<string, Rows | Readonly<Record<string, Rows>>>>;

interface Line {
  readonly stream: string;
  readonly row: object;
}

/** Deals fixed rows over its tasks. It has no `fail`, so the engine replays for it. */
class RowsSpout extends Spout {
  readonly #original: Spout;
  readonly #lines: readonly Line[];
  #context!: TopologyContext;
  #collector!: SpoutOutputCollector;
  #state!: KeyValueState<string, number>;

  constructor(original: Spout, lines: readonly Line[]) {
    super();
    this.#original = original;
    this.#lines = lines;
  }

  [TRAITS](): Traits {
    return { globalIds: true };
  }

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
    const end = Math.min(this.#lines.length, first + tasks * internalsOf(context).room());
    let index = first;
    for (; index < end; index += tasks) {
      const { stream, row } = this.#lines[index]!;
      this.#collector.emit(stream, row, index);
    }
    if (index > first) this.#state.put('next', index);
  }
}

function linesOf(spoutId: string, source: Sources[string]): Line[] {
  const isByStream = Object.prototype.toString.call(source) === '[object Object]';
  const streams: [string, unknown][] = isByStream ? Object.entries(source) : [[DEFAULT_STREAM, source]];
  return streams.flatMap(([stream, rows]) => {
    if (!Array.isArray(rows)) {
      throw new TopologyError(
        `The source for "${spoutId}" must be a list of rows, or such lists by stream id, but has ${show(rows)}.`,
      );
    }
    return Array.from(rows, (row: unknown, index) => {
      if (typeof row === 'object' && row !== null) return { stream, row };
      throw new TopologyError(
        `Row ${index} of the source for "${spoutId}" is ${show(row)}. ` +
          'Give a record, or an array with one value for each field.',
      );
    });
  });
}

/** The same topology with some spouts replaced by rows, and how many rows those are. */
export function withSources(
  topology: StormTopology,
  sources: Sources,
): { topology: StormTopology; rows: number } {
  // Planning has the message for what is not a topology.
  if (!isTopology(topology)) return { topology, rows: 0 };
  const spoutIds = topology.components.filter(({ kind }) => kind === 'spout').map(({ id }) => id);
  checkIsRecord('sources', sources);
  checkOptionNames('spout', sources, spoutIds);
  let rows = 0;
  const components = topology.components.map((spec) => {
    if (!Object.hasOwn(sources, spec.id)) return spec;
    const original = topology.instantiate(spec.id) as Spout;
    const lines = linesOf(spec.id, sources[spec.id]!);
    rows += lines.length;
    return { ...spec, make: () => new RowsSpout(original, lines) };
  });
  return { topology: new StormTopology(components, topology.conf), rows };
}
