// What a month would cost at the recent pace: a model, from CloudWatch's counts and list prices.
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { executorCountOf, executorKey } from '../../../shared/plan/executors.js';
import { RELAY_MEMORY_MB } from '../../../shared/plan/relay.js';
import { queuesOf, RELAY_ID } from '../../common/plan-queries.js';
import { dollars } from '../../common/text.js';
import { MONTH_MS } from '../../cost/month.js';
import { PRICES } from '../../local/prices.js';
import type { Deployed } from '../../operate/find-topology.js';
import { functionNameOf } from '../../operate/logs.js';
import { readPoints } from '../../operate/metrics.js';
import type { BillView } from '../snapshot.js';

const MINUTE_MS = 60_000;
/** Send, receive and delete. */
const SQS_REQUESTS_PER_INVOCATION = 3;

type Service = 'Lambda' | 'SQS' | 'DynamoDB';

/** A metric, and what one unit of it costs. */
interface Meter {
  readonly metric: { Namespace: string; MetricName: string; Dimensions: { Name: string; Value: string }[] };
  readonly prices: Partial<Record<Service, number>>;
}

export const UNKNOWN_BILL: BillView = { total: '–', lines: [], caveat: 'The metrics cannot be read.' };

function metersOf(topology: Deployed): Meter[] {
  const { plan, manifest } = topology;
  const functions = [
    ...plan.components.flatMap((component) =>
      Array.from({ length: executorCountOf(component) }, (_, executor) => ({
        name: manifest.prefix + executorKey(component.id, executor),
        memoryMb: component.settings.memoryMb,
      })),
    ),
    { name: functionNameOf(topology, RELAY_ID), memoryMb: RELAY_MEMORY_MB },
  ];
  const ofFunction = (name: string, MetricName: string): Meter['metric'] => ({
    Namespace: 'AWS/Lambda',
    MetricName,
    Dimensions: [{ Name: 'FunctionName', Value: name }],
  });
  const ofTable = (Value: string, MetricName: string): Meter['metric'] => ({
    Namespace: 'AWS/DynamoDB',
    MetricName,
    Dimensions: [{ Name: 'TableName', Value }],
  });
  const invocation = {
    Lambda: PRICES.lambdaInvocation,
    SQS: SQS_REQUESTS_PER_INVOCATION * PRICES.sqsFifoRequest,
  };
  return [
    ...functions.flatMap(({ name, memoryMb }) => [
      { metric: ofFunction(name, 'Invocations'), prices: invocation },
      {
        metric: ofFunction(name, 'Duration'),
        prices: { Lambda: ((memoryMb / 1024) * PRICES.lambdaGbSecond) / 1000 },
      },
    ]),
    ...[manifest.ackerTable, manifest.stateTable].flatMap((table) => [
      { metric: ofTable(table, 'ConsumedReadCapacityUnits'), prices: { DynamoDB: PRICES.dynamodbReadUnit } },
      {
        metric: ofTable(table, 'ConsumedWriteCapacityUnits'),
        prices: { DynamoDB: PRICES.dynamodbWriteUnit },
      },
    ]),
  ];
}

/** `spanMs` reaches back to a whole minute. */
export async function readBill(topology: Deployed, spanMs: number): Promise<BillView> {
  const startMs = Math.floor((Date.now() - spanMs) / MINUTE_MS) * MINUTE_MS;
  const polls =
    (topology.plan.components.flatMap(queuesOf).length * AWS_LIMITS.lambda.idleReceivesPerMinute * spanMs) /
    MINUTE_MS;
  const spent: Record<Service, number> = { Lambda: 0, SQS: polls * PRICES.sqsFifoRequest, DynamoDB: 0 };
  const meters = metersOf(topology);
  const queries = meters.map(({ metric }, at) => ({
    Id: `m${at}`,
    MetricStat: { Metric: metric, Period: 60, Stat: 'Sum' },
  }));
  const points = await readPoints(topology, queries, startMs, Date.now());
  meters.forEach(({ prices }, at) => {
    const units = (points.get(`m${at}`) ?? []).reduce((sum, { value }) => sum + value, 0);
    for (const [service, price] of Object.entries(prices)) spent[service as Service] += units * price;
  });
  const monthly = (amount: number): string => dollars((amount * MONTH_MS) / spanMs);
  return {
    total: `${monthly(spent.Lambda + spent.SQS + spent.DynamoDB)} a month`,
    lines: Object.entries(spent).map(([what, amount]) => ({ what, amount: monthly(amount) })),
    caveat:
      'At the recent pace and us-east-1 prices. Large messages, S3, storage, logs and metrics are extra.',
  };
}
