import { expect, test } from 'vitest';
import topology from '../../examples/usage-metering/topology.js';
import { submit } from './surroundings.js';

const MINUTE_MS = 60_000;
const START_MS = Date.UTC(2030, 0, 1);
const timeAt = (minutes) => new Date(START_MS + minutes * MINUTE_MS).toISOString();
const usage = (eventId, minutes, units = 1, customer = 'acme') => ({
  eventId,
  customer,
  at: timeAt(minutes),
  units,
});
const byKey = (a, b) => `${a.hour}${a.customer}`.localeCompare(`${b.hour}${b.customer}`);

function billsOf(events) {
  const bills = {};
  for (const { customer, at, units } of events) {
    const hour = `${at.slice(0, 13)}:00:00.000Z`;
    const bill = (bills[hour + customer] ??= { customer, hour, events: 0, units: 0 });
    bill.events++;
    bill.units += units;
  }
  return Object.values(bills).sort(byKey);
}

test('an hour is billed once it is over, and usage that comes later is set aside', async () => {
  const running = await submit(topology, { startTime: START_MS + 60 * MINUTE_MS });
  await running.feed('usage', [usage('a', 0, 2), usage('b', 59.9, 3), usage('c', 60, 100)]);
  await running.advance(3 * MINUTE_MS);
  expect(running.resource('bills').rows).toEqual([]);
  await running.advance(12 * MINUTE_MS);
  const firstHour = [{ customer: 'acme', hour: timeAt(0), events: 2, units: 5 }];
  expect(running.resource('bills').rows).toEqual(firstHour);

  await running.feed('usage', [usage('b', 59.9, 3), usage('late', 30)]);
  await running.advance(MINUTE_MS);
  expect(running.resource('bills').rows).toEqual(firstHour);
  expect(running.resource('late-usage').rows).toEqual([{ late_tuple: usage('late', 30) }]);
});

test.each([1, 2])('bills are exact under producer retries and faults (seed %i)', async (seed) => {
  const faults = { duplicate: 0.1, crash: 0.05, throttle: 0.05, lostReply: 0.05, recycle: 0.1, zombie: 0.01 };
  const running = await submit(topology, { seed, faults });
  const sent = [];
  for (let minute = 0; minute < 150; minute += 10) {
    const fresh = Array.from({ length: 40 }, (_, n) =>
      usage(`${minute}/${n}`, minute, n, `customer-${n % 7}`),
    );
    // Some of these, and some of those ten minutes before, are sent twice.
    await running.feed('usage', [...fresh, ...fresh.slice(0, 10), ...sent.slice(-10)]);
    sent.push(...fresh);
    await running.advance(10 * MINUTE_MS);
  }
  await running.drain();
  expect(running.resource('bills').rows.sort(byKey)).toEqual(billsOf(sent));
  expect([running.resource('late-usage').rows, running.deadLetters()]).toEqual([[], []]);
});
