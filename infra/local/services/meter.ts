import { METERED, PRICES, type Metered, type Prices } from '../prices.js';

interface ServiceBill {
  readonly requests: number;
  readonly dollars: number;
}

/** What AWS would bill for the same requests. Storage, logs and metrics are not in it. */
export interface Bill {
  /** Each started 64 KB of a call counts as a request. */
  readonly sqs: ServiceBill;
  /** `requests` is the sum of the units. */
  readonly dynamodb: ServiceBill & { readonly readUnits: number; readonly writeUnits: number };
  readonly s3: ServiceBill;
  readonly lambda: ServiceBill & { readonly gbSeconds: number };
  readonly scheduler: ServiceBill;
  readonly dollars: number;
}

export interface Usage extends Bill {
  /** The same bill split by component. The timer queue and its relay go by `__timers`. */
  readonly components: Readonly<Record<string, Bill>>;
}

type Counts = Record<Metered, number>;

function noCounts(): Counts {
  return Object.fromEntries(METERED.map((item) => [item, 0])) as Counts;
}

function billOf(counts: Counts, prices: Prices): Bill {
  const cost = (items: readonly Metered[]): number =>
    items.reduce((sum, item) => sum + counts[item] * prices[item], 0);
  const service = (...items: Metered[]): ServiceBill => ({
    requests: items.reduce((sum, item) => sum + counts[item], 0),
    dollars: cost(items),
  });
  return {
    sqs: service('sqsStandardRequest', 'sqsFifoRequest'),
    dynamodb: {
      ...service('dynamodbReadUnit', 'dynamodbWriteUnit'),
      readUnits: counts.dynamodbReadUnit,
      writeUnits: counts.dynamodbWriteUnit,
    },
    s3: service('s3Put', 's3Get'),
    lambda: {
      requests: counts.lambdaInvocation,
      gbSeconds: counts.lambdaGbSecond,
      dollars: cost(['lambdaInvocation', 'lambdaGbSecond']),
    },
    scheduler: service('schedulerFiring'),
    dollars: cost(METERED),
  };
}

/** Counts what the mocks would have been billed for. */
export class Meter {
  readonly #total = noCounts();
  readonly #byComponent = new Map<string, Counts>();
  #payer: Counts | undefined;
  #billing = true;

  charge(item: Metered, count = 1): void {
    if (!this.#billing) return;
    this.#total[item] += count;
    if (this.#payer) this.#payer[item] += count;
  }

  /** Puts on a component's bill whatever `work` charges before it returns. */
  billTo<T>(component: string, work: () => T): T {
    const outer = this.#payer;
    this.#payer = this.#byComponent.get(component);
    if (!this.#payer) this.#byComponent.set(component, (this.#payer = noCounts()));
    try {
      return work();
    } finally {
      this.#payer = outer;
    }
  }

  /** For looking into the mocks, which a deployment would not do. */
  unbilled<T>(work: () => T): T {
    const outer = this.#billing;
    this.#billing = false;
    try {
      return work();
    } finally {
      this.#billing = outer;
    }
  }

  usage(prices: Prices = PRICES): Usage {
    const components = [...this.#byComponent].map(([id, counts]) => [id, billOf(counts, prices)] as const);
    return { ...billOf(this.#total, prices), components: Object.fromEntries(components) };
  }
}

/** The services that cost anything. */
export function dollarsByService({ lambda, sqs, dynamodb, s3, scheduler }: Bill): [string, number][] {
  return Object.entries({ Lambda: lambda, SQS: sqs, DynamoDB: dynamodb, S3: s3, Scheduler: scheduler })
    .filter(([, bill]) => bill.dollars > 0)
    .map(([service, bill]) => [service, bill.dollars]);
}

/** How many started units `bytes` fill. Nothing is billed as less than one. */
export function billedUnits(bytes: number, unitBytes: number): number {
  return Math.max(1, Math.ceil(bytes / unitBytes));
}
