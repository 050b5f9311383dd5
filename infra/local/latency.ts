import type { Dice } from './dice.js';

/** How long a request takes in the model. These are assumptions, not measurements of AWS. */
export const LATENCY_MS = {
  sqs: 10,
  dynamodb: 5,
  s3: 25,
  /** From a message being visible to its function being invoked. */
  poll: 20,
} as const;

const JITTER = 0.4;

export function drawLatencyMs(kind: keyof typeof LATENCY_MS, dice: Dice): number {
  const spreadMs = Math.round(LATENCY_MS[kind] * JITTER);
  return LATENCY_MS[kind] + dice.between(-spreadMs, spreadMs);
}
