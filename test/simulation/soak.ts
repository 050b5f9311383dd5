// npm run test:soak [-- --from N --seeds N --only trees|exact|time|moves --inline off|on|switching --first]
import { inspect, parseArgs } from 'node:util';
import { describeFailure, familyOf, simulate } from './simulate.js';
import { INLINING } from './inlining.js';

const { values: flags } = parseArgs({
  options: {
    from: { type: 'string', default: '1' },
    seeds: { type: 'string', default: '20000' },
    /** Skip the seeds of the other families. */
    only: { type: 'string' },
    /** By default, each seed draws one of the three. */
    inline: { type: 'string' },
    /** Stop at the first seed that fails. */
    first: { type: 'boolean', default: false },
  },
});
const [from, seeds] = [Number(flags.from), Number(flags.seeds)];
if (flags.inline && !INLINING.includes(flags.inline))
  throw new Error(`--inline takes: ${INLINING.join(', ')}.`);
const totals = { passed: 0, failed: 0, rows: 0, failures: 0, letters: 0, inlined: 0 };

for (let seed = from; seed < from + seeds && !(flags.first && totals.failed > 0); seed++) {
  if (seed % 1000 === 0) console.error(`seed ${seed}`);
  if (flags.only && familyOf(seed) !== flags.only) continue;
  const outcome = await simulate(seed, flags.inline);
  if (seeds === 1) console.log(inspect(outcome, { depth: 5 }));
  if (outcome.violations.length > 0) console.log(describeFailure(outcome));
  totals[outcome.violations.length > 0 ? 'failed' : 'passed']++;
  for (const count of ['rows', 'failures', 'letters', 'inlined']) totals[count] += outcome[count];
}
console.log(
  `${totals.rows} spout tuples, ${totals.failures} failures on the way, ${totals.letters} dead letters, ${totals.inlined} run inline`,
);
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed > 0 || totals.passed === 0 ? 1 : 0;
