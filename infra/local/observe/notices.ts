/** Past this many different lines, repeats are no longer recognised. */
const REMEMBERED_LINES = 10_000;
/** Different errors printed for one component. The rest are only counted. */
const ERRORS_PER_COMPONENT = 5;

/** Writes each line once, and at the end says how often it came again. */
export class Notices {
  readonly #write: (line: string) => void;
  readonly #repeats = new Map<string, number>();
  readonly #errorsByComponent = new Map<string, number>();

  constructor(write: (line: string) => void) {
    this.#write = write;
  }

  /** `more` is printed below the line, the first time. */
  say(line: string, more?: string): void {
    const repeats = this.#repeats.get(line);
    if (repeats === undefined) this.#write(more ? `${line}\n${more}` : line);
    if (repeats !== undefined || this.#repeats.size < REMEMBERED_LINES)
      this.#repeats.set(line, (repeats ?? -1) + 1);
  }

  sayError(component: string, line: string, more?: string): void {
    if (this.#repeats.has(line)) return this.say(line);
    const errors = (this.#errorsByComponent.get(component) ?? 0) + 1;
    this.#errorsByComponent.set(component, errors);
    if (errors <= ERRORS_PER_COMPONENT) this.say(line, more);
  }

  summarise(): void {
    for (const [line, repeats] of this.#repeats) {
      if (repeats > 0) this.#write(`${line} (${repeats + 1} times in all)`);
    }
    for (const [component, errors] of this.#errorsByComponent) {
      if (errors > ERRORS_PER_COMPONENT)
        this.#write(`[${component}] ${errors - ERRORS_PER_COMPONENT} more errors not shown`);
    }
    this.#repeats.clear();
    this.#errorsByComponent.clear();
  }
}
