import type { ErrorView, ThrownView } from './snapshot.js';
import { placeOf } from './thrown.js';

export const ERRORS_PER_COMPONENT = 10;

/** Each component's latest errors, by where they were thrown, so that a noisy one does not push out the others. */
export class RecentErrors {
  readonly #byComponent = new Map<string, Map<string, ErrorView>>();

  /** Oldest first. */
  add(component: string, phase: string | undefined, thrown: ThrownView, atMs: number): void {
    const kept = this.#byComponent.get(component) ?? new Map<string, ErrorView>();
    this.#byComponent.set(component, kept);
    const place = `${phase} ${placeOf(thrown)}`;
    const times = (kept.get(place)?.times ?? 0) + 1;
    kept.delete(place);
    kept.set(place, { ...thrown, component, phase, place, times, lastAtMs: atMs });
    if (kept.size > ERRORS_PER_COMPONENT) kept.delete(kept.keys().next().value!);
  }

  views(): ErrorView[] {
    return [...this.#byComponent.values()]
      .flatMap((kept) => [...kept.values()].reverse())
      .sort((left, right) => right.lastAtMs - left.lastAtMs);
  }
}
