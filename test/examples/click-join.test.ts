import { completeTopology } from 'stormless/local';
import { expect, test } from 'vitest';
import topology from '../../examples/click-join/topology.js';
import { captureOutput, MINUTE, start } from '../functions/windows/harness.js';

const creditsOf = (run) =>
  run.resource('credits').rows.sort((left, right) => left.clickId.localeCompare(right.clickId));

test('a click is credited in either order of arrival, and reported after half an hour if it has no impression', async () => {
  const run = await start(topology);
  await run.feed('impressions', [{ impressionId: 'first', campaign: 'spring' }]);
  await run.feed('clicks', [
    { clickId: 'early', impressionId: 'second' },
    { clickId: 'stray', impressionId: 'none' },
  ]);
  await run.advance(20 * MINUTE);
  await run.feed('impressions', [{ impressionId: 'second', campaign: 'autumn' }]);
  await run.feed('clicks', [{ clickId: 'late', impressionId: 'first' }]);
  await run.advance(9 * MINUTE);
  expect(creditsOf(run)).toEqual([
    { clickId: 'early', impressionId: 'second', campaign: 'autumn' },
    { clickId: 'late', impressionId: 'first', campaign: 'spring' },
  ]);
  expect(run.resource('unmatched-clicks').rows).toEqual([]);
  await run.advance(5 * MINUTE);
  expect(run.resource('unmatched-clicks').rows).toEqual([{ clickId: 'stray', impressionId: 'none' }]);
  expect([run.state('attribute').size, run.failed('clicks'), run.errors()]).toEqual([0, [], []]);
});

test('every click is credited under duplicates, crashes and throttles', async () => {
  captureOutput();
  const impressions = Array.from({ length: 40 }, (_, n) => ({
    impressionId: `i${n}`,
    campaign: `c${n % 3}`,
  }));
  const clicks = Array.from({ length: 60 }, (_, n) => ({
    clickId: `k${n + 10}`,
    impressionId: `i${n % 25}`,
  }));
  const credits = clicks.map((click, n) => ({ ...click, ...impressions[n % 25] }));
  for (let seed = 1; seed <= 5; seed++) {
    const faults = { duplicate: 0.05, crash: 0.05, throttle: 0.05 };
    const run = await completeTopology(topology, { sources: { impressions, clicks }, seed, faults });
    expect(creditsOf(run)).toEqual(credits);
  }
});
