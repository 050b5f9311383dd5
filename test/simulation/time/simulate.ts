// The scenarios that check event time: no record within its lag is late, windows fire by the watermark, also in a
// backlog, and each window's newest revision equals a plain computation.
import { Dice } from '../../../infra/local/dice.js';
import { startLocalRun } from '../../../infra/local/local-run.js';
import { groupBy } from '../exact/plain-windows.js';
import { Mover } from '../moves.js';
import { drainWithin, unexpectedErrors } from '../runs.js';
import { checkFirings, describe, hasFired } from './checks.js';
import { drawScenario, withMoves } from './draw.js';
import { dueWindows } from './due-windows.js';
import { plainWindows } from './plain-windows.js';
import { Producer } from './producer.js';
import { drawRecords, PADDED_RECORD_BYTES } from './records.js';
import { buildTopology } from './topology.js';
import { inlineCounter, withInlining } from '../inlining.js';

/** For windows that are due, and for the drain. */
const PATIENCE_SECS = 900;
/** No drawn failure lasts this long, so no tuple may be given up on. */
const RETRY_AGE_SECS = 3 * PATIENCE_SECS;

/** Four times what must be held at once, which is what the manual asks for. */
function smallLimit(records, scenario) {
  const lagMs = scenario.stages[0].lag * scenario.tickMs;
  const held = plainWindows(records, scenario)[0].map(({ ids, endMs }) => {
    const fromMs = Math.min(...ids.map((id) => records[id].values.at));
    return records.filter(({ values: { at } }) => at >= fromMs && at <= endMs + lagMs).length;
  });
  return 4 * Math.max(3, ...held) * PADDED_RECORD_BYTES;
}

async function awaitDueWindows(run, world, scenario, when) {
  // The clock closes the last windows only once it has made up for the lag, at a second a tick.
  const patienceMs = (PATIENCE_SECS + scenario.stages[0].lag) * 1000;
  let deadlineMs = run.now() + patienceMs;
  let waiting = dueWindows(world.producer, scenario);
  while (waiting.length > 0) {
    if (run.now() > deadlineMs && world.mover.isMoving) await world.mover.finish();
    if (world.mover.endedAtMs) deadlineMs = Math.max(deadlineMs, world.mover.endedAtMs + patienceMs);
    if (run.now() > deadlineMs)
      throw new Error(`${when}, the watermark did not fire ${describe(waiting[0])}`);
    await run.advance({ seconds: 2 });
    const firings = [...world.firings.values()];
    waiting = waiting.filter((window) => !hasFired(window, firings));
  }
}

async function play(run, world, scenario) {
  const { producer, records } = world;
  const inBurst = (index) => records.filter(({ burst }) => burst === index);
  for (const [index, { afterSecs, isBacklog }] of scenario.bursts.entries()) {
    await run.advance(afterSecs * 1000);
    await producer.write(inBurst(index));
    if (!isBacklog) continue;
    const lanes = [...groupBy(inBurst(index), ({ source, lane }) => `${source}/${lane}`).values()];
    producer.withheld = lanes
      .reduce((longest, lane) => (lane.length > longest.length ? lane : longest))
      .at(-1);
    await awaitDueWindows(run, world, scenario, 'in a backlog');
    producer.withheld = undefined;
  }
  await awaitDueWindows(run, world, scenario, 'after the last burst');
  await producer.write(inBurst(scenario.bursts.length));
  world.siblingIsDown = false;
  await world.mover.finish();
  // A drain does not wake a spout that has run dry, so its schedule must do that once more.
  if (scenario.sources.some(({ kind }) => kind === 'scheduled')) await run.advance({ seconds: 61 });
  await drainWithin(run, PATIENCE_SECS);
}

export async function simulateTime(seed: number, { moving = false, inlining = 'off' } = {}) {
  const dice = new Dice(seed, moving ? 4_000_000 : 3_000_000);
  const scenario = moving ? withMoves(dice, drawScenario(dice)) : drawScenario(dice);
  const records = drawRecords(dice, scenario);
  if (scenario.small) scenario.maxBytes = smallLimit(records, scenario);
  let serial = 0;
  const world = { dice, records, firings: new Map(), siblingIsDown: true, nextSerial: () => ++serial };
  const inline = inlineCounter();
  const run = startLocalRun(withInlining(buildTopology(world, scenario), inlining, seed), {
    monitor: inline.monitor,
    seed,
    faults: scenario.faults,
    conf: { 'stormless.retry.max.age.secs': RETRY_AGE_SECS, 'stormless.fuse': scenario.fuse },
    write: () => {},
  });
  world.mover = new Mover(run, scenario);
  world.producer = new Producer(run, scenario.sources);
  const startMs = run.now();

  const stall = await play(run, world, scenario).catch((error) => error.message);
  const tookSecs = (run.now() - startMs) / 1000;
  await run.stop();

  const letters = await run.deadLetters();
  const firings = [...world.firings.values()];
  const violations = [
    ...letters.map(({ values, reason }) => `record ${values.id ?? values.ids} was dead-lettered: ${reason}`),
    ...unexpectedErrors(run, scenario),
    ...(stall ? [stall] : checkFirings(plainWindows(records, scenario).flat(), firings, scenario.stages)),
  ];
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
