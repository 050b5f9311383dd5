import { expect, test } from 'vitest';
import { METERING, SILENCE } from './topologies.js';
import { topologyOf, viewing } from './viewed.js';

const silence = await topologyOf(SILENCE);

async function statusesOf(source, id) {
  const { components } = await source.snapshot();
  return components.find((each) => each.id === id).tasks.map(({ status }) => status?.label);
}

test('a task whose state is full says so, with its size', async () => {
  const { source, run, feed } = await viewing(silence, { conf: { 'stormless.state.max.bytes': 2000 } });
  await feed(
    'beats',
    Array.from({ length: 100 }, (_, at) => ({ device: `device-${at}` })),
  );
  await run.advance(20_000);
  const { tasks, maxStateBytes } = (await source.snapshot()).components.at(-1);
  expect(tasks[0].status).toMatchObject({ tone: 'bad', label: 'Full' });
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
  expect(await statusesOf(stopped.source, 'watch')).toEqual(['Overdue']);
  expect(await statusesOf(ended.source, 'watch')).toEqual(['Waiting']);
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
    expect([await statusesOf(source, 'each'), await statusesOf(source, 'all')]).toEqual([
      ['Waiting'],
      ['Waiting'],
    ]);
  }
});

test('a window below one whose output keeps failing is held back by that, and both say so', async () => {
  const chained = METERING.replace(
    /^usage.keyBy\('customer'\).window.*$/m,
    `usage.keyBy('customer').window({ tumbling: { minutes: 1 } }).aggregate('each', (of) => ({ units: of.sum('units') }))
      .toStream().repartition('post').map((row) => check(row.customer === 'bad' ? { units: 'busy' } : row))
      .keyBy().window({ tumbling: { minutes: 2 } }).aggregate('all', (of) => ({ units: of.sum('units') }));`,
  );
  const { source, run, feed } = await viewing(await topologyOf(chained));
  for (let id = 0; id < 30; id++) {
    await feed('usage', [
      { id, customer: id === 1 ? 'bad' : 'acme', at: Math.floor(run.now()), units: 1, note: '' },
    ]);
    await run.advance(10_000);
  }
  const { components } = await source.snapshot();
  const statusOf = (id) => components.find((each) => each.id === id).tasks[0].status;
  expect([statusOf('each').label, statusOf('all').label]).toEqual(['Retrying', 'Held back']);
  expect(statusOf('all').why).toContain('"each" is retrying');
});
