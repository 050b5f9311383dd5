/** Dollars for one of each, in us-east-1, on demand, as of December 2026. Free allowances are left out. */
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
} as const;

export type Priced = keyof typeof PRICES;
