// The mocks do not throttle. This watches the requests that a run makes, and holds them against AWS's quotas.
import type { Cloud } from '../../../infra/local/cloud.js';

/** Default quotas, as of December 2026. All but the last are for one second. */
const QUOTAS = {
  'sends to one FIFO queue': 300,
  'write units on one partition': 1000,
  'read units on one partition': 3000,
  'write units on a new table': 4000,
  'Lambda invocations': 10_000,
  'concurrent invocations': 1000,
};

type Quota = keyof typeof QUOTAS;

export interface QuotaUse {
  readonly quota: string;
  readonly limit: number;
  readonly peak: number;
}

/** Runs `before` ahead of each call of the method. */
function spy<T>(target: T, method: keyof T, before: (...args: never[]) => void): void {
  const original = target[method] as (...args: never[]) => unknown;
  target[method] = function (...args: never[]) {
    before(...args);
    return original.apply(target, args);
  } as T[keyof T];
}

/** Returns what gives the use of each quota so far, the fullest first. */
export function watchQuotas({ scheduler, queues, meter, acker, state }: Cloud): () => QuotaUse[] {
  const peaks = new Map<Quota, number>();
  const thisSecond = new Map<string, number>();
  const working = new Set<string>();
  let second = 0;
  let request = { table: '', partition: '' };
  const reach = (quota: Quota, value: number): void =>
    void peaks.set(quota, Math.max(peaks.get(quota) ?? 0, value));
  const use = (quota: Quota, scope: string, amount: number): void => {
    const now = Math.floor(scheduler.now() / 1000);
    if (now > second) thisSecond.clear();
    second = now;
    const total = (thisSecond.get(quota + scope) ?? 0) + amount;
    thisSecond.set(quota + scope, total);
    reach(quota, total);
  };

  spy(queues, 'send', (queue: string) => queue.endsWith('.fifo') && use('sends to one FIFO queue', queue, 1));
  spy(queues, 'receive', (queue: string) => reach('concurrent invocations', working.add(queue).size));
  for (const method of ['delete', 'release'] as const)
    spy(queues, method, (queue: string) => working.delete(queue));
  for (const [name, table] of Object.entries({ acker, state })) {
    for (const method of ['create', 'update', 'query', 'delete'] as const)
      spy(table, method, ({ partition }: { partition: string }) => (request = { table: name, partition }));
    // A batch's reads are all put down to its first key, which can only overstate a partition's.
    spy(
      table,
      'get',
      ([key]: { partition: string }[]) => (request = { table: name, partition: key!.partition }),
    );
  }
  spy(meter, 'charge', (item: string, count: number = 1) => {
    const { table, partition } = request;
    if (item === 'lambdaInvocation') use('Lambda invocations', '', count);
    if (item === 'dynamodbReadUnit') use('read units on one partition', table + partition, count);
    if (item !== 'dynamodbWriteUnit') return;
    use('write units on one partition', table + partition, count);
    use('write units on a new table', table, count);
  });
  return () =>
    [...peaks]
      .map(([quota, peak]) => ({ quota, peak, limit: QUOTAS[quota] }))
      .sort((left, right) => right.peak / right.limit - left.peak / left.limit);
}
