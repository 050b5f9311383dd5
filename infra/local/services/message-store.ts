import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { TimeQueue, type Entry } from '../time/time-queue.js';

export interface StoredMessage {
  readonly id: string;
  readonly body: string;
  readonly bytes: number;
  /** On a standard queue, each message is a group of its own. */
  readonly groupId: string;
  readonly sentAtMs: number;
  receiveCount: number;
  visibleAtMs: number;
  previous?: StoredMessage;
  next?: StoredMessage;
}

interface Group {
  head?: StoredMessage;
  tail?: StoredMessage;
  opening?: Entry<Group>;
}

/** Only the front of a group can be in flight. */
function frontOf(group: Group): StoredMessage[] {
  const front = [];
  for (let at = group.head; at && front.length < AWS_LIMITS.sqs.batchMessages; at = at.next) front.push(at);
  return front;
}

/** The messages of one queue, in ordered groups. A group is shut while any at its front is invisible. */
export class MessageStore {
  readonly #messages = new Map<string, StoredMessage>();
  readonly #groups = new Map<string, Group>();
  readonly #openings = new TimeQueue<Group>();

  get size(): number {
    return this.#messages.size;
  }

  get(id: string): StoredMessage | undefined {
    return this.#messages.get(id);
  }

  values(): Iterable<StoredMessage> {
    return this.#messages.values();
  }

  nextVisibleAtMs(): number | undefined {
    return this.#openings.first()?.atMs;
  }

  /** The front of the group that has been open longest. */
  visible(nowMs: number): StoredMessage[] {
    const first = this.#openings.first();
    return first && first.atMs <= nowMs ? frontOf(first.value) : [];
  }

  add(message: StoredMessage): void {
    let group = this.#groups.get(message.groupId);
    if (!group) this.#groups.set(message.groupId, (group = {}));
    message.previous = group.tail;
    if (group.tail) group.tail.next = message;
    else group.head = message;
    group.tail = message;
    this.#messages.set(message.id, message);
    this.#reopen(group);
  }

  hideUntil(message: StoredMessage, visibleAtMs: number): void {
    message.visibleAtMs = visibleAtMs;
    this.#reopen(this.#groups.get(message.groupId)!);
  }

  remove({ id, groupId, previous, next }: StoredMessage): void {
    const group = this.#groups.get(groupId)!;
    if (previous) previous.next = next;
    else group.head = next;
    if (next) next.previous = previous;
    else group.tail = previous;
    this.#messages.delete(id);
    if (!group.head) this.#groups.delete(groupId);
    this.#reopen(group);
  }

  #reopen(group: Group): void {
    const atMs = frontOf(group).reduce((latest, message) => Math.max(latest, message.visibleAtMs), -Infinity);
    if (atMs === group.opening?.atMs) return;
    this.#openings.remove(group.opening);
    if (group.head) group.opening = this.#openings.add(atMs, group);
  }
}
