import { TIME_FIELD } from '../model/steps.js';
import type { Row, Tuple } from '../model/tuple.js';
import { CALENDAR_UNITS, isTimeZone } from '../windows/windowed-bolt.js';
import { RevisingWindowBolt, WindowBolt } from './bolts/window-bolt.js';
import { PLACEMENT } from './component.js';
import type { Flow } from './flow.js';
import type { Keys } from './rows/keys.js';
import { Site } from './rows/site.js';
import { Sums } from './rows/sums.js';
import { LEFT_GROUP, REVISION, withoutMarks } from './rows/updates.js';
import { RowStream } from './stream.js';
import { RowTable, type TableSource } from './table.js';
import type { Placement, Window } from './types.js';

const LATE_STREAM = 'late';
const CALENDAR = ['calendar', 'timeZone'];
/** The options of each kind of window, of which the first names it. */
const KINDS = [['tumbling'], ['sliding', 'every'], ['session'], CALENDAR];

export class WindowedRows {
  readonly #site: Site;
  readonly #rows: () => Flow;
  readonly #keys: Keys;
  readonly #window: Window;

  constructor(site: Site, rows: () => Flow, keys: Keys, window: Window) {
    site.checkOptions(window, [...KINDS.flat(), 'allowedLateness', 'earlyEvery']);
    const given = KINDS.flat().filter((name) => name in window);
    site.require(
      KINDS.some((names) => String(names) === String(given)),
      '{ tumbling }, { sliding, every }, { session } or { calendar, timeZone }',
      window,
    );
    for (const [name, value] of Object.entries(window))
      if (!CALENDAR.includes(name)) site.ms(name, value, name === 'allowedLateness' ? 0 : 1);
    if ('calendar' in window) {
      const { calendar, timeZone } = window;
      site.require(CALENDAR_UNITS.includes(calendar), `'day', 'week' or 'month' as "calendar"`, calendar);
      site.require(isTimeZone(timeZone), `an IANA time zone such as 'Europe/Berlin' as "timeZone"`, timeZone);
    }
    this.#site = site;
    this.#rows = rows;
    this.#keys = keys;
    this.#window = window;
  }

  aggregate(
    id: string,
    pick: unknown,
    options: Placement & { late?: (rows: RowStream) => void } = {},
  ): RowTable {
    const site = new Site('aggregate');
    const [rows, keys, window] = [this.#rows(), this.#keys, this.#window];
    const time = rows.timeFor(this.#site);
    if (!time && (window.allowedLateness ?? options.late))
      throw this.#site.error('goes by the clock, where no row is late. Call withTime before keyBy.');
    // A correction from a window above must not be late here.
    const latenessMs = Math.max(
      this.#site.ms('allowedLateness', window.allowedLateness) ?? 0,
      time?.latenessMs ?? 0,
    );
    if ('calendar' in window)
      for (const timestamp of time?.timestamps ?? []) timestamp.dayZone ??= window.timeZone;

    const component = rows.graph.add(site, id, options, ['late', ...PLACEMENT], {
      kind: 'bolt',
      adds: 'fields',
      make() {
        const bolt = shaped(new (source.showsPrevious ? RevisingWindowBolt : WindowBolt)(keys, sums), window);
        if (window.earlyEvery) bolt.withEarlyFiring(window.earlyEvery);
        if (options.late) bolt.withLateTupleStream(LATE_STREAM);
        if (!time) return bolt;
        return bolt
          .withTimestampField(TIME_FIELD, { unit: 'ms' })
          .withLag({ ms: time.lagMs })
          .withAllowedLateness({ ms: latenessMs });
      },
      wire: (bolt) => void (source.showsPrevious && bolt.rescalable({ routeOf: keys.routeOf })),
    });
    const sums = new Sums(site, pick, [...keys.fields, 'start', 'end', REVISION]);
    const revises = latenessMs > 0 || window.earlyEvery !== undefined;
    const source: TableSource = {
      flow: rows.through(component).withTime(time && { lagMs: 0, latenessMs, timestamps: [] }),
      key: [...keys.fields, 'start'],
      isWindowed: true,
      replaces: !revises ? 'never' : 'session' in window ? 'bySpan' : 'byKey',
      showsPrevious: false,
    };
    rows.into(component, keys.grouping);
    if (options.late !== undefined) {
      site.checkFunction(options.late, 'late');
      const late = rows.through(component, component.branchOf(LATE_STREAM)).withTime(undefined);
      options.late(new RowStream(late.apply({ site, gives: 'rows', call: lateRowsOf })));
    }
    return new RowTable(source);
  }
}

function shaped(bolt: WindowBolt, window: Window): WindowBolt {
  if ('tumbling' in window) return bolt.withTumblingWindow(window.tumbling);
  if ('sliding' in window) return bolt.withWindow(window.sliding, window.every);
  if ('session' in window) return bolt.withSessionWindow(window.session);
  return bolt.withCalendarWindow(window.calendar, { timeZone: window.timeZone });
}

/** A note that a table's row has left its group is no row of the user's. */
function lateRowsOf({ late_tuple: tuple }: Row): Row[] {
  const { record } = tuple as Tuple;
  return LEFT_GROUP in record ? [] : [withoutMarks(record)];
}
