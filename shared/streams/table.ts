import { show } from '../base/show.js';
import { isThenable } from '../base/thenable.js';
import { construct, type ClassOrFactory } from '../model/instances.js';
import type { Row } from '../model/tuple.js';
import { TAKE_KEY, type TableKey } from '../plan/traits.js';
import { withField } from '../wire/records.js';
import type { Flow } from './flow.js';
import { KeyedRows } from './keyed-stream.js';
import { Keys } from './rows/keys.js';
import { Site } from './rows/site.js';
import { LEFT_GROUP, PREVIOUS, REVISION, ROW_ID, withoutMarks } from './rows/updates.js';
import { RowStream } from './stream.js';
import type { Pace } from './types.js';

/** What an aggregate emits. */
export interface TableSource {
  readonly flow: Flow;
  readonly key: readonly string[];
  /** Its results are those of windows, and have an `end` that is the same in each revision. */
  readonly isWindowed: boolean;
  /** Which earlier results a result replaces. A session replaces those that begin in its span. */
  readonly replaces: 'never' | 'byKey' | 'bySpan';
  /** Set by a step below, if a row may move from one of its groups to another. */
  showsPrevious: boolean;
}

/** The maps since the aggregate, as one function. */
interface View {
  readonly site: Site;
  readonly of: (result: Row) => Row;
}

export class RowTable {
  readonly #source: TableSource;
  readonly #view: View | undefined;
  #stream: RowStream | undefined;

  constructor(source: TableSource, view?: View) {
    this.#source = source;
    this.#view = view;
  }

  map(fn: (row: Row) => unknown): RowTable {
    const site = new Site('map');
    site.checkFunction(fn);
    const of = (result: Row): Row => {
      const { [REVISION]: revision, ...row } = this.#rowOf(result);
      const mapped = fn(row);
      if (typeof mapped === 'object' && mapped !== null && !Array.isArray(mapped) && !isThenable(mapped))
        return withField(mapped as Row, REVISION, revision);
      throw site.error(
        `must make records at once, but made ${show(mapped)}. For async work, call toStream() first.`,
      );
    };
    return new RowTable(this.#source, { site, of });
  }

  toStream(): RowStream {
    const site = this.#view?.site ?? new Site('toStream');
    return (this.#stream ??= new RowStream(
      this.#source.flow.apply({ site, gives: 'row', call: (result) => this.#rowOf(result) }),
    ));
  }

  to(id: string, sink: unknown, options?: Pace): void {
    const { key, replaces, isWindowed } = this.#source;
    // A map may have made text of a window's bounds.
    const numbers = isWindowed && !this.#view ? ['start', 'end'] : [];
    const make = (): unknown => {
      const made = construct(sink as ClassOrFactory<{ [TAKE_KEY]?(table: TableKey): void } | undefined>);
      made?.[TAKE_KEY]?.({ key, version: REVISION, revises: replaces !== 'never', numbers });
      return made;
    };
    const rows = this.#view ? this.toStream().map(withNulls) : this.toStream();
    // Growing sessions have no key by which one would replace another.
    rows.to(id, typeof sink === 'function' && replaces !== 'bySpan' ? make : sink, options);
  }

  forEach(id: string, fn: (row: Row) => unknown, options?: Pace): void {
    this.toStream().forEach(id, fn, options);
  }

  keyBy(...fields: string[]): KeyedRows {
    const { flow } = this.toStream();
    return new KeyedRows(
      flow,
      fields,
      this.#source.replaces === 'never' ? undefined : (site, keys) => this.#updatesBy(site, keys),
    );
  }

  #rowOf(result: Row): Row {
    return this.#view ? this.#view.of(result) : PREVIOUS in result ? withoutMarks(result) : result;
  }

  /** Each result with the id of its row, and for the group that it has left, if any, a note of that. */
  #updatesBy(site: Site, groups: Keys): Flow {
    const source = this.#source;
    if (source.replaces === 'bySpan')
      throw site.error(
        'cannot follow sessions that grow and merge. Remove allowedLateness and earlyEvery from the sessions.',
      );
    if (site.method === 'window' && !source.isWindowed)
      throw site.error(
        'cannot follow a running aggregate, whose results belong to no one time. Put the window first.',
      );
    const fixed = source.isWindowed ? [...source.key, 'end'] : source.key;
    source.showsPrevious ||= groups.fields.some(
      (field) => this.#view !== undefined || !fixed.includes(field),
    );
    const rows = new Keys(source.key);
    const call = (result: Row): Row[] => {
      const update = withField(this.#rowOf(result), ROW_ID, rows.idOf(result) ?? null);
      const before = result[PREVIOUS] && this.#rowOf(result[PREVIOUS] as Row);
      if (!before || Object.is(groups.idOf(before as Row), groups.idOf(update))) return [update];
      return [
        update,
        {
          ...groups.rowOf(groups.of(before as Row)),
          [REVISION]: result[REVISION],
          [ROW_ID]: update[ROW_ID],
          [LEFT_GROUP]: true,
        },
      ];
    };
    return source.flow.apply({ site: this.#view?.site ?? site, gives: 'rows', call });
  }
}

/** An undefined field would not reach a sink, which would then keep the value of an earlier revision. */
function withNulls(row: Row): Row {
  return Object.fromEntries(Object.entries(row).map(([field, value]) => [field, value ?? null]));
}
