// The engine's tables and bucket, through the operator's clients.
import {
  fromItem,
  keyOf,
  PARTITION_KEY,
  SORT_KEY,
  toExpression,
  toKey,
} from '../../functions/aws/dynamodb-items.js';
import type { Blobs, Item, Key, Table } from '../../functions/runtime/ports.js';
import type { Aws } from './aws.js';
import { AwsError } from './errors.js';

function refuse(): never {
  throw new Error('An operator never adds to or deletes from what the engine stores.');
}

export function operatorTable(aws: Aws, TableName: string): Table {
  const read = async (key: Key): Promise<Item | undefined> => {
    const { Item } = await (
      await aws.dynamoDB()
    ).getItem({ TableName, Key: toKey(key), ConsistentRead: true });
    return Item && fromItem(Item);
  };
  return {
    get: (keys) => Promise.all(keys.map(read)),
    async update(key, update) {
      const request = {
        ...toExpression(update),
        TableName,
        Key: toKey(key),
        ReturnValues: 'ALL_NEW',
      } as const;
      return fromItem((await (await aws.dynamoDB()).updateItem(request)).Attributes ?? {});
    },
    async query({ partition, after = -1, newestFirst, limit }) {
      const dynamoDB = await aws.dynamoDB();
      const { Items = [], LastEvaluatedKey } = await dynamoDB.query({
        TableName,
        KeyConditionExpression: `${PARTITION_KEY} = :partition AND ${SORT_KEY} > :after`,
        ExpressionAttributeValues: { ':partition': { S: partition }, ':after': { N: String(after) } },
        ScanIndexForward: !newestFirst,
        Limit: limit,
        ConsistentRead: true,
      });
      const rows = Items.map((stored) => ({ sort: keyOf(stored).sort, item: fromItem(stored) }));
      return { rows, more: LastEvaluatedKey !== undefined };
    },
    create: refuse,
    delete: refuse,
  };
}

export function operatorBlobs(aws: Aws, Bucket: string): Blobs {
  return {
    async get(Key) {
      try {
        return await (await (await aws.s3()).getObject({ Bucket, Key })).Body?.transformToByteArray();
      } catch (error) {
        if (error instanceof AwsError && error.code === 'NoSuchKey') return undefined;
        throw error;
      }
    },
    put: refuse,
    delete: refuse,
  };
}
