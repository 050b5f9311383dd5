import { JoinBolt, Spout, TopologyBuilder, WindowedBolt } from 'stormless';
import type { BasicOutputCollector, Row, StormTopology, TupleWindow } from 'stormless';
import { LocalCluster } from 'stormless/local';
import { onTestFinished, vi } from 'vitest';

export const START_MS = Date.UTC(2030, 0, 1);
export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** A source that a test appends to while the topology runs. Its rows are dealt by `task`, if they have one. */
export class Source {
  readonly rows: Row[] = [];
  /** Tasks whose `nextTuple` hangs. */
  readonly down = new Set<number>();

  constructor(
    readonly fields: string[],
    readonly streams = ['default'],
  ) {}

  spout = () => new SourceSpout(this);
}

class SourceSpout extends Spout {
  collector;
  context;
  state;

  constructor(readonly source: Source) {
    super();
  }

  declareOutputFields(declarer) {
    for (const stream of this.source.streams) declarer.declareStream(stream, this.source.fields);
  }

  open(_conf, context, collector) {
    Object.assign(this, { context, collector });
  }

  initState(state) {
    this.state = state;
  }

  async nextTuple() {
    const { rows, down } = this.source;
    const task = this.context.getThisTaskIndex();
    if (down.has(task)) return this.context.sleep(10 * MINUTE);
    const isMine = (row, at) => at >= this.state.get('next', 0) && (row.task ?? 0) === task;
    const at = rows.findIndex(isMine);
    if (at < 0 || Number(rows[at].after ?? 0) > this.context.now()) return;
    this.collector.emit(rows[at].stream ?? 'default', rows[at], at);
    this.state.put('next', at + 1);
  }
}

/** Emits each window with the first values of its tuples. */
export class Lister extends WindowedBolt {
  constructor(readonly before: (window: TupleWindow, bolt: Lister) => void | Promise<void> = () => {}) {
    super();
  }

  context;

  prepare(_conf, context) {
    this.context = context;
  }

  declareOutputFields(declarer) {
    declarer.declare(['key', 'start', 'end', 'get', 'getNew', 'getExpired']);
  }

  async execute(window: TupleWindow, collector: BasicOutputCollector) {
    const firsts = (tuples) => tuples.map((tuple) => tuple.getValue(0));
    collector.emit({
      key: window.key,
      start: window.getStartTimestamp(),
      end: window.getEndTimestamp(),
      get: firsts(window.get()),
      getNew: firsts(window.getNew()),
      getExpired: firsts(window.getExpired()),
    });
    await this.before(window, this);
  }
}

/** Emits the sum of the field `n`, under the field's own name and with the window's end as its time. */
export class Sum extends WindowedBolt<Row, Row, number> {
  constructor(readonly mishap = () => {}) {
    super();
    this.aggregate({
      init: () => 0,
      add: (sum, tuple) => (mishap(), sum + Number(tuple.get('n'))),
      merge: (earlier, later) => earlier + later,
    });
  }

  declareOutputFields(declarer) {
    declarer.declare(['at', 'k', 'n']);
  }

  execute(window: TupleWindow<Row, number>, collector: BasicOutputCollector) {
    collector.emit({ at: window.getEndTimestamp(), k: window.key.k, n: window.value });
    this.mishap();
  }
}

/** The spout "source" feeds the bolt "window". */
export function windowing(source: Source, bolt: () => WindowedBolt | JoinBolt, spoutTasks = 1) {
  const builder = new TopologyBuilder();
  builder.setSpout('source', source.spout, spoutTasks);
  const window = builder.setBolt('window', bolt);
  for (const stream of source.streams) window.globalGrouping('source', stream);
  return builder;
}

export async function start(topology: StormTopology | TopologyBuilder, conf = {}) {
  const cluster = new LocalCluster({ virtualTime: true });
  onTestFinished(() => cluster.shutdown());
  const built = topology instanceof TopologyBuilder ? topology.createTopology() : topology;
  return cluster.submitTopology('test', conf, built);
}

export const records = (run, component = 'window') => run.tuples(component).map(({ record }) => record);
export const contents = (run) => records(run).map(({ get }) => get);

/** Keeps what local mode prints, for the rest of the test. */
export function captureOutput(): string[] {
  const lines: string[] = [];
  for (const stream of [process.stdout, process.stderr]) {
    const spy = vi.spyOn(stream, 'write').mockImplementation((line) => lines.push(String(line)) > 0);
    onTestFinished(() => spy.mockRestore());
  }
  return lines;
}

export function randomFrom(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}
