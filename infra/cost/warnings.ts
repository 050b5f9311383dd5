// Where a trial's bill may not be what a deployment would pay.
import { count, counted } from '../common/text.js';
import { MAX_SAMPLE_RECORDS } from './own-data.js';
import type { Subject, Trial } from './trial.js';

/** The most that can be put into one Kinesis shard. */
const SHARD_RECORDS_PER_SECOND = 1000;

const megabytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MB`;

/** A trial is over long before the ids of a whole horizon have gathered. */
function idWarnings({ plan }: Subject, { idBytes, spanMs }: Trial): string[] {
  return plan.components.flatMap(({ id, dedupHorizonMs = 0, settings: { maxStateBytes } }) => {
    const bytes = ((idBytes.get(id) ?? 0) * dedupHorizonMs) / spanMs;
    if (dedupHorizonMs <= spanMs || bytes <= maxStateBytes) return [];
    return (
      `At this rate, the ids that a task of "${id}" remembers would grow to about ${megabytes(bytes)}. Input waits ` +
      `once they pass ${megabytes(maxStateBytes)}. Give it more tasks, a shorter horizonSecs, or message ids that count up.`
    );
  });
}

function shardWarnings({ plan, assumptions }: Subject, rate: number): string[] {
  const needed = Math.ceil(rate / SHARD_RECORDS_PER_SECOND);
  const isKinesis = plan.components.some(({ trigger }) => trigger?.type === 'kinesis');
  if (!isKinesis || needed <= (assumptions?.shards ?? 1)) return [];
  return [
    `A Kinesis shard takes ${count(SHARD_RECORDS_PER_SECOND)} records a second unless they are aggregated, and each makes batches of its own. ` +
      `So the figures above for higher rates are too hopeful: ${count(Math.round(rate))} a second needs --shards ${needed}.`,
  ];
}

export function warningsOf(subject: Subject, trial: Trial, breakEvenRate: number = 0): string[] {
  const { emits, records } = subject;
  const { keptUp, handledRate, failed, deadLettered, firstError } = trial;
  const short = [...emits, ...records].filter(([, { length }]) => length < trial.records / 2);
  const cause = firstError instanceof Error ? ` The first error: ${firstError.message}` : '';
  const hasFailures = failed + deadLettered > 0;
  // Failures slow a spout down, however many tasks there are.
  const cure = hasFailures
    ? 'Mend its failures first, which may be the cause.'
    : 'Give the busy components more tasks or memory.';
  return [
    !keptUp &&
      `The topology fell behind: it finished about ${Number(handledRate.toPrecision(2))} records a second. ` +
        `The bill is for that, and the latency would go on growing. ${cure}`,
    hasFailures &&
      `The trial had ${counted(failed, 'failure')} and ${counted(deadLettered, 'dead letter')}, ` +
        `so its bill is not that of a healthy topology.${cause}`,
    ...idWarnings(subject, trial),
    ...shardWarnings(subject, Math.max(trial.rate, breakEvenRate)),
    ...short.map(
      ([id, { length }]) =>
        `The sample of "${id}" has ${counted(length, 'record')}, and was repeated. ` +
        'Repeats compress better, make less state, and may be dropped as duplicates or as late. ' +
        `Give it ${counted(Math.min(trial.records, MAX_SAMPLE_RECORDS), 'record')}, in order of time.`,
    ),
  ].filter((warning) => warning !== false);
}
