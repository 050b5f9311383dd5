// Reference counting for the objects under `transit/`. On AWS they wait 14 days for a lifecycle rule,
// which here would keep every large tuple in memory and in the state folder.
import { AWS_LIMITS } from '../../../shared/plan/aws-limits.js';
import { TimeQueue, type Entry } from '../time/time-queue.js';

/** A zombie lives for up to two function timeouts, and its last request may land after that. */
export const LONGEST_INVOCATION_MS = (2 * AWS_LIMITS.lambda.timeoutSecs + 60) * 1000;

const ENVELOPE_POINTER = /^@(transit\/.+)$/;
/** Matches a replay message, alone or inside a timer. */
const PARCEL_POINTER = /"blob":"(transit\/[^"]+)"/;

function keyIn(body: string): string | undefined {
  return (body.startsWith('{') ? PARCEL_POINTER : ENVELOPE_POINTER).exec(body)?.[1];
}

interface CollectorOptions {
  readonly now: () => number;
  readonly remove: (key: string) => void;
  /** Whether an invocation may still read an object, or send a pointer to it, after its last message has gone. */
  readonly hasStragglers: boolean;
}

/** Invariant: an object is removed only when no message points to it and no invocation can know its key. */
export class TransitCollector {
  readonly #options: CollectorOptions;
  /** By key: how many messages point to it. Never 0. */
  readonly #references = new Map<string, number>();
  /** The objects that no message points to, each with the time of its removal. */
  readonly #unreferenced = new Map<string, Entry<string>>();
  readonly #removals = new TimeQueue<string>();

  constructor(options: CollectorOptions) {
    this.#options = options;
  }

  /** An object is put before its message is sent, and the sender may die in between. */
  stored(key: string): void {
    if (key.startsWith('transit/') && !this.#references.has(key)) this.#removeIn(key, LONGEST_INVOCATION_MS);
  }

  enqueued(body: string): void {
    const key = keyIn(body);
    if (key === undefined) return;
    this.#references.set(key, (this.#references.get(key) ?? 0) + 1);
    this.#cancelRemoval(key);
  }

  /** A message that moves to another queue must be `enqueued` there first. */
  dequeued(body: string): void {
    const key = keyIn(body);
    if (key !== undefined) this.#dereference(key);
    this.#removeDueBy(this.#options.now());
  }

  /** Such an object is of use only to an invocation of this run. */
  isUnreferenced(key: string): boolean {
    return this.#unreferenced.has(key);
  }

  /** Only while no invocation is under way. */
  removeUnreferenced(): void {
    this.#removeDueBy(Infinity);
  }

  #dereference(key: string): void {
    const left = this.#references.get(key)! - 1;
    if (left > 0) return void this.#references.set(key, left);
    this.#references.delete(key);
    this.#removeIn(key, this.#options.hasStragglers ? LONGEST_INVOCATION_MS : 0);
  }

  #removeIn(key: string, delayMs: number): void {
    this.#cancelRemoval(key);
    this.#unreferenced.set(key, this.#removals.add(this.#options.now() + delayMs, key));
  }

  #cancelRemoval(key: string): void {
    this.#removals.remove(this.#unreferenced.get(key));
    this.#unreferenced.delete(key);
  }

  #removeDueBy(atMs: number): void {
    for (let due; (due = this.#removals.first()) && due.atMs <= atMs;) {
      this.#cancelRemoval(due.value);
      this.#options.remove(due.value);
    }
  }
}
