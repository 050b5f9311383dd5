// What a small team runs: usage records from Kinesis, on default settings.
import { DynamoDBBolt, KinesisSpout } from 'stormless/connectors';
import { Dice } from '../../../infra/local/dice.js';
import { VIRTUAL_START_MS } from '../../../infra/local/local-run.js';
import { BasicBolt, FailedError, resource, TopologyBuilder, WindowedBolt } from 'stormless';

const CUSTOMERS = 1000;
const FIELDS = ['id', 'customer', 'at', 'units'];
const CENTS_PER_UNIT = 3;

export interface Usage {
  readonly id: string;
  readonly customer: string;
  readonly at: number;
  readonly units: number;
}

/** As they arrive at this rate, each with an id of its own and a customer drawn at random. */
export function usageRecords(count: number, perSecond: number): Usage[] {
  const dice = new Dice(1, 0);
  return Array.from({ length: count }, (_, index) => ({
    id: `event-${index}`,
    customer: `customer-${dice.between(1, CUSTOMERS)}`,
    at: VIRTUAL_START_MS + Math.floor((1000 * index) / perSecond),
    units: dice.between(1, 100),
  }));
}

class Check extends BasicBolt {
  declareOutputFields(declarer) {
    declarer.declare(FIELDS);
  }

  execute(input, collector) {
    if (!(input.get('units') > 0)) throw new FailedError('Usage must be positive.');
    collector.emit(input.record);
  }
}

class Sum extends BasicBolt {
  initState(state) {
    this.sums = state;
  }

  execute(input) {
    const customer = input.get('customer');
    this.sums.put(customer, this.sums.get(customer, 0) + input.get('units'));
  }
}

class Dedupe extends Check {
  initState(state) {
    this.seen = state;
  }

  execute(input, collector) {
    if (this.seen.has(input.get('id'))) return;
    this.seen.put(input.get('id'), true, { ttlSecs: 3600 });
    collector.emit(input.record);
  }
}

class Price extends BasicBolt {
  declareOutputFields(declarer) {
    declarer.declare(['customer', 'at', 'cents']);
  }

  execute(input, collector) {
    const { customer, at, units } = input.record;
    collector.emit({ customer, at, cents: units * CENTS_PER_UNIT });
  }
}

class Hourly extends WindowedBolt {
  constructor() {
    super();
    this.withTumblingWindow({ hours: 1 })
      .withTimestampField('at')
      .withLag({ minutes: 1 })
      .keyBy(['customer'])
      .aggregate({ init: () => 0, add: (sum, tuple) => sum + tuple.get('cents') });
  }

  declareOutputFields(declarer) {
    declarer.declare(['customer', 'hour', 'cents']);
  }

  execute(window, collector) {
    collector.emit({ customer: window.key.customer, hour: window.getStartTimestamp(), cents: window.value });
  }
}

function checked(tasks: number, spoutOptions: object): TopologyBuilder {
  const builder = new TopologyBuilder();
  builder.setSpout(
    'usage',
    () => new KinesisSpout({ stream: resource('usage'), fields: FIELDS, ...spoutOptions }),
  );
  builder.setBolt('check', Check, tasks).shuffleGrouping('usage');
  return builder;
}

function sum(tasks: number, spoutOptions = {}) {
  const builder = checked(tasks, spoutOptions);
  builder.setBolt('sum', Sum, tasks).fieldsGrouping('check', ['customer']).exactlyOnce();
  return builder.createTopology();
}

function billing() {
  const builder = checked(2, {});
  builder.setBolt('dedupe', Dedupe, 2).fieldsGrouping('check', ['id']);
  builder.setBolt('price', Price, 2).shuffleGrouping('dedupe');
  builder.setBolt('hourly', Hourly, 2).fieldsGrouping('price', ['customer']);
  builder
    .setBolt('store', () => new DynamoDBBolt({ table: resource('bills'), key: ['customer', 'hour'] }))
    .shuffleGrouping('hourly');
  return builder.createTopology();
}

export const EVERYDAY = {
  sum: () => sum(1),
  sumByEventId: () => sum(1, { messageId: ({ id }) => id }),
  wideSum: () => sum(8),
  billing,
};

export type Everyday = keyof typeof EVERYDAY;
