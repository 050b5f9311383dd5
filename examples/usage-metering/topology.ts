// Sums a Kinesis stream of usage by customer and hour, and stores one bill for each.
// An event is counted once, however often its producer or the topology repeats it.
import { resource, TopologyBuilder, WindowedBolt } from 'stormless';
import type { BasicOutputCollector, OutputFieldsDeclarer, TupleWindow } from 'stormless';
import { DynamoDBBolt, KinesisSpout, SqsBolt } from 'stormless/connectors';
import { z } from 'zod';

const Usage = z.object({
  eventId: z.string().min(1),
  customer: z.string().min(1),
  at: z.iso.datetime({ offset: true }),
  units: z.int().nonnegative(),
});

type Usage = z.infer<typeof Usage>;
type Total = { events: number; units: number };
type Bill = Total & { customer: string; hour: Date };

class Meter extends WindowedBolt<Usage, Bill, Total> {
  declareOutputFields(declarer: OutputFieldsDeclarer<Bill>): void {
    declarer.declare(['customer', 'hour', 'events', 'units']);
  }

  execute(window: TupleWindow<Usage, Total>, collector: BasicOutputCollector<Bill>): void {
    const hour = new Date(window.getStartTimestamp());
    collector.emit({ customer: window.key.customer, hour, ...window.value });
  }
}

const hourlyMeter = (): Meter =>
  new Meter()
    .withTumblingWindow({ hours: 1 })
    .withClosedStart()
    .withTimestampField('at')
    .withLag({ minutes: 5 })
    .withLateTupleStream('late')
    .keyBy(['customer'])
    .aggregate({
      init: () => ({ events: 0, units: 0 }),
      add: ({ events, units }, usage) => ({ events: events + 1, units: units + usage.get('units') }),
    });

const builder = new TopologyBuilder();
// A producer's retry is a new record to Kinesis. Only its eventId shows it to be a repeat.
const usage = builder.setSpout(
  'usage',
  () => new KinesisSpout({ stream: resource('usage'), schema: Usage, messageId: ({ eventId }) => eventId }),
);
const bills = builder
  .setBolt('meter', hourlyMeter, 2)
  .fieldsGrouping(usage, ['customer'])
  .exactlyOnce({ horizonSecs: 3 * 3600 });
builder
  .setBolt('store', () => new DynamoDBBolt<Bill>({ table: resource('bills'), key: ['customer', 'hour'] }))
  .shuffleGrouping(bills);
// Usage that comes after its hour was billed is kept for an adjustment.
builder
  .setBolt('adjust', () => new SqsBolt({ queue: resource('late-usage') }))
  .shuffleGrouping('meter', 'late');
export default builder.createTopology();
