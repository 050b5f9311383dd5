const WINDOW_MS = 60_000;
const MAX_ERRORS_PER_WINDOW = 20;

/** Lets each distinct error through once a minute, so that a failing stream does not cost more in logs. */
export class ErrorLimiter {
  readonly #seen = new Set<string>();
  #windowEndMs = 0;
  #suppressed = 0;

  admits(key: string, nowMs: number): boolean {
    if (nowMs >= this.#windowEndMs) {
      this.#seen.clear();
      this.#windowEndMs = nowMs + WINDOW_MS;
    }
    const admitted = !this.#seen.has(key) && this.#seen.size < MAX_ERRORS_PER_WINDOW;
    if (admitted) this.#seen.add(key);
    else this.#suppressed++;
    return admitted;
  }

  /** How many were held back since the last call. */
  takeSuppressed(): number {
    const suppressed = this.#suppressed;
    this.#suppressed = 0;
    return suppressed;
  }
}
