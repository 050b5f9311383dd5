import { readFile } from 'node:fs/promises';
import { Spout } from '../../../shared/api/components.js';
import type { Config, TopologyContext } from '../../../shared/api/context.js';
import type { KeyValueState, OutputFieldsDeclarer, SpoutOutputCollector } from '../../../shared/api/index.js';
import { TRAITS, type Traits } from '../../../shared/plan/traits.js';
import { internalsOf } from '../../internals.js';

/** Emits the lines of a local file. */
export class FileSpout extends Spout<{ line: string }> {
  #lines: string[] = [];
  #context!: TopologyContext;
  #collector!: SpoutOutputCollector<{ line: string }>;
  #state!: KeyValueState<string, number>;

  constructor(readonly options: { format?: 'lines'; path?: string } = {}) {
    super();
  }

  [TRAITS](conf: Config): Traits {
    const path = this.options.path ?? conf.input;
    if (typeof path !== 'string') return { problems: ['FileSpout has no path. Set the config key "input".'] };
    return { globalIds: true, needs: [{ type: 'files', path }] };
  }

  declareOutputFields(declarer: OutputFieldsDeclarer<{ line: string }>): void {
    declarer.declare(['line']);
  }

  async open(conf: Config, context: TopologyContext, collector: SpoutOutputCollector<{ line: string }>): Promise<void> {
    this.#context = context;
    this.#collector = collector;
    if (context.getThisTaskIndex() > 0) return;
    const path = this.options.path ?? String(conf.input);
    const text = await readFile(internalsOf(context).resources.locate(path) ?? path, 'utf8');
    this.#lines = text.replace(/\n$/, '').split('\n');
  }

  initState(state: KeyValueState<string, number>): void {
    this.#state = state;
  }

  nextTuple(): void {
    const start = this.#state.get('line', 0);
    const lines = this.#lines.slice(start, start + Math.min(256, internalsOf(this.#context).room()));
    lines.forEach((line, index) => this.#collector.emit({ line }, `line:${start + index + 1}`));
    if (lines.length > 0) this.#state.put('line', start + lines.length);
  }
}
