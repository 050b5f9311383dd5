import type { IncomingMessage } from '../../../functions/runtime/ports.js';
import { decodeControl } from '../../../shared/wire/control.js';
import type { Dice } from '../dice.js';
import type { Faults } from './faults.js';

const LEAST_DELAY_MS = 50;

/** Which of the messages now being sent must not be duplicated. */
export type Sparing = 'none' | 'control' | 'all';

/**
 * Delays and duplicates. No message is duplicated twice. Nor is one that a duplicate caused and that
 * can come round again (a control message, or any on a cycle), or each round would double them for ever.
 */
export class MessageFaults {
  readonly #spared = new Set<string>();
  readonly #faults: Required<Faults>;
  readonly #dice: Dice;
  readonly #longestDelayMs: number;
  #sparing: Sparing = 'none';

  constructor(faults: Required<Faults>, dice: Dice, messageTimeoutMs: number) {
    this.#faults = faults;
    this.#dice = dice;
    this.#longestDelayMs = 2 * messageTimeoutMs;
  }

  /** Returns the new message's delay: short as a rule, now and then longer than a tree may live. */
  arriving(id: string, body: string): number {
    if (this.#sparing === 'all' || (this.#sparing === 'control' && decodeControl(body))) this.#spared.add(id);
    if (!this.#dice.chance(this.#faults.delay)) return 0;
    const exponent = this.#dice.next() / 2 ** 32;
    return Math.round(LEAST_DELAY_MS * (this.#longestDelayMs / LEAST_DELAY_MS) ** exponent);
  }

  sparingAfter(batch: readonly IncomingMessage[], onCycle: boolean): Sparing {
    if (!batch.some((message) => this.#spared.has(message.id))) return 'none';
    return onCycle ? 'all' : 'control';
  }

  sending<T>(sparing: Sparing, send: () => T): T {
    this.#sparing = sparing;
    try {
      return send();
    } finally {
      this.#sparing = 'none';
    }
  }

  /** What becomes of a message that its function has finished with. */
  fateOf(id: string): 'deleted' | 'redelivered' | 'copied' {
    if (this.#spared.delete(id) || !this.#dice.chance(this.#faults.duplicate)) return 'deleted';
    if (this.#dice.chance(0.5)) return 'copied';
    this.#spared.add(id);
    return 'redelivered';
  }
}
