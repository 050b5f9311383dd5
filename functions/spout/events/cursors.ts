// Where to resume in a record, or a run of records, that its source can only deliver again whole.
// These items are stored format.
import { createHash } from 'node:crypto';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { componentKey } from '../../../shared/plan/names.js';
import { chunk, mapLimited } from '../../runtime/collections.js';
import type { Invocation } from '../../runtime/invocation.js';
import type { Key } from '../../runtime/ports.js';
import type { SourceRecord } from './source-spout.js';

const VERSION = 1;
/** As long as SQS can keep the record. */
const LIFETIME_SECS = AWS_LIMITS.sqs.retentionSecs;
const WRITES_AT_ONCE = 16;

function keyOf({ component }: Invocation, resumeKey: string): Key {
  const digest = createHash('sha256').update(resumeKey).digest('hex').slice(0, 32);
  return { partition: `${componentKey(component.id)}/cursor/${digest}`, sort: 0 };
}

/** A cursor of another version is ignored, which costs only repeated work. */
export async function readCursors(
  invocation: Invocation,
  records: readonly SourceRecord[],
): Promise<Map<string, string>> {
  const cursors = new Map<string, string>();
  const names = new Set(records.flatMap(({ resumeKey }) => resumeKey ?? []));
  for (const some of chunk([...names], AWS_LIMITS.dynamodb.batchGetKeys)) {
    const items = await invocation.ports.state.get(some.map((name) => keyOf(invocation, name)));
    items.forEach((item, at) => item?.version === VERSION && cursors.set(some[at]!, item.cursor as string));
  }
  return cursors;
}

export function isBehindCursor({ resumeKey, position }: SourceRecord, cursors: Map<string, string>): boolean {
  const cursor = resumeKey === undefined ? undefined : cursors.get(resumeKey);
  return cursor !== undefined && position !== undefined && position <= BigInt(cursor);
}

export async function saveCursors(
  invocation: Invocation,
  cursors: ReadonlyMap<string, string>,
): Promise<void> {
  const ttl = Math.ceil(invocation.now() / 1000) + LIFETIME_SECS;
  await mapLimited([...cursors], WRITES_AT_ONCE, ([name, cursor]) =>
    invocation.ports.state.update(keyOf(invocation, name), { set: { version: VERSION, cursor, ttl } }),
  );
}

/** Or a source that is rewound on purpose would have these records skipped. */
export async function forgetCursors(invocation: Invocation, names: Iterable<string>): Promise<void> {
  await mapLimited([...names], WRITES_AT_ONCE, (name) =>
    invocation.ports.state.delete(keyOf(invocation, name)),
  );
}
