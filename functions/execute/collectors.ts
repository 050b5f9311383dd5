// A call that comes too late is reported and not thrown: it comes from a callback, where a throw
// would kill the process and with it some other step.
import { TopologyError } from '../../shared/base/errors.js';
import { EMIT_AT, shortestOf, type Path, type PathCollector } from '../../shared/model/steps.js';
import { DEFAULT_STREAM } from '../../shared/model/tuple.js';
import { anchorsOf } from '../../shared/wire/ancestry.js';
import { isTuple } from '../../shared/wire/base-tuple.js';
import { failureOf } from '../acker/failures.js';
import { NO_TARGETS } from '../emit/route.js';
import { describeError } from '../runtime/user-code.js';
import type { Execution } from './execution.js';
import { InboundTuple } from './inbound-tuple.js';
import type { BoltTask } from './task.js';

const NO_TUPLES: readonly InboundTuple[] = [];
/** Stands for the task id of an emit that is not direct. */
const GROUPED = Symbol('grouped');

/** It has no fields, or V8 would not inline the making of a `BasicCollector`. */
abstract class Collector {
  protected abstract get task(): BoltTask;

  reportError(error: unknown): void {
    this.task.reportError(error);
  }

  flush(): Promise<void> {
    const flushed = this.task.execution?.flush() ?? Promise.resolve();
    // Storm's flush returns nothing, so a port does not await it. The step sees a failure by itself.
    flushed.catch(() => undefined);
    return flushed;
  }

  resetTimeout(tuple: unknown): void {
    const execution = this.executionOf(tuple, 'resetTimeout');
    for (const { root } of execution ? anchorsOf(tuple as InboundTuple) : [])
      execution!.extended.add(root.id);
  }

  /** Undefined for a tuple that no longer needs settling. */
  protected executionOf(tuple: unknown, method: string): Execution | undefined {
    const { execution, componentId } = this.task;
    if (tuple instanceof InboundTuple) {
      if (tuple.block.owner === execution) return execution;
      this.late(method);
    } else if (!isTuple(tuple)) {
      throw new TopologyError(
        `Bolt "${componentId}" called ${method} with something that is not a tuple it received.`,
      );
    }
    return undefined;
  }

  protected late(method: string): readonly number[] {
    this.task.complain(
      `Bolt "${this.task.componentId}" called ${method} after its step or its tuple had ended, so the call did ` +
        'nothing. Await the work in execute, and keep in state a tuple that must outlive its step.',
    );
    return NO_TARGETS.taskIds;
  }

  protected tooMany(form: string): TopologyError {
    return new TopologyError(
      `Bolt "${this.task.componentId}" gave emit too many arguments. This kind of bolt calls ${form}. ` +
        'The values are one record or one array.',
    );
  }

  protected send(
    execution: Execution,
    taskId: unknown,
    streamId: string,
    given: unknown,
    anchor: InboundTuple,
    more: readonly InboundTuple[],
    anchors?: readonly unknown[],
  ): readonly number[] {
    const route = this.task.routes.get(streamId);
    const direct = taskId === GROUPED ? undefined : route.chooseDirect(taskId);
    const keptIds = anchors && route.observed ? idsOfKept(anchors) : undefined;
    return execution.effects.emit(route, route.freeze(given, anchor), direct, anchor, more, keptIds).taskIds;
  }
}

/** One for each call, so that an async `execute` keeps its own anchor. */
export class BasicCollector extends Collector implements PathCollector {
  readonly #task: BoltTask;
  readonly #anchor: InboundTuple;

  constructor(task: BoltTask, anchor: InboundTuple) {
    super();
    this.#task = task;
    this.#anchor = anchor;
  }

  protected get task(): BoltTask {
    return this.#task;
  }

  emit(first: unknown, second?: unknown, third?: unknown): readonly number[] {
    return this.#emit(GROUPED, first, second, third);
  }

  emitDirect(taskId: unknown, first: unknown, second?: unknown, third?: unknown): readonly number[] {
    return this.#emit(taskId, first, second, third);
  }

  [EMIT_AT](path: Path, streamId: string, row: object): void {
    const places = shortestOf(path);
    const anchor = places.slice(0, -1).reduce((parent, place) => parent.child(place), this.#anchor);
    anchor.emitCount = places.at(-1) ?? 0;
    this.#emit(GROUPED, streamId, row, undefined, anchor);
  }

  #emit(
    taskId: unknown,
    first: unknown,
    second: unknown,
    third: unknown,
    anchor: InboundTuple = this.#anchor,
  ): readonly number[] {
    const { execution } = this.task;
    if (anchor.block.owner !== execution || this.#anchor.status !== 'open') return this.late('emit');
    const named = typeof first === 'string';
    const surplus = named ? third : second;
    const given = named ? second : first;
    if (surplus !== undefined) {
      const anchored = [given].flat().some(isTuple);
      throw this.tooMany(
        `emit([streamId,] values)${anchored ? ', with no anchor: it anchors by itself' : ''}`,
      );
    }
    return this.send(execution, taskId, named ? first : DEFAULT_STREAM, given, anchor, NO_TUPLES);
  }
}

export class RichCollector extends Collector {
  readonly #task: BoltTask;

  constructor(task: BoltTask) {
    super();
    this.#task = task;
  }

  protected get task(): BoltTask {
    return this.#task;
  }

  emit(...args: unknown[]): readonly number[] {
    return this.#emit(GROUPED, args);
  }

  emitDirect(taskId: unknown, ...args: unknown[]): readonly number[] {
    return this.#emit(taskId, args);
  }

  ack(tuple: InboundTuple): void {
    const execution = this.executionOf(tuple, 'ack');
    if (!execution || !tuple.block.isData || tuple.status === 'failed') return;
    if (tuple.status !== 'acked') return execution.ack(tuple);
    this.task.complain(`Bolt "${this.task.componentId}" acked a tuple twice. The second ack was ignored.`);
  }

  fail(tuple: InboundTuple, why?: unknown): void {
    const execution = this.executionOf(tuple, 'fail');
    if (!execution) return;
    const reason = `Bolt "${this.task.componentId}" failed the tuple${why === undefined ? '.' : `: ${describeError(why)}`}`;
    execution.fail(tuple, failureOf(why, reason));
  }

  #emit(taskId: unknown, args: readonly unknown[]): readonly number[] {
    const { execution } = this.task;
    if (!execution) return this.late('emit');
    const named = typeof args[0] === 'string';
    if (args[named ? 3 : 2] !== undefined) throw this.tooMany('emit([streamId,] [anchors,] values)');
    const streamId = named ? (args[0] as string) : DEFAULT_STREAM;
    const anchored = args.length > (named ? 2 : 1);
    const anchors = anchored ? args[named ? 1 : 0] : undefined;
    const given = args[Number(named) + Number(anchored)];
    if (anchors instanceof InboundTuple && anchors.block.owner === execution && !anchors.settled) {
      return this.send(execution, taskId, streamId, given, anchors, NO_TUPLES);
    }
    const all = listOf(anchors);
    const live = this.#liveAnchors(all);
    if (!live) return NO_TARGETS.taskIds;
    return this.send(execution, taskId, streamId, given, live[0] ?? execution.standIn(), live.slice(1), all);
  }

  /** Undefined if every anchor is from a step that has ended. */
  #liveAnchors(all: readonly unknown[]): InboundTuple[] | undefined {
    const { componentId, stateful } = this.task;
    const live = all.filter(
      (anchor): anchor is InboundTuple => this.executionOf(anchor, 'emit') !== undefined,
    );
    if (!stateful && live.some((anchor) => anchor.status === 'acked')) {
      this.task.complain(
        `Bolt "${componentId}" anchored to a tuple that it had acked. Emit first, then ack.`,
      );
    }
    const stale = all.filter((anchor) => anchor instanceof InboundTuple).length - live.length;
    return stale > 0 && stale === all.length ? undefined : live;
  }
}

function listOf(anchors: unknown): unknown[] {
  if (anchors === undefined || anchors === null) return [];
  const isList = typeof anchors === 'object' && Symbol.iterator in anchors;
  return [...new Set(isList ? (anchors as Iterable<unknown>) : [anchors])];
}

/** A tuple that has been read back from state is no longer an `InboundTuple`. */
function idsOfKept(anchors: readonly unknown[]): string[] {
  return anchors.flatMap((anchor) => (isTuple(anchor) && !(anchor instanceof InboundTuple) ? anchor.id : []));
}
