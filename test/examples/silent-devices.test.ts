import { FailedError } from 'stormless';
import { KinesisSpout } from 'stormless/connectors';
import { expect, test, vi } from 'vitest';
import topology, { Watch } from '../../examples/silent-devices/topology.js';
import { captureOutput, MINUTE, start } from '../functions/windows/harness.js';

const alerted = (run) => run.resource('alerts').rows.map(({ device }) => device);

async function reportFor(run, minutes, devices) {
  for (let minute = 0; minute < minutes; minute++) {
    await run.feed(
      'readings',
      devices.map((device) => ({ device })),
      { key: 'device' },
    );
    await run.advance(MINUTE);
  }
}

test('a device is reported once, seconds after its five minutes of silence', async () => {
  const run = await start(topology);
  await reportFor(run, 1, ['quiet', 'chatty']);
  await reportFor(run, 4, ['chatty']);
  expect(alerted(run)).toEqual([]);
  await run.advance(10_000);
  expect(alerted(run)).toEqual(['quiet']);
  await reportFor(run, 7, ['chatty']);
  expect(alerted(run)).toEqual(['quiet']);
});

test.each([
  ['spout', KinesisSpout.prototype, 'read'],
  ['bolt', Watch.prototype, 'execute'],
])(
  'a ten-minute outage of the %s alerts on no device but the one that fell silent',
  async (_part, owner, method) => {
    captureOutput();
    const run = await start(topology);
    await reportFor(run, 2, ['a', 'b', 'c', 'quiet']);
    const outage = vi.spyOn(owner as Watch, method as 'execute').mockImplementation(() => {
      throw new FailedError('outage');
    });
    await reportFor(run, 10, ['a', 'b', 'c']).finally(() => outage.mockRestore());
    expect(alerted(run)).toEqual([]);
    await reportFor(run, 6, ['a', 'b', 'c']);
    expect([alerted(run), run.deadLetters()]).toEqual([['quiet'], []]);
  },
);
