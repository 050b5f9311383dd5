export const PRICES_AS_OF = 'us-east-1, December 2026';

/** Dollars for one of each, on demand. Free allowances are left out. */
export const PRICES = {
  sqsStandardRequest: 0.4e-6,
  sqsFifoRequest: 0.5e-6,
  lambdaInvocation: 0.2e-6,
  /** On arm64. */
  lambdaGbSecond: 0.0000133334,
  dynamodbWriteUnit: 0.625e-6,
  dynamodbReadUnit: 0.125e-6,
  s3Put: 5e-6,
  s3Get: 0.4e-6,
  schedulerFiring: 1e-6,
  logGb: 0.5,
  /** Storage, for a month. The state table is also backed up. */
  dynamodbGbMonth: 0.25,
  dynamodbBackupGbMonth: 0.2,
  s3GbMonth: 0.023,
  logGbMonth: 0.03,
  metricMonth: 0.3,
  /** For each metric that an alarm reads. */
  alarmMonth: 0.1,
  /** What estimates are compared with: the smallest Managed Flink application, two units at $0.11 an hour. */
  clusterMonth: 160.6,
} as const;

export type Prices = Readonly<Record<keyof typeof PRICES, number>>;

/** What the mocks count. */
export const METERED = [
  'sqsStandardRequest',
  'sqsFifoRequest',
  'lambdaInvocation',
  'lambdaGbSecond',
  'dynamodbWriteUnit',
  'dynamodbReadUnit',
  's3Put',
  's3Get',
  'schedulerFiring',
] as const satisfies (keyof Prices)[];

export type Metered = (typeof METERED)[number];
