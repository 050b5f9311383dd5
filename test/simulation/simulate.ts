import { simulateExact } from './exact/simulate.js';
import { simulateTime } from './time/simulate.js';
import { simulateTrees } from './trees.js';
import { drawInlining } from './inlining.js';

function simulateMoves(number: number, { inlining }) {
  return (number % 2 === 0 ? simulateTime : simulateExact)(number, { moving: true, inlining });
}

/** Seed 1 checks acking, seed 2 exactly-once, seed 3 event time, seed 4 rescaling, and so on in turn. */
export const FAMILIES = {
  trees: simulateTrees,
  exact: simulateExact,
  time: simulateTime,
  moves: simulateMoves,
};
export const FAMILY_COUNT = Object.keys(FAMILIES).length;

export function familyOf(seed: number) {
  return Object.keys(FAMILIES)[(seed - 1) % FAMILY_COUNT];
}

/**
 * Runs the scenario that a seed stands for, and lists the promises that were broken. Each family numbers its own
 * scenarios 1, 2, 3 and so on.
 */
export async function simulate(seed: number, inlining = drawInlining(seed)) {
  return {
    seed,
    inlining,
    ...(await FAMILIES[familyOf(seed)](Math.ceil(seed / FAMILY_COUNT), { inlining })),
  };
}

export function describeFailure({ seed, inlining, violations }) {
  return `Seed ${seed}: ${violations.slice(0, 3).join('; ')}\nReplay it with: npm run test:soak -- --from ${seed} --seeds 1 --inline ${inlining}`;
}
