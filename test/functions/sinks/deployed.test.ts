// The sinks in the bundles that `cdk deploy` would upload, bound by the construct and run on the emulators.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient, ScanCommand } from '@aws-sdk/client-dynamodb';
import { ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { AttributeType, Table } from 'aws-cdk-lib/aws-dynamodb';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, onTestFinished, test } from 'vitest';
import { startEmulators } from '../../cloud/emulators.js';
import { standIn } from '../../cloud/stand-in.js';
import { project, topologySource } from '../../infra/bundle/project.js';
import { deploy, newStack } from '../../infra/cdk/synth.js';

const head = `
  import { resource } from 'stormless';
  import { DynamoDBBolt, FileSpout, S3Bolt, SqsBolt } from 'stormless/connectors';`;
const body = `
  builder.setSpout('lines', () => new FileSpout({ path: import.meta.dirname + '/in.txt' }));
  builder.setBolt('table', () => new DynamoDBBolt({ table: resource('table'), key: 'line' })).shuffleGrouping('lines');
  builder.setBolt('queue', () => new SqsBolt({ queue: resource('queue') })).shuffleGrouping('lines');
  builder.setBolt('bucket', () => new S3Bolt({ bucket: resource('bucket') })).shuffleGrouping('lines');`;

/** The code that runs at a cold start: the first module and what it imports statically. */
function eagerCode(folder, file = 'index.mjs') {
  const code = readFileSync(join(folder, file), 'utf8');
  const imports = [...code.matchAll(/(?:from|import)\s*"\.\/([^"]+)"/g)];
  return code + imports.map(([, each]) => eagerCode(folder, each)).join('');
}

test('each sink reaches what the construct bound and granted, and loads its client only when it starts', async () => {
  const aws = await startEmulators();
  onTestFinished(() => aws.stop());
  await aws.createQueue('out');
  const app = newStack();
  const resources = {
    table: new Table(app, 'Out', { partitionKey: { name: 'line', type: AttributeType.STRING } }),
    bucket: new Bucket(app, 'Archive'),
    queue: Queue.fromQueueAttributes(app, 'Queue', {
      queueArn: 'arn:aws:sqs:us-east-1:000000000000:out',
      queueUrl: aws.queueUrl('out'),
    }),
  };
  const path = project({ 'topology.ts': topologySource({ head, body }), 'in.txt': 'a\nb\n' });
  const stack = deploy({ entry: path('topology.ts'), resources }, app);

  const cloud = await standIn(aws, stack);
  onTestFinished(() => cloud.stop());
  await cloud.start();
  await cloud.until(() => cloud.total('lines', 'Acked') >= 2);

  const located = (id) => JSON.parse(stack.functionOf(id).Environment.Variables.STORMLESS_RESOURCES)[id];
  const { Items } = await new DynamoDBClient().send(new ScanCommand({ TableName: located('table') }));
  const { Contents } = await new S3Client().send(new ListObjectsV2Command({ Bucket: located('bucket') }));
  expect(Items.map(({ line }) => line.S).sort()).toEqual(['a', 'b']);
  expect(Contents).toMatchObject([{ Size: '{"line":"a"}\n{"line":"b"}\n'.length }]);
  expect((await aws.receive('out')).map(({ Body }) => Body).sort()).toEqual(['{"line":"a"}', '{"line":"b"}']);

  const code = eagerCode(stack.codeOf(stack.functionOf('table')));
  expect(code.includes('DynamoDBBolt')).toBe(true);
  expect(code.match(/DynamoDB_20120810|AmazonSQS|AmazonS3/)?.[0]).toBeUndefined();
});
