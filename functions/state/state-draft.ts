// What one step does to a task's keys, expiries and timers before it commits.
import type { MapKey } from '../../shared/wire/keys.js';
import type { Frozen } from '../../shared/wire/values.js';
import type { Invocation } from '../invocation.js';
import type { Changes } from './changes.js';
import { ABSENT, Draft } from './keyspace.js';
import type { Slot } from './keyspace.js';
import type { Ledger } from './ledger.js';

export type StateChanges = Pick<Changes, 'values' | 'expiries' | 'timers'>;

const WARNING_SHARE = 0.7;

export class StateDraft {
  readonly timers: Draft;
  readonly #values: Draft;
  readonly #expiries: Draft;
  readonly #invocation: Invocation;
  readonly #maxBytes: number;
  readonly #startBytes: number;
  /** Most state has no expiry, and then pays nothing for it. */
  #hasExpiries: boolean;

  constructor(invocation: Invocation, ledger: Ledger) {
    this.#invocation = invocation;
    this.#maxBytes = invocation.component.settings.maxStateBytes;
    this.#values = new Draft(ledger.values);
    this.#expiries = new Draft(ledger.expiries);
    this.timers = new Draft(ledger.timers);
    this.#hasExpiries = ledger.expiries.entries.size > 0;
    this.#startBytes = this.#sizeBytes;
    for (const { key } of ledger.expiries.dueBy(invocation.now())) this.delete(key);
    this.mark();
  }

  read(key: MapKey): Slot {
    return this.#hasExpired(key) ? ABSENT : this.#values.read(key);
  }

  *entries(): Generator<[MapKey, Frozen]> {
    for (const key of this.#values.keys()) {
      const value = this.#values.peek(key);
      if (value !== ABSENT && !this.#hasExpired(key)) yield [key, value];
    }
  }

  put(key: MapKey, value: Frozen, ttlMs: number | undefined): void {
    this.#writeWithinLimit(this.#values, key, value);
    if (ttlMs === undefined) return this.#clearExpiry(key);
    this.#hasExpiries = true;
    this.#expiries.write(key, this.#invocation.now() + ttlMs);
  }

  delete(key: MapKey): void {
    this.#values.write(key, ABSENT);
    this.#clearExpiry(key);
  }

  setTimer(key: MapKey, atMs: number): void {
    this.#writeWithinLimit(this.timers, key, atMs);
  }

  mark(): void {
    this.#values.mark();
    this.#expiries.mark();
    this.timers.mark();
  }

  undo(): void {
    this.#values.undo();
    this.#expiries.undo();
    this.timers.undo();
  }

  take(): StateChanges {
    const warningBytes = this.#maxBytes * WARNING_SHARE;
    if (this.#startBytes <= warningBytes && this.#sizeBytes > warningBytes) {
      const { task, ports } = this.#invocation;
      ports.monitor.log(
        task,
        'warn',
        `This task's state has passed ${WARNING_SHARE * 100}% of its limit. ${REMEDY}`,
      );
    }
    return {
      values: this.#values.takeDelta(),
      expiries: this.#expiries.takeDelta(),
      timers: this.timers.takeDelta(),
    };
  }

  get #sizeBytes(): number {
    return this.#values.sizeBytes + this.#expiries.sizeBytes + this.timers.sizeBytes;
  }

  #hasExpired(key: MapKey): boolean {
    if (!this.#hasExpiries) return false;
    const atMs = this.#expiries.peek(key);
    return atMs !== ABSENT && (atMs as number) <= this.#invocation.now();
  }

  #clearExpiry(key: MapKey): void {
    if (this.#hasExpiries && this.#expiries.peek(key) !== ABSENT) this.#expiries.write(key, ABSENT);
  }

  #writeWithinLimit(draft: Draft, key: MapKey, value: Frozen): void {
    const beforeBytes = draft.sizeBytes;
    draft.write(key, value);
    if (draft.sizeBytes <= beforeBytes || this.#sizeBytes <= this.#maxBytes) return;
    draft.undoLastWrite();
    const { component, taskIndex } = this.#invocation.task;
    throw new RangeError(
      `The state of task ${taskIndex} of "${component}" would pass its limit of ${this.#maxBytes} bytes. ${REMEDY}`,
    );
  }
}

const REMEDY =
  'Delete keys or give them a ttlSecs, or raise stormless.state.max.bytes along with the memory.';
