// What is known of an envelope that comes again: where the last step stopped, and whether one died on it.
// SQS's receive count cannot tell, since it also rises for hand-backs and for a killer's neighbours.
import type { Edge, Envelope } from '../../shared/wire/envelope.js';
import type { Invocation } from '../runtime/invocation.js';
import type { Item, Key } from '../runtime/ports.js';
import { CAUSES_OF_DEATH, countingDeaths } from './deaths.js';
import type { Failure } from './failures.js';
import { ACKER_ITEM_VERSION, expiry } from './items.js';

/** The first row of an envelope that has yet to run, and the edge that is open for the rest. */
export interface Cursor {
  readonly from: number;
  readonly edge: Edge;
}

const keyOf = ({ edge }: Envelope): Key => ({ partition: edge.id, sort: 1 });
const itemOf = ({ from, edge }: Cursor): Item => ({ cursor: from, item: edge.item, edge: edge.id });

/** `run` goes on from the cursor, and returns the next. It gets a refusal if the envelope has killed a step. */
export function runAgain(
  invocation: Invocation,
  envelope: Envelope,
  run: (cursor: Cursor, refusal: Failure | undefined) => Promise<Cursor>,
): Promise<void> {
  const reason =
    `Bolt "${invocation.component.id}" ${CAUSES_OF_DEATH} on an envelope with ` +
    "this tuple. The function's log says which.";
  return countingDeaths(invocation, keyOf(envelope), async (deaths, item) => {
    const resumed = item.cursor !== undefined;
    const edge = resumed ? { item: item.item as string, id: item.edge as string } : envelope.edge;
    // An envelope that was handed back came again for no fault of its own, so it has one more try.
    const refusal = deaths > Number(resumed) ? ({ kind: 'group', reason } as const) : undefined;
    return itemOf(await run({ from: Number(item.cursor ?? 0), edge }, refusal));
  });
}

/** After the step's output has left, so that a later step may go on from the cursor. */
export async function saveCursor(invocation: Invocation, envelope: Envelope, cursor: Cursor): Promise<void> {
  const set = { v: ACKER_ITEM_VERSION, ttl: expiry(invocation.now()), ...itemOf(cursor) };
  await invocation.ports.acker.update(keyOf(envelope), { set });
}
