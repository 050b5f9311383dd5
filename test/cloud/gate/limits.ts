// Holds a request against AWS's limits, which the emulators enforce only in part.
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { itemsByTable, queueNameOf } from './accesses.js';

const { sqs, dynamodb, s3 } = AWS_LIMITS;
const BATCH_WRITE_ITEMS = 25;
const EXPRESSION_BYTES = 4096;
// eslint-disable-next-line no-control-regex
const NOT_FOR_SQS = /[^\x09\x0a\x0d\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

const bytes = (text = '') => Buffer.byteLength(text);
const count = (list, test) => list.filter(test).length;

/** Each of these lists what was measured, its size, and the most that it may be. */
const MEASURES = {
  sqs(_operation, { QueueUrl, Entries }) {
    const name = queueNameOf(QueueUrl);
    if (!Entries) return [['queue name', name.length, sqs.nameLength]];
    const messages = Entries.filter((entry) => 'MessageBody' in entry);
    const fifo = name.endsWith('.fifo');
    const sizeBytes = messages.reduce(
      (sum, each) => sum + bytes(each.MessageBody) + bytes(JSON.stringify(each.MessageAttributes)),
      0,
    );
    return [
      ['queue name', name.length, sqs.nameLength],
      ['batch entries', Entries.length, sqs.batchMessages],
      ['empty batch', Number(Entries.length === 0), 0],
      ['batch bytes', sizeBytes, sqs.messageBytes],
      ['bad bodies', count(messages, ({ MessageBody: body }) => !body || NOT_FOR_SQS.test(body)), 0],
      ['missing groups', count(messages, ({ MessageGroupId }) => fifo && !MessageGroupId), 0],
      ...Entries.flatMap((entry) => [
        ['delay', entry.DelaySeconds ?? 0, fifo ? 0 : sqs.delaySecs],
        ['visibility', entry.VisibilityTimeout ?? 0, sqs.visibilitySecs],
        ['group id', bytes(entry.MessageGroupId), sqs.idLength],
        ['deduplication id', bytes(entry.MessageDeduplicationId), fifo ? sqs.idLength : 0],
      ]),
    ];
  },
  dynamodb(operation, input) {
    const items = itemsByTable(input).flatMap(([, each]) => each);
    const expressions = Object.keys(input).filter((name) => name.endsWith('Expression'));
    return [
      ['items', items.length, operation === 'BatchGetItem' ? dynamodb.batchGetKeys : BATCH_WRITE_ITEMS],
      ...expressions.map((name) => ['expression', bytes(input[name]), EXPRESSION_BYTES]),
      ...items.flatMap((item) => [
        // Its JSON is longer than DynamoDB counts it.
        ['item', bytes(JSON.stringify([item, input.ExpressionAttributeValues])), dynamodb.itemBytes],
        ['partition key', bytes(item.pk?.S), dynamodb.partitionKeyBytes],
      ]),
    ];
  },
  s3: (_operation, { Key }) => [['object key', bytes(Key), s3.keyBytes]],
  cloudformation: () => [],
};

export function breachesOf({ service, operation, input }) {
  return MEASURES[service](operation, input)
    .filter(([, size, most]) => size > most)
    .map(([what, size, most]) => `${what}: ${size} > ${most}`);
}
