import type { ErrorView } from './snapshot.js';
import { framesOf } from './text.js';

export const ERRORS_PER_COMPONENT = 10;

export interface Occurrence extends Omit<ErrorView, 'frames' | 'times' | 'lastAtMs'> {
  readonly atMs: number;
  /** Asked for only when shown, because mapping a stack to the source is slow. */
  readonly stack: () => string | undefined;
}

/** The latest different errors of each component, so that a noisy one does not push out the others'. */
export class RecentErrors {
  readonly #byComponent = new Map<string, Map<string, Occurrence & { readonly times: number }>>();

  /** Oldest first. */
  add(occurrence: Occurrence): void {
    const { component, phase, message } = occurrence;
    let kept = this.#byComponent.get(component);
    if (!kept) this.#byComponent.set(component, (kept = new Map<string, never>()));
    const key = `${phase} ${message}`;
    const times = (kept.get(key)?.times ?? 0) + 1;
    kept.delete(key);
    kept.set(key, { ...occurrence, times });
    if (kept.size > ERRORS_PER_COMPONENT) kept.delete(kept.keys().next().value!);
  }

  views(): ErrorView[] {
    return [...this.#byComponent.values()]
      .flatMap((kept) => [...kept.values()].reverse())
      .sort((left, right) => right.atMs - left.atMs)
      .map(({ stack, atMs, ...error }) => ({ ...error, lastAtMs: atMs, frames: framesOf(stack()) }));
  }
}
