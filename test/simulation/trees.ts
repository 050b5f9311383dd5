// The scenarios that check acking: no false ack and no silent loss, on tuple trees of any shape.
import { Dice } from '../../infra/local/dice.js';
import { startLocalRun } from '../../infra/local/local-run.js';
import { drawCalmFaults, drawFaults, drawTopology } from './draw.js';
import { Observer } from './observer.js';
import { inlineCounter, withInlining } from './inlining.js';

/** Runs the topology and the faults that a seed stands for, and lists the promises that were broken. */
export async function simulateTrees(seed: number, { inlining = 'off' } = {}) {
  const dice = new Dice(seed, 1_000_000);
  const observer = new Observer();
  // In a calm run nothing may time out, which shows an acker that stalls as well as one that lies.
  const calm = seed % 4 === 0;
  const errorRate = calm || dice.chance(0.3) ? 0 : dice.between(1, 5) / 100;
  const { topology, rows, stateful, shape } = drawTopology(dice, observer, { calm, errorRate });
  const faults = calm ? drawCalmFaults(dice) : drawFaults(dice);
  const conf = {
    'stormless.retry.max.age.secs': dice.chance(0.5) ? 5 : 120,
    'stormless.fuse': dice.chance(0.5),
    'topology.max.spout.pending': dice.between(0, 16),
  };

  const violations: string[] = [];
  const inline = inlineCounter();
  const run = startLocalRun(withInlining(topology, inlining, seed), {
    monitor: inline.monitor,
    seed,
    faults,
    conf,
    write: () => {},
    tap: { emitted() {}, acked() {}, failed: (_task, _id, reason) => observer.reasons.push(reason) },
  });
  await run.drain().catch((error) => violations.push(`did not drain: ${error.message}`));
  await run.stop();

  const states = await Promise.all(stateful.map((id) => run.taskStates(id)));
  const committed = new Set(states.flat().flatMap((state) => [...state.keys()]));
  const letters = await run.deadLetters();
  violations.push(
    ...observer.violations(rows, committed, new Set(letters.map(({ values }) => values.serial))),
  );
  // Only a run that outlived its timeout may find that another has taken its place.
  const unexpected = run
    .errors()
    .filter(({ error }) => !/drawn error|has committed first|did not finish/.test(error.message));
  violations.push(...unexpected.map(({ error }) => `unexpected error: ${error.message}`));
  if (calm) violations.push(...observer.reasons.map((reason) => `failed in a calm run: ${reason}`));
  violations.push(...letters.filter(({ reason }) => !reason).map(() => 'a dead letter has no reason'));
  return {
    violations: [...new Set(violations)],
    faults,
    conf,
    shape,
    inlined: inline.tuples,
    rows: rows.length,
    failures: observer.reasons.length,
    letters: letters.length,
  };
}
