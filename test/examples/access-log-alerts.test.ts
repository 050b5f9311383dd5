import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import topology from '../../examples/access-log-alerts/topology.js';
import { submit } from './surroundings.js';

const entries = (count, time, target, status = 502) =>
  `192.0.2.7 - - [01/Jan/2030:${time}] "GET ${target} HTTP/1.1" ${status} 157 "-" "curl/8"\n`.repeat(count);
const alert = (path, time) => ({ path, minute: `2030-01-01T${time}:00.000Z`, errors: 5 });
const byPath = (a, b) => a.path.localeCompare(b.path);

test('five errors of one path in one minute raise one alert, across files and time zones', async () => {
  const running = await submit(topology);
  const quiet = entries(4, '10:16:00 +0000', '/cart') + entries(9, '10:15:01 +0000', '/home', 404);
  await running.feed('lines', [
    { key: 'access/web 1.log', body: entries(4, '10:15:59 +0000', '/cart?id=1') + quiet },
  ]);
  await running.drain();
  expect(running.resource('alerts').rows).toEqual([]);

  await running.advance(3_600_000);
  await running.feed('lines', [
    { key: 'access/web-2.log.gz', body: gzipSync(entries(8, '11:15:00 +0100', '/cart')) },
  ]);
  await running.drain();
  expect(running.resource('alerts').rows).toEqual([alert('/cart', '10:15')]);
  expect(running.deadLetters()).toEqual([]);
});

test('a line that is no log entry is dead-lettered, and the rest are counted', async () => {
  const running = await submit(topology);
  const body = `half a li\n\n${entries(5, '10:15:00 +0000', String.raw`/a\"b`)}`;
  await running.feed('lines', [{ key: 'access/a.log', body }]);
  await running.drain();
  expect(running.resource('alerts').rows).toEqual([alert(String.raw`/a\"b`, '10:15')]);
  expect(running.deadLetters()).toMatchObject([{ values: { line: 'half a li' } }]);
});

test.each([1, 2, 3])('faults neither raise a false alert nor lose a true one (seed %i)', async (seed) => {
  const running = await submit(topology, {
    seed,
    faults: { duplicate: 0.3, crash: 0.1, throttle: 0.1, lostReply: 0.1 },
  });
  const logs = Array.from({ length: 5 }, (_, n) => ({
    key: `access/${n}.log`,
    body: ['/a', '/b', ...(n > 0 ? ['/four-times'] : [])]
      .map((path) => entries(1, '10:15:00 +0000', path))
      .join(''),
  }));
  await running.feed('lines', [...logs, ...logs]);
  await running.drain();
  expect(running.resource('alerts').rows.sort(byPath)).toEqual([alert('/a', '10:15'), alert('/b', '10:15')]);
});
