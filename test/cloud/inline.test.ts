// A streams topology, whose steps are inline by default, as built bundles under their policies.
import { DynamoDBClient, ScanCommand } from '@aws-sdk/client-dynamodb';
import { Table } from 'aws-cdk-lib/aws-dynamodb';
import { expect, onTestFinished, test } from 'vitest';
import { project } from '../infra/bundle/project.js';
import { deploy, newStack } from '../infra/cdk/synth.js';
import { startEmulators } from './emulators.js';
import { standIn } from './stand-in.js';

const SOURCE = `
  import { resource } from 'stormless';
  import { DynamoDBBolt, FileSpout } from 'stormless/connectors';
  import { StreamBuilder } from 'stormless/streams';
  const builder = new StreamBuilder();
  builder
    .newStream('lines', () => new FileSpout({ path: import.meta.dirname + '/lines.txt' }))
    .flatMap(({ line }) => line.split(' ').map((word) => ({ word })))
    .keyBy('word')
    .aggregate('count', (of) => ({ count: of.count() }))
    .to('store', () => new DynamoDBBolt({ table: resource('counts') }));
  export default builder.build();`;

test("a spout's function counts and stores for its guests, within its policy", async () => {
  const scope = newStack();
  const counts = new Table(scope, 'Counts', { partitionKey: { name: 'word', type: 'S' } });
  const entry = project({ 'topology.js': SOURCE, 'lines.txt': 'a b a\nb a\n' })('topology.js');
  const stack = deploy({ entry, resources: { counts } }, scope);
  const aws = await startEmulators();
  const cloud = await standIn(aws, stack);
  onTestFinished(() => (cloud.stop(), aws.stop()));
  await cloud.start();
  await cloud.until(() => cloud.total('lines', 'Acked') === 2);

  const TableName = stack
    .all('DynamoDB::Table')
    .find(({ id }) => id.startsWith('Counts'))
    .id.toLowerCase();
  const { Items } = await new DynamoDBClient({}).send(new ScanCommand({ TableName }));
  expect(Object.fromEntries(Items.map(({ word, count }) => [word.S, count.N]))).toEqual({ a: '3', b: '2' });
  expect(cloud.logged.filter(({ level }) => level === 'ERROR')).toEqual([]);
  const writers = cloud.gate.requests.filter(({ input }) => input.TableName === TableName && input.Item);
  expect(new Set(writers.map(({ caller }) => caller))).toEqual(
    new Set([stack.functionOf('lines').FunctionName]),
  );
  expect(cloud.total('count', 'Acked')).toBe(5);
}, 240_000);
