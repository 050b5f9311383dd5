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

/** A burst of 500 tuples, and then silence. */
export const SLOWING = `import { BasicBolt, Spout, TopologyBuilder } from 'stormless';
class Burst extends Spout {
  declareOutputFields(declarer) { declarer.declare(['n']); }
  open(conf, context, collector) { this.collector = collector; }
  initState(state) { this.state = state; }
  nextTuple() {
    const n = this.state.get('n', 0);
    if (n < 500) this.collector.emit({ n }, n);
    if (n < 500) this.state.put('n', n + 1);
  }
}
class Take extends BasicBolt {
  execute(input) { if (input.get('n') === 499) setTimeout(() => console.log('quiet for 8 s'), 8000); }
}
const builder = new TopologyBuilder();
builder.setSpout('burst', Burst);
builder.setBolt('take', Take).shuffleGrouping('burst');
export default builder.createTopology();
`;

/** Usage is checked, summed by customer and hour, and counted by customer. */
export const METERING = `import { FailedError, PermanentError, resource } from 'stormless';
import { KinesisSpout } from 'stormless/connectors';
import { StreamBuilder } from 'stormless/streams';
function check(row) {
  if (row.units === 'busy') throw new FailedError('The API says 429.');
  if (row.units < 0) throw new PermanentError('Event ' + row.id + ' is refused', { cause: new RangeError('below zero') });
  if (row.units > 1000) throw new PermanentError('Refused');
  if (row.units === 999) throw new PermanentError('Refused');
  return row;
}
const builder = new StreamBuilder();
const usage = builder
  .newStream('usage', () => new KinesisSpout({ stream: resource('usage'), messageId: ({ id }) => id, fields: ['id', 'customer', 'at', 'units', 'note'] }))
  .withTime('at')
  .repartition('check')
  .map(check);
usage.keyBy('customer').window({ tumbling: { hours: 1 } }).aggregate('hourly', (of) => ({ units: of.sum('units') }), { tasks: 2 });
usage.keyBy('customer').aggregate('total', (of) => ({ events: of.count() }), { tasks: 4 });
export default builder.build();
`;

/** One in ten goes straight to "few", and the rest to "many". Every task of "all" gets a copy, and one of them fails it. */
export const DIRECT = `import { BasicBolt, PermanentError, Spout, TopologyBuilder } from 'stormless';
class Numbers extends Spout {
  declareOutputFields(declarer) { declarer.declare(true, ['n']); declarer.declareStream('news', ['text']); }
  open(conf, context, collector) { Object.assign(this, { context, collector }); }
  initState(state) { this.state = state; }
  nextTuple() {
    if (this.state.get('done')) return;
    for (let n = 0; n < 100; n++) this.collector.emitDirect(this.context.getComponentTasks(n % 10 ? 'many' : 'few')[0], { n }, n);
    this.collector.emit('news', { text: 'hello' }, 'news');
    this.state.put('done', true);
  }
}
class Take extends BasicBolt {
  prepare(conf, context) { this.index = context.getThisTaskIndex(); }
  execute() { if (this.index === 2) throw new PermanentError('not here'); }
}
const builder = new TopologyBuilder();
builder.setSpout('numbers', Numbers);
builder.setBolt('few', Take).directGrouping('numbers');
builder.setBolt('many', Take).directGrouping('numbers');
builder.setBolt('all', Take, 3).allGrouping('numbers', 'news');
export default builder.createTopology();
`;

/** A timer by the clock for each device, a minute after its beat. "check" keeps failing the device "bad". */
export const SILENCE = `import { BasicBolt, FailedError, resource, TopologyBuilder } from 'stormless';
import { KinesisSpout } from 'stormless/connectors';
class Check extends BasicBolt {
  declareOutputFields(declarer) { declarer.declare(['device']); }
  execute(input, collector) {
    if (input.get('device') === 'bad') throw new FailedError('Try again.');
    collector.emit(input.record);
  }
}
class Watch extends BasicBolt {
  prepare(conf, context) { this.context = context; }
  initState(state) { this.state = state; }
  execute(input) {
    this.state.put(input.get('device'), { beats: 1 });
    this.context.timers.set(input.get('device'), this.context.now() + 60_000);
  }
  onTimer(device) { if (device === 'cursed') throw new Error('No alert.'); }
}
const builder = new TopologyBuilder();
builder.setSpout('beats', () => new KinesisSpout({ stream: resource('beats'), fields: ['device'] }));
builder.setBolt('check', Check).shuffleGrouping('beats');
builder.setBolt('watch', Watch).fieldsGrouping('check', ['device']);
export default builder.createTopology();
`;

/** "pass" emits with no anchor, and "bad" throws. */
export const UNANCHORED = `import { BasicBolt, RichBolt, Spout, TopologyBuilder } from 'stormless';
class One extends Spout {
  declareOutputFields(declarer) { declarer.declare(['n']); }
  open(conf, context, collector) { this.collector = collector; }
  initState(state) { this.state = state; }
  nextTuple() { if (!this.state.has('done')) this.collector.emit({ n: 1 }, 1); this.state.put('done', true); }
}
class Pass extends RichBolt {
  declareOutputFields(declarer) { declarer.declare(['n']); }
  prepare(conf, context, collector) { this.collector = collector; }
  execute(input) { this.collector.emit(input.record); this.collector.ack(input); }
}
class Bad extends BasicBolt { execute() { throw new Error('no'); } }
const builder = new TopologyBuilder();
builder.setSpout('one', One);
builder.setBolt('pass', Pass).shuffleGrouping('one');
builder.setBolt('bad', Bad).shuffleGrouping('pass');
export default builder.createTopology();
`;
