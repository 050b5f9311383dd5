import { expect, test } from 'vitest';
import { METERING, SILENCE } from './topologies.js';
import { topologyOf, viewing } from './viewed.js';

const silence = await topologyOf(SILENCE);

async function standingsOf(source, id) {
  const { components } = await source.snapshot();
  return components.find((each) => each.id === id).tasks.map(({ standing }) => standing?.label);
}

test('a task whose state is full says so, with its size', async () => {
  const { source, run, feed } = await viewing(silence, { conf: { 'stormless.state.max.bytes': 2000 } });
  await feed(
    'beats',
    Array.from({ length: 100 }, (_, at) => ({ device: `device-${at}` })),
  );
  await run.advance(20_000);
  const { tasks, maxStateBytes } = (await source.snapshot()).components.at(-1);
  expect(tasks[0].standing).toMatchObject({ tone: 'bad', label: 'Full' });
  expect(tasks[0].stateBytes / maxStateBytes).toBeGreaterThan(0.9);
});

test('a task that does not wake is overdue, but not in a run that has ended', async () => {
  const [stopped, ended] = [await viewing(silence), await viewing(silence)];
  for (const { run, feed } of [stopped, ended]) {
    await feed('beats', [{ device: 'd' }]);
    await run.advance(10_000);
    run.pauseAllBut('check');
  }
  ended.source.end();
  for (const { run } of [stopped, ended]) await run.advance({ minutes: 5 });
  expect(await standingsOf(stopped.source, 'watch')).toEqual(['Overdue']);
  expect(await standingsOf(ended.source, 'watch')).toEqual(['Waiting']);
});

test('a monthly window below early results only waits for the windows above it', async () => {
  const chained = METERING.replace(
    /^usage.keyBy\('customer'\).window.*$/m,
    `usage.keyBy('customer').window({ calendar: 'month', timeZone: 'UTC', earlyEvery: { seconds: 10 } }).aggregate('each', (of) => ({ units: of.sum('units') }))
      .keyBy().window({ calendar: 'month', timeZone: 'UTC' }).aggregate('all', (of) => ({ units: of.sum('units') }));`,
  );
  const { source, run, feed } = await viewing(await topologyOf(chained));
  for (let minute = 0; minute < 10; minute++) {
    await feed('usage', [{ id: minute, customer: 'acme', at: Math.floor(run.now()), units: 1, note: '' }]);
    await run.advance(minute % 2 ? 20_000 : 200_000);
    expect([await standingsOf(source, 'each'), await standingsOf(source, 'all')]).toEqual([
      ['Waiting'],
      ['Waiting'],
    ]);
  }
});
