import type { ComponentPlan } from '../../shared/plan/plan.js';
import type { Emission } from '../../shared/wire/emission.js';
import { childId, hashOfMessageId, hashParts, type Hash96 } from '../../shared/wire/lineage.js';

const TUPLE_ID = /^[0-9a-f]{26}$/;

/** Copies of one emit need ids of their own, and so do equal message ids of two spout tasks. */
export function idSaltOf(emitter: ComponentPlan, taskIndex: number, stream: string, copy: number): Hash96 {
  return hashParts(emitter.id, stream, emitter.kind === 'spout' && !emitter.globalIds ? taskIndex : -1, copy);
}

export function isTupleId(text: unknown): text is string {
  return typeof text === 'string' && TUPLE_ID.test(text);
}

/** The id that its receivers see. A dead letter with no stream keeps the id of its input as its message id. */
export function tupleIdOf(emitter: ComponentPlan, taskIndex: number, emission: Emission): string {
  const { stream, messageId } = emission;
  if (stream.id !== '') return childId(emission, idSaltOf(emitter, taskIndex, stream.id, 0), 0);
  return isTupleId(messageId) ? messageId : hashOfMessageId(messageId)!;
}
