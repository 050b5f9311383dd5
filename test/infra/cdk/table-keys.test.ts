import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Table, TableV2 } from 'aws-cdk-lib/aws-dynamodb';
import { resource } from 'stormless';
import { DynamoDBBolt } from 'stormless/connectors';
import { StreamBuilder } from 'stormless/streams';
import { expect, test } from 'vitest';
import { spoutOf } from '../../streams/harness.js';
import { newStack, synthesize } from './synth.js';
import { addWithoutCode } from './without-code.js';

const partitionKey = { name: 'shop', type: 'S' };
const sortedBy = (Kind, name, type) => (stack) =>
  new Kind(stack, 'Totals', { partitionKey, sortKey: { name, type } });

async function stackWith(makeTable, view = (table) => table) {
  const builder = new StreamBuilder();
  const daily = builder
    .newStream('sales', spoutOf(['shop']))
    .keyBy('shop')
    .window({ tumbling: { days: 1 } })
    .aggregate('daily', (of) => ({ count: of.count() }));
  view(daily).to('store', () => new DynamoDBBolt({ table: resource('totals') }));
  const stack = newStack();
  const totals = makeTable(stack);
  await addWithoutCode(stack, 'Sales', { entry: builder.build(), resources: { totals } });
  return { stack, totals };
}

async function warningsOf(...given) {
  const { stack } = await stackWith(...given);
  const found = Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp('table-key'));
  return found.map(({ entry }) => entry.data);
}

test.each([
  [
    'another sort key',
    sortedBy(Table, 'day', 'S'),
    "its key is shop, start (a number), and the table's is shop, day.",
  ],
  ['no sort key', (stack) => new TableV2(stack, 'Totals', { partitionKey }), "the table's is shop."],
  ['text for a number', sortedBy(TableV2, 'start', 'S'), 'AttributeType.NUMBER'],
])('synth warns of a table with %s, in which the sink would store nothing', async (_fault, table, text) => {
  expect(await warningsOf(table)).toEqual([expect.stringContaining(text)]);
});

test.each([
  ["has the sink's key", sortedBy(Table, 'start', 'N'), undefined],
  ['is imported', (stack) => Table.fromTableName(stack, 'Totals', 'totals'), undefined],
  [
    'takes text that a map has made',
    sortedBy(TableV2, 'start', 'S'),
    (table) => table.map((row) => ({ ...row, start: String(row.start) })),
  ],
])('synth does not warn of a table that %s', async (_kind, table, view) => {
  expect(await warningsOf(table, view)).toEqual([]);
});

test('an index that is added after the topology keeps its attribute', async () => {
  const { stack, totals } = await stackWith(sortedBy(TableV2, 'start', 'N'));
  totals.addGlobalSecondaryIndex({ indexName: 'byCount', partitionKey: { name: 'count', type: 'N' } });
  const [{ AttributeDefinitions }] = synthesize(stack).all('DynamoDB::GlobalTable');
  expect(AttributeDefinitions).toContainEqual({ AttributeName: 'count', AttributeType: 'N' });
});
