import { BasicBolt, TopologyBuilder } from 'stormless';
import type { BasicOutputCollector, KeyValueState, OutputFieldsDeclarer, Tuple } from 'stormless';
import { FileSpout } from 'stormless/connectors';

type Line = { line: string };
type Word = { word: string };
type Total = { word: string; count: number };

class Split extends BasicBolt<Line, Word> {
  declareOutputFields(declarer: OutputFieldsDeclarer<Word>): void {
    declarer.declare(['word']);
  }

  execute(input: Tuple<Line>, collector: BasicOutputCollector<Word>): void {
    for (const word of input.get('line').match(/\p{L}+/gu) ?? []) collector.emit({ word });
  }
}

class Count extends BasicBolt<Word, Total> {
  counts!: KeyValueState<string, number>;

  initState(state: KeyValueState<string, number>): void {
    this.counts = state;
  }

  declareOutputFields(declarer: OutputFieldsDeclarer<Total>): void {
    declarer.declare(['word', 'count']);
  }

  execute(input: Tuple<Word>, collector: BasicOutputCollector<Total>): void {
    const word = input.get('word');
    const count = this.counts.get(word, 0) + 1;
    this.counts.put(word, count);
    collector.emit({ word, count });
  }
}

const builder = new TopologyBuilder();
const lines = builder.setSpout('lines', () => new FileSpout({ format: 'lines' }));
const words = builder.setBolt('split', Split, 2).shuffleGrouping(lines);
builder.setBolt('count', Count, 4).fieldsGrouping(words, ['word']).exactlyOnce();
export default builder.createTopology();
