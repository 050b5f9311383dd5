// What SQS checks before it accepts a message.
import { createHash } from 'node:crypto';
import { RefusedError, type OutgoingMessage } from '../../../functions/runtime/ports.js';
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { requireRange } from './request.js';

const LIMITS = AWS_LIMITS.sqs;
const WINDOW_MS = LIMITS.deduplicationSecs * 1000;
const FORBIDDEN_CHARACTER = /[^\t\n\r\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
const ID = new RegExp(`^[!-~]{1,${LIMITS.idLength}}$`);

export function isFifo(queue: string): boolean {
  return queue.endsWith('.fifo');
}

function checkId(what: string, id: string | undefined): void {
  if (id !== undefined && ID.test(id)) return;
  throw new RefusedError(
    `A FIFO message needs a ${what} of 1 to ${LIMITS.idLength} ASCII letters, digits or marks.`,
  );
}

/** Returns the id by which a FIFO queue knows a repeat. */
export function checkMessage(
  queue: { readonly name: string; readonly contentDeduplication?: boolean },
  { body, groupId, deduplicationId, delaySecs }: OutgoingMessage,
): string | undefined {
  if (body === '') throw new RefusedError('A message must not be empty.');
  const forbidden = FORBIDDEN_CHARACTER.exec(body)?.[0].codePointAt(0);
  if (forbidden !== undefined)
    throw new RefusedError(`SQS does not allow the character U+${forbidden.toString(16)}.`);
  if (!isFifo(queue.name)) {
    if (deduplicationId !== undefined) throw new RefusedError('A standard queue takes no deduplication id.');
    requireRange("A message's delay in seconds", delaySecs ?? 0, 0, LIMITS.delaySecs);
    return undefined;
  }
  if (delaySecs) throw new RefusedError('A FIFO queue cannot delay one message.');
  checkId('group id', groupId);
  const id =
    deduplicationId ??
    (queue.contentDeduplication ? createHash('sha256').update(body).digest('hex') : undefined);
  checkId('deduplication id', id);
  return id;
}

/** The deduplication ids of the last five minutes. Older ones are forgotten a generation at a time. */
export class RecentIds {
  #current = new Map<string, number>();
  #previous = new Map<string, number>();
  #rotatedAtMs = -Infinity;

  /** False for a repeat. */
  admit(id: string, nowMs: number): boolean {
    if (nowMs - this.#rotatedAtMs >= WINDOW_MS) {
      this.#previous = this.#current;
      this.#current = new Map();
      this.#rotatedAtMs = nowMs;
    }
    const seenAtMs = this.#current.get(id) ?? this.#previous.get(id) ?? -Infinity;
    if (nowMs - seenAtMs < WINDOW_MS) return false;
    this.#current.set(id, nowMs);
    return true;
  }
}
