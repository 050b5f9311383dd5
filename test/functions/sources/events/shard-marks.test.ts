import { expect, test } from 'vitest';
import { SourceProgress } from '../../../../functions/progress/source-progress.js';
import { Meter } from '../../../../infra/local/services/meter.js';
import { MockTable } from '../../../../infra/local/services/mock-table.js';

test("an invocation that outlives its deadline does not set back the shard's mark", async () => {
  let nowMs = 0;
  const now = () => nowMs;
  const progress = new SourceProgress(
    { state: new MockTable({ now, meter: new Meter() }), clock: { now } },
    'spout',
  );
  async function markAt(atMs, position, deadlineMs) {
    nowMs = atMs;
    await progress.setShard('shard', position, atMs, deadlineMs);
    return (await progress.read()).shards.get('shard');
  }
  expect(await markAt(71_000, 20n, 130_000)).toBe(20n);
  expect(await markAt(72_000, 10n, 60_000)).toBe(20n);
  // The next invocation's clock may be a little behind.
  expect(await markAt(70_500, 30n, 129_500)).toBe(30n);
});
