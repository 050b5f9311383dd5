import { simulateExact } from './exact/simulate.js';
import { simulateTrees } from './trees.js';

/**
 * Runs the scenario that a seed stands for, and lists the promises that were broken. Odd seeds check acking and
 * even seeds check exactly-once. Each family numbers its own scenarios 1, 2, 3 and so on.
 */
export async function simulate(seed: number) {
  const family = seed % 2 === 1 ? simulateTrees : simulateExact;
  return { seed, ...(await family(Math.ceil(seed / 2))) };
}

export function describeFailure({ seed, violations }) {
  return `Seed ${seed}: ${violations.slice(0, 3).join('; ')}\nReplay it with: npm run test:soak -- --from ${seed} --seeds 1`;
}
