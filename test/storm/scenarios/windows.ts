/** A tuple is shown by its first value: a number in count windows, its timestamp in event time. */
import type { Emit, Scenario, Size, WindowedSpec } from '../scenario.js';
import { from, sink, spout, stream, tracked, upTo } from './parts.js';

type Window = WindowedSpec['window'];

const windowed = (window: Window, more: Partial<WindowedSpec> = {}): WindowedSpec => ({
  id: 'window',
  kind: 'windowed',
  inputs: [from('spout', 'global')],
  window,
  ...more,
});

const byCount = (name: string, length: number, slide: number, tuples: number): Scenario => ({
  name,
  components: [
    spout(tracked(...upTo(tuples).map((n) => n + 1))),
    windowed({ length: { count: length }, slide: { count: slide } }),
  ],
  views: ['windows'],
});

const stamped = (timestamps: number[]): Emit[] =>
  timestamps.map((at, index) => ({ values: [at], id: `${index}` }));

/** Unless `more` says otherwise, there is one watermark, after the last tuple. */
const byEventTime = (
  name: string,
  length: Size,
  slide: Size,
  timestamps: number[],
  more: Partial<Window> = {},
): Scenario => ({
  name,
  components: [
    spout(stamped(timestamps)),
    windowed({
      length,
      slide,
      timestampField: 'value',
      lateStream: 'late',
      watermarkAfter: [timestamps.length],
      ...more,
    }),
    sink(from('window', 'global', { stream: 'late' })),
  ],
  views: ['windows', 'received'],
});

const TEN = { ms: 10 };
const afterEach = (tuples: number) => ({ watermarkAfter: upTo(tuples).map((n) => n + 1) });

export const windows: Scenario[] = [
  byCount('a tumbling count window leaves the remainder unfired', 3, 3, 10),
  byCount('a sliding count window fires while partly filled', 5, 2, 9),
  byCount('a count window that slides by one', 3, 1, 5),
  byCount('a count window that slides further than its length', 2, 3, 9),
  byEventTime('a tumbling time window', TEN, TEN, [101, 105, 112, 119, 123, 135]),
  byEventTime(
    'a time window excludes its start and includes its end',
    TEN,
    TEN,
    [100, 101, 110, 111, 120, 121, 130],
  ),
  byEventTime('a sliding time window', { ms: 20 }, TEN, [103, 105, 107, 118, 126, 136, 151]),
  byEventTime(
    'a sliding time window whose length is no multiple of its slide',
    { ms: 25 },
    TEN,
    [101, 106, 114, 116, 127, 150],
  ),
  byEventTime('empty time windows are skipped', TEN, TEN, [101, 102, 175, 178, 260, 301]),
  byEventTime(
    'the lag holds a window open for tuples out of order',
    TEN,
    TEN,
    [101, 112, 108, 114, 109, 116, 123, 119, 136],
    {
      lag: { ms: 5 },
      ...afterEach(9),
    },
  ),
  byEventTime(
    'a tuple below the watermark is late, even if its window is open',
    TEN,
    TEN,
    [101, 115, 108, 113, 117, 131],
    afterEach(6),
  ),
  byEventTime('the lag decides what is late', TEN, TEN, [101, 118, 113, 112, 104, 140], {
    lag: { ms: 5 },
    ...afterEach(6),
  }),
  byEventTime('a time length with a count slide', TEN, { count: 2 }, [101, 103, 108, 112, 125, 126, 140]),
  byEventTime('a count length with a time slide', { count: 3 }, TEN, [101, 102, 103, 104, 115, 141]),
  byEventTime(
    'a count window in event time, with equal timestamps',
    { count: 3 },
    { count: 3 },
    [101, 102, 102, 102, 105, 106, 110],
  ),
  byEventTime(
    'trap: a tuple equal to the watermark is neither late nor shown',
    TEN,
    TEN,
    [105, 110, 110, 115, 125],
    afterEach(5),
  ),
  byEventTime('trap: an early arrival hides the older tuples behind it', TEN, TEN, [101, 125, 105, 115, 140]),
  {
    name: 'the watermark is that of the slowest stream',
    components: [
      spout(
        stamped([101, 112, 135, 104, 113]).map((emit, index) =>
          index < 3 ? emit : { ...emit, stream: 'slow' },
        ),
        { streams: [stream(), stream('slow')] },
      ),
      windowed(
        { length: TEN, slide: TEN, timestampField: 'value', lag: { ms: 0 }, ...afterEach(5) },
        { inputs: [from('spout', 'global'), from('spout', 'global', { stream: 'slow' })] },
      ),
    ],
    views: ['windows'],
  },
];

const table = (id: string, fields: string[], rows: unknown[][]) =>
  spout(
    rows.map((values, index) => ({ values, id: `${index}` })),
    { id, streams: [stream('default', ...fields)] },
  );

const USERS = table(
  'users',
  ['user', 'name', 'address'],
  [
    [1, 'one', { city: 'north' }],
    [2, 'two', { city: 'south' }],
    [3, 'three', { city: 'east' }],
    [null, 'nobody', { city: 'west' }],
  ],
);
const ORDERS = table(
  'orders',
  ['buyer', 'item', 'name'],
  [
    [1, 'pen', 'first'],
    [1, 'ink', 'second'],
    [2, 'pad', 'third'],
    [9, 'pen', 'fourth'],
  ],
);
const TO_ORDERS = { source: 'orders', key: 'buyer', prior: 'users' };

/** One count window holds every row, so the order of arrival does not matter. */
function joining(name: string, tables: (typeof USERS)[], join: WindowedSpec['join']): Scenario {
  const size = { count: tables.flatMap((source) => source.script).length };
  const inputs = tables.map((source) => from(source.id, 'global'));
  return {
    name,
    components: [
      ...tables,
      windowed({ length: size, slide: size }, { id: 'join', inputs, join }),
      sink('join'),
    ],
    views: ['received'],
  };
}

export const joins: Scenario[] = [
  joining('an inner join emits every matching pair', [USERS, ORDERS], {
    source: 'users',
    key: 'user',
    joins: [TO_ORDERS],
    select: 'user, name, orders:name, item',
  }),
  joining('a left join keeps unmatched rows, but not those with a null key', [USERS, ORDERS], {
    source: 'users',
    key: 'user',
    joins: [{ ...TO_ORDERS, left: true }],
    select: 'users:name, address.city, item',
  }),
  joining(
    "a third source is matched to its prior source's key",
    [
      USERS,
      ORDERS,
      table(
        'visits',
        ['visitor', 'page'],
        [
          [1, 'home'],
          [3, 'help'],
        ],
      ),
    ],
    {
      source: 'users',
      key: 'user',
      joins: [TO_ORDERS, { source: 'visits', key: 'visitor', prior: 'orders', left: true }],
      select: 'user, item, page',
    },
  ),
];
