// The scenarios that check exactly-once: counters, windows and joins, through long outages and full states.
import { LogReader } from '../../../functions/log/log-reader.js';
import { Dice } from '../../../infra/local/dice.js';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { componentOf } from '../../../shared/plan/lookup.js';
import { logPartition } from '../../../shared/plan/names.js';
import { times } from '../draw.js';
import { Mover } from '../moves.js';
import { drainWithin, unexpectedErrors } from '../runs.js';
import { drawScenario } from './draw.js';
import { Observer } from './observer.js';
import { drawRecords } from './records.js';
import { buildTopology } from './topology.js';
import { inlineCounter, withInlining } from '../inlining.js';

const REPEAT_AFTER_SECS = 2;
const SCHEDULE_SECS = 60;
/** From the last burst or the end of the outage. */
const LONGEST_RECOVERY_SECS = 3600;

/** Writes the event sources' records at their times. Scheduled spouts read theirs by the clock. */
async function produce(run, world, scenario) {
  const { sources, bursts, moves, horizonSecs } = scenario;
  const mover = new Mover(run, scenario);
  const advanceTo = (secs) => run.advance(Math.max(0, Math.ceil((secs - world.elapsedSecs()) * 1000)));
  const feed = async (records) => {
    for (const { id, sharded } of sources.filter(({ kind }) => kind !== 'scheduled')) {
      const rows = records.filter(({ source }) => source === id).map(({ values }) => values);
      await run.feeds.feed(id, rows, sharded ? { key: 'key' } : {});
    }
  };
  for (const { atSecs } of bursts) {
    const records = world.records.filter(({ writtenAtSecs }) => writtenAtSecs === atSecs);
    await advanceTo(atSecs);
    await feed(records);
    await advanceTo(atSecs + REPEAT_AFTER_SECS);
    await feed(records.filter(({ repeated }) => repeated));
  }
  if (moves) {
    await mover.finish();
    // The producer repeats itself once more, now to tasks that have other keys.
    if (2 * world.elapsedSecs() < horizonSecs) await feed(world.records.filter(({ repeated }) => repeated));
  }
  // A drain does not wake a spout that has run dry, so its schedule must do that once after the last burst.
  if (sources.some(({ kind }) => kind === 'scheduled'))
    await advanceTo(Math.ceil(bursts.at(-1).atSecs / SCHEDULE_SECS) * SCHEDULE_SECS + 1);
}

function drainInTime(run, world, { outage }) {
  const calmAtSecs = Math.max(outage?.untilSecs ?? 0, world.elapsedSecs());
  return drainWithin(run, calmAtSecs + LONGEST_RECOVERY_SECS - world.elapsedSecs());
}

/** A drain leaves them unfired. One that has been lost ends the wait too, and is found by the observer. */
async function awaitTimers(run) {
  const { tasks } = componentOf(run.plan, 'subject');
  const logs = times(tasks, (index) => new LogReader(logPartition('subject', index)));
  for (
    const untilMs = run.now() + LONGEST_RECOVERY_SECS * 1000;
    run.now() < untilMs;
    await run.advance(20_000)
  ) {
    for (const log of logs) await log.refresh(run.stored);
    if (logs.every(({ ledger }) => ledger.timers.entries.size === 0)) return;
  }
}

/** With a `pinned` scenario, the seed draws only the records and the course of the run. */
export async function simulateExact(
  seed: number,
  { pinned = undefined, moving = false, inlining = 'off' } = {},
) {
  const dice = new Dice(seed, moving ? 4_000_000 : 2_000_000);
  const scenario = pinned ?? drawScenario(dice, moving);
  const records = drawRecords(dice, scenario);
  const observer = new Observer(scenario, records);
  const world = { observer, dice, records, elapsedSecs: () => (run.now() - startMs) / 1000 };
  const inline = inlineCounter();
  const run = startLocalRun(withInlining(buildTopology(world, scenario), inlining, seed), {
    monitor: inline.monitor,
    seed,
    faults: scenario.faults,
    conf: {
      'stormless.dedup.horizon.secs': scenario.horizonSecs,
      'stormless.retry.max.age.secs': scenario.retryAgeSecs,
      'stormless.fuse': scenario.fuse,
      'topology.max.spout.pending': scenario.maxPending,
    },
    write: () => {},
  });
  const startMs = run.now();

  const violations = [];
  await produce(run, world, scenario)
    .then(() => drainInTime(run, world, scenario))
    .then(() => scenario.subject.timerSecs && awaitTimers(run))
    .catch((error) => violations.push(`did not drain: ${error.message}`));
  const tookSecs = world.elapsedSecs();
  await run.stop();

  const letters = await run.deadLetters();
  const state = new Map((await run.taskStates('subject')).flatMap((keys) => [...keys]));
  violations.push(...observer.violations(letters, state), ...unexpectedErrors(run, scenario));
  return {
    violations: [...new Set(violations)],
    ...scenario,
    tookSecs,
    inlined: inline.tuples,
    rows: records.length,
    failures: run.totals().reduce((sum, { failed }) => sum + failed, 0),
    letters: letters.length,
  };
}
