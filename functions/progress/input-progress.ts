// Turns marks into what the origins behind one input of a bolt can vouch for.
import { setting } from '../../shared/plan/config-schema.js';
import { componentOf, downstreamOf, hasClockHooks, nearestOrigins } from '../../shared/plan/lookup.js';
import { inputName } from '../../shared/plan/names.js';
import type { ComponentPlan, InputPlan, Plan } from '../../shared/plan/plan.js';
import { UNORDERED, type OriginProgress } from '../../shared/windows/input-clock.js';
import { LAST_PLACE } from '../../shared/windows/prefix-max.js';
import { longestHoldMs, type WindowSpec } from '../../shared/windows/spec.js';
import { firedOrigin } from '../log/mark.js';
import { groupBy } from '../runtime/collections.js';
import { originsOf, type Progress } from './origins.js';
import { handedOverByMs } from './shard-progress.js';
import { heldBehind, mergeWays, reasonOf, slowest, type Traced } from './traced.js';

export interface ProgressView {
  readonly plan: Plan;
  readonly bolt: ComponentPlan;
  readonly progress: readonly Progress[];
  readonly nowMs: number;
  readonly firstHeardAtMs: number;
  /** The bolt cannot afford to wait for a source with no order, and goes by what has arrived. */
  readonly isShortOfRoom: boolean;
  windowsOf(componentId: string): WindowSpec | undefined;
}

/** `heard` is the origins that the input has had tuples from. */
export function progressOfInput(
  view: ProgressView,
  name: string,
  heard: ReadonlySet<string>,
): OriginProgress[] {
  const inputs = view.bolt.inputs.filter(({ source, stream }) => inputName(source, stream) === name);
  return new Upstream(view, heard).behind(inputs);
}

class Upstream {
  readonly #view: ProgressView;
  readonly #heard: ReadonlySet<string>;
  readonly #marks: Map<string, Progress[]>;
  /** By component, so that each is looked at once, however many ways lead to it. */
  readonly #found = new Map<string, Traced[]>();

  constructor(view: ProgressView, heard: ReadonlySet<string>) {
    this.#view = view;
    this.#heard = heard;
    const marks = view.progress.map((mark) => forEventTime(view.plan, mark));
    this.#marks = groupBy(marks, ({ component }) => component);
  }

  /** The walk does not enter the bolt that asks, nor those in `apart`. */
  behind(inputs: readonly InputPlan[], apart: readonly ComponentPlan[] = []): Traced[] {
    const visited = new Set([this.#view.bolt, ...apart].map(({ id }) => id));
    const origins = nearestOrigins(this.#view.plan, inputs, visited).flatMap((component) => {
      if (!this.#found.has(component.id)) this.#found.set(component.id, this.#below(component));
      return this.#found.get(component.id)!;
    });
    return mergeWays(origins);
  }

  #below(component: ComponentPlan): Traced[] {
    const marks = this.#marksOf([component]);
    if (component.kind === 'spout') return marks.map((mark) => this.#ofSpout(component, mark));
    if (component.windowed) return this.#ofWindows(component, marks);
    if (component.onCycle || hasClockHooks(component)) return this.#ofReordering(component);
    return this.#through(component, marks);
  }

  #ofSpout(spout: ComponentPlan, mark: Progress): Traced {
    const own = { ...mark, reason: reasonOf(mark) };
    return mark.origin === UNORDERED ? { ...own, ...this.#ofWholeSource(spout, mark) } : own;
  }

  /** The mark of a source with shards stands for those that nobody knows of yet, and for redriven tuples. */
  #ofWholeSource(spout: ComponentPlan, mark: Progress): Partial<OriginProgress> {
    const { firstHeardAtMs, isShortOfRoom, nowMs } = this.#view;
    const trigger = spout.trigger!;
    if (trigger.type === 'kinesis')
      return mark.isListed ? { settled: LAST_PLACE, isOptional: true } : { settled: undefined };
    if (trigger.type === 'kafka') {
      // Partitions cannot be listed. At the start, the first invocation for one may have hung before it left a hold.
      const allHaveShown = nowMs > firstHeardAtMs + 2 * spout.settings.timeoutMs;
      return { settled: undefined, ...(allHaveShown && { caughtUpAtMs: handedOverByMs(spout, nowMs) }) };
    }
    if (isShortOfRoom) return { settled: LAST_PLACE };
    // Objects that come one after another may cover the same hours.
    return trigger.type === 's3' && trigger.readsObjects ? { settled: undefined } : {};
  }

  /** A window's task emits in order of time, so its settled batches count. While it has one open, it is not caught up. */
  #ofWindows(bolt: ComponentPlan, marks: readonly Progress[]): Traced[] {
    const idle = this.#slowestOf(originsOf(this.#view.plan, bolt));
    const busy = { caughtUpAtMs: -Infinity, reason: `"${bolt.id}" has windows yet to deliver` };
    const tasks = marks.map(({ component, origin, settled, caughtUpAtMs }) => ({
      component,
      origin,
      settled,
      ...(caughtUpAtMs < Infinity ? busy : idle),
    }));
    const origin = firedOrigin(bolt.id);
    if (!this.#heard.has(origin)) return tasks;
    // A window that fired in one task shows that all had their input up to then, so a quiet task holds nothing back.
    const fired = heldBehind({ ...slowest(tasks)!, origin, settled: LAST_PLACE }, marks);
    return [fired, ...tasks.map((task) => ({ ...task, isOptional: true }))];
  }

  /**
   * A bolt with ticks or timers may keep tuples back, and a cycle sends some round again. So the order of their origins
   * says nothing below it, and its output counts only when all above it is caught up.
   */
  #ofReordering(bolt: ComponentPlan): Traced[] {
    const bolts = this.#cycleOf(bolt);
    const marks = this.#marksOf(bolts);
    const above = this.behind(
      bolts.flatMap(({ inputs }) => inputs),
      bolts,
    );
    const timers = [
      ...above.filter(({ isEventTime }) => isEventTime),
      ...bolts.filter(({ eventTime }) => eventTime).map(eventTimersOf),
    ];
    return [
      ...this.#tasksOf(bolt).map((task) => ({ ...task, standsForAll: true })),
      ...timers.map((origin) => heldBehind(origin, marks)),
    ];
  }

  /** Any other stateful bolt passes its origins on, as far as its output from them is settled. */
  #through(bolt: ComponentPlan, marks: readonly Progress[]): Traced[] {
    const above = this.behind(bolt.inputs);
    const origins = above.map((origin) => heldBehind(origin, marks));
    const tasks = this.#tasksOf(bolt).map((task) => ({ ...task, isOptional: true }));
    if (!bolt.eventTime) return [...origins, ...tasks];
    const timers = heldBehind(eventTimersOf(bolt), marks);
    // If it emits only from its timers, which wait for its origins, nobody else need.
    const isPassedOn = ({ origin, standsForAll }: Traced): boolean =>
      standsForAll === true || this.#heard.has(origin) || marks.some(({ owed }) => owed?.has(origin) ?? true);
    const isOptional = !origins.some(isPassedOn) && this.#heard.has(timers.origin);
    return [...origins.map((each) => (isOptional ? { ...each, isOptional } : each)), ...tasks, timers];
  }

  /** A bolt's tasks, as origins of output with no order. */
  #tasksOf(bolt: ComponentPlan): Traced[] {
    const caughtUp = this.#slowestOf([...originsOf(this.#view.plan, bolt), bolt]);
    return this.#marksOf([bolt]).map(({ component, origin }) => ({
      component,
      origin,
      settled: undefined,
      ...caughtUp,
    }));
  }

  /** The bolt, and the stateful bolts on a cycle with it that passes no window. */
  #cycleOf(bolt: ComponentPlan): ComponentPlan[] {
    const { plan, bolt: reader } = this.#view;
    const below = new Set(bolt.onCycle ? downstreamOf(plan, bolt) : []);
    const found = new Set([bolt]);
    for (const { inputs } of found)
      for (const each of nearestOrigins(plan, inputs, new Set([reader.id])))
        if (below.has(each) && !each.windowed) found.add(each);
    return [...found];
  }

  #slowestOf(components: readonly ComponentPlan[]): Pick<Traced, 'caughtUpAtMs' | 'reason'> {
    const mark = slowest(this.#marksOf(components).map((each) => this.#allowingForWindows(each)));
    return { caughtUpAtMs: mark?.caughtUpAtMs ?? Infinity, reason: mark ? reasonOf(mark) : '' };
  }

  #marksOf(components: readonly ComponentPlan[]): Progress[] {
    return components.flatMap(({ id }) => this.#marks.get(id) ?? []);
  }

  #allowingForWindows(mark: Progress): Progress {
    const spec = mark.caughtUpAtMs < Infinity ? this.#view.windowsOf(mark.component) : undefined;
    if (!spec) return mark;
    return { ...mark, caughtUpAtMs: Math.min(mark.caughtUpAtMs, this.#view.nowMs) - longestHoldMs(spec) };
  }
}

/** Event time is stricter than a timer: where a timer would only fire early, it would make tuples late. */
function forEventTime(plan: Plan, mark: Progress): Progress {
  const { component, caughtUpAtMs, lastDryAtMs, bufferedFromMs = Infinity } = mark;
  if (lastDryAtMs === undefined) return { ...mark, caughtUpAtMs: Math.min(caughtUpAtMs, bufferedFromMs - 1) };
  // Only the user can tell a spout that never runs dry from a long backfill.
  const mayPresume =
    setting(componentOf(plan, component).conf, 'stormless.spout.max.backlog.secs') !== undefined;
  return mayPresume ? mark : { ...mark, caughtUpAtMs: lastDryAtMs };
}

/** Before the marks of the bolt's tasks hold it back. */
function eventTimersOf({ id }: ComponentPlan): Traced {
  const reason = `"${id}" has event timers yet to fire`;
  return {
    component: id,
    origin: firedOrigin(id),
    settled: LAST_PLACE,
    caughtUpAtMs: Infinity,
    reason,
    isEventTime: true,
  };
}
