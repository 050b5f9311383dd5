import type { Dice } from '../dice.js';
import type { Faults } from './faults.js';

const KINDS = ['crash', 'hang', 'zombie'] as const;

/** What will befall one invocation. Each request has two boundaries: its sending and its reply. */
export interface Mishap {
  readonly kind: (typeof KINDS)[number];
  /** If the invocation has fewer, it strikes at the end, before the batch is deleted. */
  readonly atBoundary: number;
}

export function drawMishap(
  faults: Required<Faults>,
  dice: Dice,
  usualBoundaries: number,
): Mishap | undefined {
  const kind = KINDS.find((candidate) => dice.chance(faults[candidate]));
  return kind && { kind, atBoundary: dice.between(0, usualBoundaries) };
}
