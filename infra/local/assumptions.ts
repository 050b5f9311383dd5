import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';

/** What AWS leaves open about Lambda, and the mocks must take to be one way or another. */
export interface Assumptions {
  /** How many pollers of a source's queue each gather a batch of their own. */
  readonly pollers: number;
  /** How long a poller with a batching window waits for one more message, even past the window's end. */
  readonly longPollMs: number;
  /** For each queue, whatever its traffic: a message ends only one of the polls that are open. */
  readonly emptyReceivesPerMinute: number;
  /** How long a new environment takes to start, which is billed. */
  readonly coldStartMs: number;
  /** Over how many of a stream's shards the records with no key are spread. One by default. */
  readonly shards?: number;
}

const { idleReceivesPerMinute, longPollMs } = AWS_LIMITS.lambda;

/** For tests and local runs, which should not wait for Lambda's sake. */
export const PROMPT: Assumptions = {
  pollers: 1,
  longPollMs: 0,
  emptyReceivesPerMinute: idleReceivesPerMinute,
  coldStartMs: 0,
};

/** These two are the ends of an estimate's range. */
export const HOPEFUL: Assumptions = {
  pollers: 1,
  longPollMs: 0,
  emptyReceivesPerMinute: 6,
  coldStartMs: 200,
};
export const CAUTIOUS: Assumptions = {
  pollers: 5,
  longPollMs,
  emptyReceivesPerMinute: idleReceivesPerMinute,
  coldStartMs: 600,
};
