// What is known of an envelope that comes again: where the last step stopped, and whether one died on it.
// SQS's receive count cannot tell, since it also rises for hand-backs and for a killer's neighbours.
import type { EnvelopeInput, PassResult } from '../execute/input.js';
import type { Invocation } from '../runtime/invocation.js';
import type { Item, Key } from '../runtime/ports.js';
import { CAUSES_OF_DEATH, countingDeaths } from './deaths.js';
import { ACKER_ITEM_VERSION, expiry } from './items.js';

function keyOf({ envelope }: EnvelopeInput): Key {
  return { partition: envelope.edge.id, sort: 1 };
}

function cursorItem({ cursor, edge }: NonNullable<PassResult['partial']>): Item {
  return { cursor, item: edge.item, edge: edge.id };
}

/** Runs the job from where it was left. It is refused if it has killed a step that ran it alone. */
export async function runAgain(
  invocation: Invocation,
  job: EnvelopeInput,
  run: (job: EnvelopeInput) => Promise<PassResult>,
): Promise<PassResult> {
  let progress: PassResult = { finished: 0 };
  await countingDeaths(invocation, keyOf(job), async (deaths, item) => {
    const resumed = item.cursor !== undefined;
    const from = (item.cursor ?? 0) as number;
    const edge = resumed ? { item: item.item as string, id: item.edge as string } : job.edge;
    const reason =
      `Bolt "${invocation.component.id}" ${CAUSES_OF_DEATH} on an envelope with ` +
      "this tuple. The function's log says which.";
    // An envelope that was handed back came again for no fault of its own, so it has one more try.
    const refusal =
      job.refusal ?? (deaths > Number(resumed) ? ({ kind: 'group', reason } as const) : undefined);
    progress = await run({ ...job, from, edge, refusal });
    return cursorItem(
      progress.partial ?? { cursor: progress.finished > 0 ? job.envelope.count : from, edge },
    );
  });
  return progress;
}

/** After the step's output has left, so that a later step may go on from the cursor. */
export async function saveCursor(
  invocation: Invocation,
  job: EnvelopeInput,
  partial: NonNullable<PassResult['partial']>,
): Promise<void> {
  const set = { v: ACKER_ITEM_VERSION, ttl: expiry(invocation.now()), ...cursorItem(partial) };
  await invocation.ports.acker.update(keyOf(job), { set });
}
