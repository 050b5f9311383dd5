// The mocks' contents as JSON, one record for each item, object and message.
import type { Attribute, Key } from '../../../functions/runtime/ports.js';
import { ACTIVATION_KEY } from '../../../functions/spout/scheduled/activation.js';
import { TIMER_QUEUE } from '../../../shared/plan/names.js';
import { decodeControl } from '../../../shared/wire/control.js';
import { toBase64 } from '../../../shared/wire/lists.js';
import type { MockBlobs } from './mock-blobs.js';
import type { KeptMessage, MockQueues } from './mock-queues.js';
import type { MockTable } from './mock-table.js';
import type { TransitCollector } from './transit-collector.js';

const TABLES = ['acker', 'state'] as const;

export interface Mocks extends Readonly<Record<(typeof TABLES)[number], MockTable>> {
  readonly blobs: MockBlobs;
  readonly queues: MockQueues;
  readonly transit: TransitCollector;
}

type SavedAttribute = string | number | string[] | { readonly bytes: string };

export type SavedRecord =
  | (Key & { readonly table: (typeof TABLES)[number]; readonly item: Record<string, SavedAttribute> })
  | { readonly blob: string; readonly bytes: string }
  | (KeptMessage & { readonly queue: string });

function mapValues<From, To>(
  record: Record<string, From | undefined>,
  change: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value!)]));
}

function saved(value: Attribute): SavedAttribute {
  if (typeof value !== 'object') return value;
  return value instanceof Uint8Array ? { bytes: toBase64(value) } : [...value];
}

function restored(value: SavedAttribute): Attribute {
  if (typeof value !== 'object') return value;
  return Array.isArray(value) ? new Set(value) : Buffer.from(value.bytes, 'base64');
}

/** Each run schedules ticks of its own, so kept ones would come twice. */
function bringsTicks(queue: string, body: string): boolean {
  const control = decodeControl(body);
  const kind = control?.kind === 'timer' ? control.message.kind : control?.kind;
  return kind === 'tick' || (kind === 'schedule' && queue === TIMER_QUEUE);
}

/** Read it all in one turn: then it is what a crash at this moment would have left on AWS. */
export function* recordsOf(mocks: Mocks): Generator<SavedRecord> {
  for (const table of TABLES) {
    for (const [key, item] of mocks[table].entries()) {
      // Ctrl-C deactivates one run, and not the next.
      if (key.partition !== ACTIVATION_KEY.partition) yield { table, ...key, item: mapValues(item, saved) };
    }
  }
  for (const [blob, bytes] of mocks.blobs.entries()) {
    if (!mocks.transit.isUnreferenced(blob)) yield { blob, bytes: toBase64(bytes) };
  }
  for (const [queue, { body, groupId, receiveCount, visibleAtMs }] of mocks.queues.entries()) {
    if (!bringsTicks(queue, body)) yield { queue, body, groupId, receiveCount, visibleAtMs };
  }
}

/** Returns the names of the queues that held tuples and no longer exist. */
export function restoreRecords(mocks: Mocks, records: Iterable<SavedRecord>): string[] {
  const missing = new Set<string>();
  for (const record of records) {
    if ('table' in record) mocks[record.table].restore(record, mapValues(record.item, restored));
    else if ('blob' in record) mocks.blobs.restore(record.blob, Buffer.from(record.bytes, 'base64'));
    else if (mocks.queues.has(record.queue)) mocks.queues.restore(record.queue, record);
    else if ((decodeControl(record.body)?.kind ?? 'replay') === 'replay') missing.add(record.queue);
  }
  // Release 0.1.0 saved objects in transit whose messages were long gone.
  mocks.transit.removeUnreferenced();
  return [...missing];
}
