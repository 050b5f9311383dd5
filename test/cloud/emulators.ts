// SQS and S3 (fauxqs) and DynamoDB (dynalite), in this process and on loopback.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Server } from 'node:http';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import {
  CreateQueueCommand,
  DeleteMessageCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import dynalite from 'dynalite';
import { buildApp } from 'fauxqs';
import { vi } from 'vitest';

/** Also points every AWS client that is made afterwards at them. */
export async function startEmulators() {
  const fauxqs = buildApp({ logger: false });
  const endpoint = await fauxqs.listen({ host: '127.0.0.1', port: 0 });
  const tables = dynalite({ createTableMs: 0 }).listen(0, '127.0.0.1');
  await once(tables, 'listening');
  const tableEndpoint = `http://127.0.0.1:${tables.address().port}`;
  vi.stubEnv('AWS_ENDPOINT_URL', endpoint);
  vi.stubEnv('AWS_ENDPOINT_URL_DYNAMODB', tableEndpoint);
  const sqs = new SQSClient({ useQueueUrlAsEndpoint: false });
  const dynamodb = new DynamoDBClient();
  const s3 = new S3Client();
  // fauxqs knows a queue only by the URL that it gave out. That URL is never called.
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'any' }));
  const queueUrl = (name) => QueueUrl.replace(/any$/, name);

  return {
    endpoint,
    tableEndpoint,
    queueUrl,
    createQueue: (QueueName, Attributes) => sqs.send(new CreateQueueCommand({ QueueName, Attributes })),
    createBucket: (Bucket) => s3.send(new CreateBucketCommand({ Bucket })),
    putObject: (Bucket, Key, Body) => s3.send(new PutObjectCommand({ Bucket, Key, Body })),
    createTable: (TableName, { KeySchema, AttributeDefinitions }) =>
      dynamodb.send(
        new CreateTableCommand({
          TableName,
          KeySchema,
          AttributeDefinitions,
          BillingMode: 'PAY_PER_REQUEST',
        }),
      ),
    send: (name, MessageBody, MessageGroupId) =>
      sqs.send(
        new SendMessageCommand({
          QueueUrl: queueUrl(name),
          MessageBody,
          MessageGroupId,
          MessageDeduplicationId: MessageGroupId && randomUUID(),
        }),
      ),
    async receive(name) {
      const request = {
        QueueUrl: queueUrl(name),
        MaxNumberOfMessages: 10,
        MessageSystemAttributeNames: ['All'],
      };
      return (await sqs.send(new ReceiveMessageCommand(request))).Messages ?? [];
    },
    remove: (name, ReceiptHandle) =>
      sqs.send(new DeleteMessageCommand({ QueueUrl: queueUrl(name), ReceiptHandle })),
    async stop() {
      vi.unstubAllEnvs();
      tables.closeAllConnections();
      // Its own `close` also shuts its store in memory, under which a request still at work would throw.
      const closed = new Promise((resolve) => Server.prototype.close.call(tables, resolve));
      await Promise.all([fauxqs.close(), closed]);
    },
  };
}
