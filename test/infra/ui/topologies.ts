// Modules for the live view to show.

export const HTML_TUPLE = '<img src=x onerror="document.title=1"><b>bold</b>';
export const HTML_ERROR = '</code><script>document.title=2</script><i>slanted</i>';

/** Three lines, the second of which a bolt refuses for good. Names, values and errors all hold HTML. */
export const HOSTILE = `import { BasicBolt, PermanentError, Spout, TopologyBuilder } from 'stormless';
class Lines extends Spout {
  rest = ['a a a b', ${JSON.stringify(HTML_TUPLE)}, 'a c'];
  declareOutputFields(declarer) { declarer.declare(['line']); }
  open(conf, context, collector) { this.collector = collector; }
  initState(state) { this.state = state; }
  nextTuple() {
    const at = this.state.get('at', 0);
    if (at === this.rest.length) return;
    this.collector.emit({ line: this.rest[at] }, at);
    this.state.put('at', at + 1);
  }
}
class Split extends BasicBolt {
  declareOutputFields(declarer) { declarer.declare(['word']); }
  execute(input, collector) {
    if (input.get('line').includes('<')) throw new PermanentError(${JSON.stringify(HTML_ERROR)});
    for (const word of input.get('line').split(' ')) collector.emit({ word });
  }
}
class Count extends BasicBolt {
  declareOutputFields(declarer) { declarer.declare(['word', 'count']); }
  initState(state) { this.state = state; }
  execute(input, collector) {
    const word = input.get('word');
    this.state.put(word, this.state.get(word, 0) + 1);
    collector.emit({ word, count: this.state.get(word) });
  }
}
const builder = new TopologyBuilder();
builder.setSpout('lines', Lines);
builder.setBolt('split', Split).shuffleGrouping('lines');
builder.setBolt('<u>count</u>', Count, 2).fieldsGrouping('split', ['word']);
export default builder.createTopology();
`;
export const HOSTILE_THROW_LINE = 17;

/** Thirty components that never run dry, with joins, a cycle and a bolt that feeds itself. */
export const LARGE = `import { BasicBolt, Spout, TopologyBuilder } from 'stormless';
class Numbers extends Spout {
  declareOutputFields(declarer) { declarer.declare(['key']); }
  open(conf, context, collector) { Object.assign(this, { context, collector }); }
  async nextTuple() {
    await this.context.sleep(100);
    this.collector.emit({ key: this.context.now() % 7 }, this.context.now());
  }
}
class Pass extends BasicBolt {
  declareOutputFields(declarer) { declarer.declare(['key']); declarer.declareStream('again', ['key']); }
  execute(input, collector) { collector.emit(input.record); }
}
const stages = ['parse', 'validate', 'enrich-with-customer-profile', 'score', 'aggregate', 'store'];
const builder = new TopologyBuilder();
for (const source of ['orders', 'clicks', 'refunds', 'signups']) {
  builder.setSpout(source, Numbers);
  stages.forEach((stage, at) => {
    const bolt = builder.setBolt(stage + '-' + source, Pass, 1 + (at % 2));
    const before = at === 0 ? source : stages[at - 1] + '-' + source;
    if (at % 2) bolt.fieldsGrouping(before, ['key']);
    else bolt.shuffleGrouping(before);
    if (stage === 'score' && source === 'refunds') bolt.fieldsGrouping('validate-orders', ['key']);
    if (stage === 'parse' && source === 'orders') bolt.shuffleGrouping('validate-orders', 'again');
  });
}
builder.setBolt('audit', Pass).shuffleGrouping('store-orders').shuffleGrouping('store-clicks').shuffleGrouping('audit', 'again');
builder.setBolt('alert', Pass).globalGrouping('audit').allGrouping('score-signups');
export default builder.createTopology();
`;
