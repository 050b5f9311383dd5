// Takes orders from a queue, asks a customer service about each buyer, and stores the result in a table.
import { BasicBolt, PermanentError, resource, TopologyBuilder, TopologyError } from 'stormless';
import type { BasicOutputCollector, Config, OutputFieldsDeclarer, TopologyContext, Tuple } from 'stormless';
import { DynamoDBBolt, SqsSpout } from 'stormless/connectors';
import { z } from 'zod';

const Order = z.object({ orderId: z.string().min(1), customerId: z.string(), totalCents: z.int() });
/** What `GET <customers.url>?id=<customerId>` answers. */
const Customer = z.object({ tier: z.string(), country: z.string() });

type Order = z.infer<typeof Order>;
type EnrichedOrder = Order & z.infer<typeof Customer>;

class LookUpCustomer extends BasicBolt<Order, EnrichedOrder> {
  serviceUrl!: URL;
  context!: TopologyContext;

  declareOutputFields(declarer: OutputFieldsDeclarer<EnrichedOrder>): void {
    declarer.declare(['orderId', 'customerId', 'totalCents', 'tier', 'country']);
  }

  prepare(conf: Config, context: TopologyContext): void {
    if (typeof conf['customers.url'] !== 'string')
      throw new TopologyError('Set the config key "customers.url".');
    this.serviceUrl = new URL(conf['customers.url']);
    this.context = context;
  }

  // A PermanentError dead-letters the order at once. After any other error, it is tried again.
  async execute(
    { record: order }: Tuple<Order>,
    collector: BasicOutputCollector<EnrichedOrder>,
  ): Promise<void> {
    const url = new URL(this.serviceUrl);
    url.searchParams.set('id', order.customerId);
    const response = await fetch(url, { signal: this.context.signal });
    if (response.status === 404) throw new PermanentError(`There is no customer "${order.customerId}".`);
    if (!response.ok) throw new Error(`The customer service answered ${response.status}.`);
    collector.emit({ ...order, ...Customer.parse(await response.json()) });
  }
}

const builder = new TopologyBuilder();
const orders = builder.setSpout(
  'orders',
  () => new SqsSpout({ queue: resource('new-orders'), schema: Order }),
);
const enriched = builder.setBolt('look-up', LookUpCustomer, 2).shuffleGrouping(orders).setConcurrency(10);
builder
  .setBolt(
    'store',
    () => new DynamoDBBolt<EnrichedOrder>({ table: resource('enriched-orders'), key: 'orderId' }),
  )
  .shuffleGrouping(enriched);
export default builder.createTopology();
