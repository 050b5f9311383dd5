export type HoldKind = 'promise' | 'callbacks' | 'sleeps';

/** What one environment's engine is waiting for from user code. */
export class Holds {
  #counts = { promise: 0, callbacks: 0, sleeps: 0 };
  readonly #changed: () => void;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** A promise that waits on `context.sleep` waits on nothing real. */
  get promise(): boolean {
    return this.#counts.promise > this.#counts.sleeps;
  }

  get callbacks(): boolean {
    return this.#counts.callbacks > 0;
  }

  /** Lasts until the result is called, or until `drop`. */
  take(kind: HoldKind, released?: () => void): () => void {
    const counts = this.#counts;
    let held = true;
    counts[kind]++;
    this.#changed();
    return () => {
      if (!held) return;
      held = false;
      counts[kind]--;
      this.#changed();
      released?.();
    };
  }

  drop(): void {
    this.#counts = { promise: 0, callbacks: 0, sleeps: 0 };
    this.#changed();
  }
}
