import type { QueueMessage } from '../targets.js';

/** The message attribute by which a consumer can tell a repeat. */
export const ID_ATTRIBUTE = { name: 'tupleId', type: 'String' } as const;

/** SQS counts an attribute's name, type and value with the body. */
export function messageBytes({ body, tupleId }: QueueMessage): number {
  return Buffer.byteLength(body) + ID_ATTRIBUTE.name.length + ID_ATTRIBUTE.type.length + tupleId.length;
}
