import type { Duration } from '../base/sizes.js';
import { TIME_FIELD } from '../model/steps.js';
import { AggregateBolt } from './bolts/aggregate-bolt.js';
import { DistinctBolt, TimedDistinctBolt } from './bolts/distinct-bolt.js';
import { JoinBolt, LEFT_INPUT, RIGHT_INPUT, type JoinSpec } from './bolts/join-bolt.js';
import { ProcessBolt, type ProcessSpec } from './bolts/process-bolt.js';
import { PLACEMENT, type Component } from './component.js';
import type { EventTime, Flow } from './flow.js';
import { Keys } from './rows/keys.js';
import { Site } from './rows/site.js';
import { Sums } from './rows/sums.js';
import { REVISION } from './rows/updates.js';
import { RowStream, throughBolt } from './stream.js';
import { RowTable, type TableSource } from './table.js';
import type { JoinOptions, Pace, Placement, Window } from './types.js';
import { WindowedRows } from './windowed-stream.js';

/** Of a table whose rows replace each other: what an aggregate with these keys reads in place of the rows. */
type Updates = (site: Site, keys: Keys) => Flow;

export class KeyedRows {
  readonly #flow: Flow;
  readonly #keys: Keys;
  readonly #updates: Updates | undefined;

  constructor(flow: Flow, fields: readonly string[], updates?: Updates) {
    const areNames = fields.every((field, at) => typeof field === 'string' && fields.indexOf(field) === at);
    if (!areNames)
      new Site('keyBy').require(
        false,
        "the names of different fields, as in keyBy('customer', 'day')",
        fields,
      );
    this.#flow = flow;
    this.#keys = new Keys(fields);
    this.#updates = updates;
  }

  aggregate(id: string, pick: unknown, options: Placement = {}): RowTable {
    const site = new Site('aggregate');
    const keys = this.#keys;
    const sums = new Sums(site, pick, [...keys.fields, REVISION]);
    const make = (): AggregateBolt => new AggregateBolt(keys, sums, source.showsPrevious);
    const component = this.#add(site, id, options, [], make);
    const source: TableSource = {
      flow: this.#flow.through(component),
      key: keys.fields,
      isWindowed: false,
      replaces: 'byKey',
      showsPrevious: false,
    };
    this.#counted(site).into(component, keys.grouping);
    return new RowTable(source);
  }

  window(window: Window): WindowedRows {
    const site = new Site('window');
    return new WindowedRows(site, () => this.#counted(site), this.#keys, window);
  }

  distinct(id: string, options: Placement & { within: Duration }): RowStream {
    const site = new Site('distinct');
    this.#refuseTable(site);
    const time = this.#flow.timeFor(site);
    const withinMs = site.ms('within', options?.within ?? null, 1)!;
    const make = (): DistinctBolt => new (time ? TimedDistinctBolt : DistinctBolt)(this.#keys, withinMs);
    const component = this.#add(site, id, options, ['within'], make, time);
    return this.#through(component);
  }

  join(id: string, other: unknown, options: JoinOptions = {}): RowStream {
    return this.#join(new Site('join'), id, other, options);
  }

  leftJoin(id: string, other: unknown, options: JoinOptions = {}): RowStream {
    return this.#join(new Site('leftJoin'), id, other, options);
  }

  process(id: string, processor: ProcessSpec['processor'], options: Placement = {}): RowStream {
    const site = new Site('process');
    this.#refuseTable(site);
    const { init, onRow, onTimer, ordered } = (processor ?? {}) as Readonly<
      Record<keyof typeof processor, unknown>
    >;
    site.checkSpelling(processor, PROCESSOR_MEMBERS);
    site.checkFunction(init, 'init');
    site.checkFunction(onRow, 'onRow');
    if (onTimer !== undefined) site.checkFunction(onTimer, 'onTimer');
    const time = ordered || onTimer ? this.#flow.timeFor(site) : undefined;
    if (ordered && !time) throw site.error('is ordered, which needs event time. Call withTime before keyBy.');
    const make = (): ProcessBolt =>
      new ProcessBolt({ site, keys: this.#keys, processor, isTimed: time !== undefined });
    return this.#through(this.#add(site, id, options, [], make, time));
  }

  through(id: string, bolt: unknown, options: Pace = {}): RowStream {
    return throughBolt(this.#flow, this.#keys.grouping, id, bolt, options);
  }

  #counted(site: Site): Flow {
    return this.#updates?.(site, this.#keys) ?? this.#flow;
  }

  #refuseTable(site: Site): void {
    if (this.#updates)
      throw site.error(
        "would take each revision of a table's row for a row of its own. If that is meant, call toStream() first.",
      );
  }

  #join(site: Site, id: string, other: unknown, options: JoinOptions): RowStream {
    site.require(other instanceof KeyedRows, "a keyed stream, as in other.keyBy('id')", other);
    const right = other as KeyedRows;
    for (const side of [this, right]) side.#refuseTable(site);
    if (right.#keys.fields.length !== this.#keys.fields.length)
      throw site.error(
        `has the key [${this.#keys.fields.join(', ')}] on the left and [${right.#keys.fields.join(', ')}] on the right. Give both as many fields.`,
      );
    const both = this.#flow.merge(site, right.#flow);
    const time = this.#flow.timeFor(site) && right.#flow.timeFor(site) && both.timeFor(site);
    const spec: JoinSpec = {
      left: this.#keys,
      right: right.#keys,
      isOuter: site.method === 'leftJoin',
      isTimed: time !== undefined,
      reachMs: reachOf(site, options, time !== undefined),
    };
    const expires = spec.reachMs.left < Infinity;
    if (spec.isOuter && !expires)
      throw site.error('must know when to give up on a match. Give it before and after, or keep.');
    const component = this.#add(
      site,
      id,
      options,
      JOIN_OPTIONS,
      () => new JoinBolt(spec),
      expires ? time : undefined,
    );
    this.#flow.into(component, spec.left.grouping, LEFT_INPUT);
    right.#flow.into(component, spec.right.grouping, RIGHT_INPUT);
    return new RowStream(both.through(component).withTime(time));
  }

  /** With `time`, the bolt has a watermark. */
  #add(
    site: Site,
    id: string,
    options: Placement,
    known: readonly string[],
    make: () => object,
    time?: EventTime,
  ): Component {
    return this.#flow.graph.add(site, id, options, [...known, ...PLACEMENT], {
      kind: 'bolt',
      make,
      adds: 'fields',
      wire: (bolt) => {
        bolt.exactlyOnce().rescalable({ routeOf: this.#keys.routeOf });
        if (time) bolt.eventTime(TIME_FIELD, { unit: 'ms', lag: { ms: time.lagMs + time.latenessMs } });
      },
    });
  }

  #through(component: Component): RowStream {
    this.#flow.into(component, this.#keys.grouping);
    return new RowStream(this.#flow.through(component));
  }
}

const PROCESSOR_MEMBERS = ['init', 'ordered', 'onRow', 'onTimer'];
const JOIN_OPTIONS = ['before', 'after', 'keep'];

function reachOf(site: Site, options: JoinOptions, isTimed: boolean): JoinSpec['reachMs'] {
  site.checkOptions(options, [...JOIN_OPTIONS, ...PLACEMENT]);
  const [beforeMs, afterMs] = [site.ms('before', options.before), site.ms('after', options.after)];
  const keepMs = site.ms('keep', options.keep, 1);
  if (beforeMs === undefined && afterMs === undefined)
    return { left: keepMs ?? Infinity, right: keepMs ?? Infinity };
  if (keepMs !== undefined)
    throw site.error('has an interval, which says how long rows are kept. Remove "keep".');
  if (!isTimed) throw site.error('has an interval, which needs event time. Call withTime on both streams.');
  return { left: afterMs ?? 0, right: beforeMs ?? 0 };
}
