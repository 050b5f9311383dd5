import { TopologyError } from '../../shared/base/errors.js';
import type { Trigger } from '../../shared/plan/traits.js';
import { counted } from '../common/text.js';
import { readObjects, readRecords } from '../records/files.js';
import { MAX_SAMPLE_RECORDS } from './own-data.js';

/** Reading stops once a sample has this much. */
const MAX_SAMPLE_BYTES = 64 * 2 ** 20;

/** Hears where a record is that cannot be fed, and why. */
type OnSkip = (problem: string) => void;

async function* recordsIn(
  path: string,
  trigger: Trigger,
  onSkip: OnSkip,
): AsyncGenerator<[record: unknown, bytes: number]> {
  if (trigger.type === 's3') {
    for await (const object of readObjects(path, trigger, MAX_SAMPLE_BYTES))
      yield [object, object.body.length];
    return;
  }
  for await (const { name, records } of readRecords(path)) {
    for (const { line, text, problem } of records) {
      if (problem) onSkip(`${name}, line ${line}: ${problem}.`);
      else yield [text, text.length];
    }
  }
}

/** The first of the records that `stormless run --feed` would find at this path. */
export async function readSample(
  path: string,
  trigger: Trigger,
): Promise<{ records: unknown[]; warning?: string }> {
  const records = [];
  let totalBytes = 0;
  let skipped = 0;
  let firstProblem: string | undefined;
  const onSkip: OnSkip = (problem) => {
    skipped++;
    firstProblem ??= problem;
  };
  for await (const [record, bytes] of recordsIn(path, trigger, onSkip)) {
    totalBytes += bytes;
    if (records.push(record) === MAX_SAMPLE_RECORDS || totalBytes >= MAX_SAMPLE_BYTES) break;
  }
  if (records.length === 0)
    throw new TopologyError(`"${path}" has no records. ${firstProblem ?? 'Put one on each line.'}`);
  if (skipped === 0) return { records };
  return {
    records,
    warning: `The sample leaves out ${counted(skipped, 'record')}. The first: ${firstProblem}`,
  };
}
