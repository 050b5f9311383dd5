import type { Dice } from '../dice.js';
import type { Faults } from './faults.js';

const KINDS = ['crash', 'hang', 'zombie'] as const;
const REACH_FACTOR = 4;

/** What will befall one invocation. Each request has two boundaries: its sending and its reply. */
export interface Mishap {
  readonly kind: (typeof KINDS)[number];
  /** If the invocation has fewer, it strikes at the end, before the batch is deleted. */
  readonly atBoundary: number;
}

/**
 * An invocation may be far longer than those before it, as a spout's run is when it finds work. So the reach
 * grows for as long as a coin comes up heads, and no boundary is out of it.
 */
function drawBoundary(dice: Dice, usualBoundaries: number): number {
  let reach = usualBoundaries + 1;
  while (dice.chance(0.5)) reach *= REACH_FACTOR;
  return dice.between(0, reach - 1);
}

export function drawMishap(
  faults: Required<Faults>,
  dice: Dice,
  usualBoundaries: number,
): Mishap | undefined {
  const kind = KINDS.find((candidate) => dice.chance(faults[candidate]));
  return kind && { kind, atBoundary: drawBoundary(dice, usualBoundaries) };
}
