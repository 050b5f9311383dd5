const WINDOW_MS = 60_000;
const MAX_ERRORS_PER_WINDOW = 20;
/** Errors from one line often differ only by an id, and would crowd out the rest. */
const MAX_ERRORS_PER_PLACE = 5;

/** Lets each distinct error through once a minute, so that a failing stream does not cost more in logs. */
export class ErrorLimiter {
  /** The messages let through, by where they were thrown. */
  readonly #seen = new Map<string, Set<string>>();
  #admitted = 0;
  #windowEndMs = 0;
  #suppressed = 0;

  admits(place: string, message: string, nowMs: number): boolean {
    if (nowMs >= this.#windowEndMs) {
      this.#seen.clear();
      this.#admitted = 0;
      this.#windowEndMs = nowMs + WINDOW_MS;
    }
    const messages = this.#seen.get(place) ?? new Set<string>();
    if (
      messages.has(message) ||
      messages.size >= MAX_ERRORS_PER_PLACE ||
      this.#admitted >= MAX_ERRORS_PER_WINDOW
    ) {
      this.#suppressed++;
      return false;
    }
    this.#seen.set(place, messages.add(message));
    this.#admitted++;
    return true;
  }

  /** How many were held back since the last call. */
  takeSuppressed(): number {
    const suppressed = this.#suppressed;
    this.#suppressed = 0;
    return suppressed;
  }
}
