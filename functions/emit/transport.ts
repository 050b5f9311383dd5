// Envelopes as SQS messages: base64, or for a long one, the key of a blob.
import { AWS_LIMITS } from '../../shared/plan/aws-limits.js';
import { FormatError } from '../../shared/wire/bytes.js';
import { decodeEnvelope, encodeEnvelope, type Edge, type Envelope } from '../../shared/wire/envelope.js';
import { toBase64 } from '../../shared/wire/lists.js';
import { groupBy, mapLimited } from '../runtime/collections.js';
import type { Invocation } from '../runtime/invocation.js';
import type { Blobs, OutgoingMessage, Queues } from '../runtime/ports.js';
import type { Outgoing } from './output.js';

/** One group, so a queue keeps its order and runs one step at a time. */
export const MESSAGE_GROUP = 'task';
const BLOB_POINTER = /^@(transit\/[\w-]+)$/;
const MAX_QUEUES_AT_ONCE = 50;

export function isTracked(outgoing: Outgoing): boolean {
  return outgoing.roots.length > 0;
}

/** The task of each tracked envelope, in order: what the acker needs to make their edges. */
export function trackedTasks(outgoing: readonly Outgoing[]): number[] {
  return outgoing.filter(isTracked).map(({ channel }) => channel.taskId);
}

/** `edges` are those of the tracked envelopes, in order. */
export async function sendEnvelopes(
  invocation: Invocation,
  outgoing: readonly Outgoing[],
  edges: readonly Edge[],
  hops: number,
  queuesAtOnce: number = MAX_QUEUES_AT_ONCE,
): Promise<void> {
  let tracked = 0;
  const addressed = outgoing.map((packed) => ({
    packed,
    edge: isTracked(packed) ? edges[tracked++]! : { item: '', id: invocation.newId() },
  }));
  const byQueue = groupBy(addressed, ({ packed }) => packed.channel.queue);
  await mapLimited([...byQueue], queuesAtOnce, async ([queue, envelopes]) => {
    const messages: OutgoingMessage[] = [];
    for (const { packed, edge } of envelopes) {
      const body = await toBody(invocation, encodeEnvelope(packed, edge, hops), edge);
      messages.push({ body, groupId: MESSAGE_GROUP, deduplicationId: edge.id });
    }
    await sendInOrder(invocation.ports.queues, queue, messages);
  });
}

async function toBody({ plan, ports }: Invocation, bytes: Uint8Array, edge: Edge): Promise<string> {
  if (Math.ceil(bytes.length / 3) * 4 <= plan.settings.maxMessageBytes) return toBase64(bytes);
  await ports.blobs.put(`transit/${edge.id}`, bytes);
  return `@transit/${edge.id}`;
}

/** Throws a FormatError if the body is not an envelope's. */
export async function openEnvelope(body: string, blobs: Blobs): Promise<Envelope> {
  const key = BLOB_POINTER.exec(body)?.[1];
  const bytes = key === undefined ? Buffer.from(body, 'base64') : await blobs.get(key);
  if (!bytes) throw new FormatError(`Its contents, the object ${key}, are gone from the bucket.`);
  return decodeEnvelope(bytes);
}

/** In as few requests as SQS's limits allow. */
export async function sendInOrder(
  queues: Queues,
  queue: string,
  messages: readonly OutgoingMessage[],
): Promise<void> {
  const { batchMessages, messageBytes } = AWS_LIMITS.sqs;
  let batch: OutgoingMessage[] = [];
  let batchBytes = 0;
  for (const message of messages) {
    const sizeBytes = Buffer.byteLength(message.body);
    if (batch.length === batchMessages || batchBytes + sizeBytes > messageBytes) {
      await queues.send(queue, batch);
      batch = [];
      batchBytes = 0;
    }
    batch.push(message);
    batchBytes += sizeBytes;
  }
  if (batch.length > 0) await queues.send(queue, batch);
}
