// What a run has left in the tables and the bucket is billed after it has ended: for being kept, and a log's entries
// for being deleted. A trial is too short to see either.
import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';
import { componentKey } from '../../shared/plan/names.js';
import type { Cloud } from '../local/cloud.js';
import type { Prices } from '../local/prices.js';
import { itemBytes } from '../local/services/items.js';
import { billedUnits } from '../local/services/meter.js';
import { MONTH_MS } from './month.js';

const HOUR_MS = 3_600_000;
/** A log's entry or snapshot waits for the next snapshot, and is deleted an hour after that. */
const LOG_LIFE_MS = 3 * HOUR_MS;
/** DynamoDB may take days to delete an item that has expired. */
const ACKER_LIFE_MS = 48 * HOUR_MS;
const TRANSIT_LIFE_MS = AWS_LIMITS.sqs.retentionSecs * 1000;
/** DynamoDB adds this to each item that it stores. */
const ITEM_OVERHEAD_BYTES = 100;

export interface LaterCharges {
  readonly dynamodb: number;
  readonly storage: number;
}

function gbMonths(bytes: number, lifeMs: number): number {
  return (bytes / 2 ** 30) * (lifeMs / MONTH_MS);
}

/** What one component's logs will yet cost. Deleting an entry costs as much as writing it did, and the sweep reads it first. */
export function laterChargesOf({ state, blobs }: Cloud, componentId: string, prices: Prices): LaterCharges {
  const { writeUnitBytes, readUnitBytes } = AWS_LIMITS.dynamodb;
  const stem = `${componentKey(componentId)}/`;
  let [dynamodb, tableBytes, bucketBytes] = [0, 0, 0];
  for (const [key, item] of state.entries()) {
    if (!key.partition.startsWith(stem) || item.writer === undefined) continue;
    const bytes = itemBytes(key, item);
    dynamodb += billedUnits(bytes, writeUnitBytes) * prices.dynamodbWriteUnit;
    dynamodb += (bytes / readUnitBytes) * prices.dynamodbReadUnit;
    tableBytes += bytes + ITEM_OVERHEAD_BYTES;
  }
  for (const [key, { length }] of blobs.entries()) if (key.startsWith(`state/${stem}`)) bucketBytes += length;
  const storage =
    gbMonths(tableBytes, LOG_LIFE_MS) * (prices.dynamodbGbMonth + prices.dynamodbBackupGbMonth) +
    gbMonths(bucketBytes, LOG_LIFE_MS) * prices.s3GbMonth;
  return { dynamodb, storage };
}

/** What it costs to keep the acker's items and the long envelopes, which expire by themselves. */
export function sharedLaterCharges({ acker, blobs }: Cloud, prices: Prices): LaterCharges {
  let tableBytes = 0;
  for (const [key, item] of acker.entries()) tableBytes += itemBytes(key, item) + ITEM_OVERHEAD_BYTES;
  const storage =
    gbMonths(tableBytes, ACKER_LIFE_MS) * prices.dynamodbGbMonth +
    gbMonths(blobs.transitBytes, TRANSIT_LIFE_MS) * prices.s3GbMonth;
  return { dynamodb: 0, storage };
}
