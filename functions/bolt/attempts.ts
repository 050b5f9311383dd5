// What is known of an envelope that comes again: where the last step stopped, and whether one died on it.
// SQS's receive count cannot tell, since it also rises for hand-backs and for a killer's neighbours.
import type { Edge } from '../../shared/wire/envelope.js';
import { ACKER_ITEM_VERSION, expiry } from '../acker/items.js';
import { CAUSES_OF_DEATH } from '../acker/suspects.js';
import type { Invocation } from '../invocation.js';
import type { Key } from '../ports.js';
import type { Job } from './job.js';

export interface Attempt {
  readonly job: Job;
  /** Stays in the item if this step dies. */
  readonly token: string;
}

function keyOf({ envelope }: Job): Key {
  return { partition: envelope.edge.id, sort: 1 };
}

/** Counts the attempt before anything runs. The job is refused if it has killed a step that ran it alone. */
export async function beginAttempt(invocation: Invocation, job: Job): Promise<Attempt> {
  const token = invocation.newId();
  const set = { v: ACKER_ITEM_VERSION, ttl: expiry(invocation.now()) };
  const item = (await invocation.ports.acker.update(keyOf(job), { set, addToSet: { running: [token] } }))!;
  const deaths = (item.running as ReadonlySet<string>).size - 1;
  const resumed = item.cursor !== undefined;
  const edge = resumed ? { item: item.item as string, id: item.edge as string } : job.edge;
  const reason =
    `Bolt "${invocation.component.id}" ${CAUSES_OF_DEATH} on an envelope with ` +
    "this tuple. The function's log says which.";
  // An envelope that was handed back came again for no fault of its own, so it has one more try.
  const refusal =
    job.refusal ?? (deaths > Number(resumed) ? ({ kind: 'group', reason } as const) : undefined);
  return { job: { ...job, from: (item.cursor ?? 0) as number, edge, refusal }, token };
}

/** After the step's output has left, so that a later step may go on from `cursor`. */
export async function endAttempt(
  invocation: Invocation,
  job: Job,
  cursor: number,
  edge: Edge,
  token?: string,
): Promise<void> {
  const set = {
    v: ACKER_ITEM_VERSION,
    ttl: expiry(invocation.now()),
    cursor,
    item: edge.item,
    edge: edge.id,
  };
  await invocation.ports.acker.update(keyOf(job), {
    set,
    ...(token && { removeFromSet: { running: [token] } }),
  });
}
