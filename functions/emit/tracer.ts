import { anchorName } from '../../shared/wire/ancestry.js';
import { DetachedTuple } from '../../shared/wire/base-tuple.js';
import type { Emission } from '../../shared/wire/emission.js';
import { hashOfMessageId, setChild, type Hash96, type Lineage } from '../../shared/wire/lineage.js';
import type { Failure } from '../acker/failures.js';
import type { Environment } from '../runtime/handler.js';
import type { TaskRef } from '../runtime/ports.js';
import {
  logsValues,
  TUPLE_EVENT_VERSION,
  valuesOf,
  type TracedTuple,
  type TupleEvent,
} from '../runtime/tuple-events.js';
import { idSaltOf, tupleIdOf } from './tuple-ids.js';

/** Tells what happens to one task's tuples: to the tap of a local run, and under `topology.debug` to the log. */
export class Tracer {
  readonly #environment: Environment;
  readonly #task: TaskRef;
  /** By stream. Hashing a salt anew for each acked tuple would be slow. */
  readonly #salts = new Map<string, Hash96>();

  /** Undefined if nobody is listening. */
  static of({
    environment,
    task,
  }: {
    readonly environment: Environment;
    readonly task: TaskRef;
  }): Tracer | undefined {
    const { component, ports } = environment;
    return component.settings.debug || ports.monitor.tap?.traced ? new Tracer(environment, task) : undefined;
  }

  private constructor(environment: Environment, task: TaskRef) {
    this.#environment = environment;
    this.#task = task;
  }

  follows(tuple: Lineage): boolean {
    const { component, ports } = this.#environment;
    return component.settings.debug || (ports.monitor.tap?.follows?.(tuple) ?? true);
  }

  /** A failure is told whether or not its tuple is followed. */
  failed(
    kind: TupleEvent['kind'],
    tuple: TracedTuple,
    failure: Failure,
    more: Pick<TupleEvent, 'anchors' | 'messageId'>,
  ): void {
    const { reason, thrown } = failure;
    this.tell({
      kind,
      tuple,
      outcome: failure.kind === 'busy' ? 'refused' : 'failed',
      reason,
      thrown,
      ...more,
    });
  }

  /** For the sender of a batch, when the tuple at `index` has failed somewhere below. */
  failedBelow(emission: Emission, failure: Failure, rootId: string, index: number): void {
    const { messageId } = emission;
    this.failed('settled', this.#tupleOf(emission), failure, {
      messageId,
      anchors: [anchorName(rootId, index)],
    });
  }

  acked(emission: Emission): void {
    const stream = emission.stream.id;
    const salt =
      this.#salts.get(stream) ?? idSaltOf(this.#environment.component, this.#task.taskIndex, stream, 0);
    this.#salts.set(stream, salt);
    const lineage = { a: 0, b: 0, c: 0, slot: 0 };
    setChild(lineage, emission, salt, 0);
    if (!this.follows(lineage)) return;
    this.tell({ kind: 'settled', tuple: this.#tupleOf(emission), outcome: 'acked' });
  }

  deadLettered(emission: Emission, reason: string, recordId: string | undefined): void {
    const messageId = emission.stream.id === '' ? recordId : emission.messageId;
    this.tell({
      kind: 'settled',
      tuple: this.#tupleOf(emission),
      messageId,
      outcome: 'dead-lettered',
      reason,
    });
  }

  tell(event: TupleEvent): void {
    const { component, ports } = this.#environment;
    ports.monitor.tap?.traced?.(this.#task, event);
    if (component.settings.debug) this.#log(event);
  }

  #log({ kind, tuple, parents, copies, messageId, outcome, reason, thrown }: TupleEvent): void {
    const { id, source } = tuple;
    const { stream } = source;
    const message = outcome ? `Tuple ${id}: ${outcome}` : `Emitting on stream "${stream}" as tuple ${id}`;
    const hasValues = logsValues({ kind, outcome });
    const messageHash = hasValues && messageId !== undefined ? hashOfMessageId(messageId) : undefined;
    this.#environment.ports.monitor.log(this.#task, 'info', message, hasValues ? valuesOf(tuple) : thrown, {
      v: TUPLE_EVENT_VERSION,
      kind,
      id,
      stream,
      parents,
      copies,
      outcome,
      reason,
      ...(messageHash && { messageId, messageHash }),
    });
  }

  #tupleOf(emission: Emission): TracedTuple {
    const { component } = this.#environment;
    const { taskIndex } = this.#task;
    const { id: stream, fields } = emission.stream;
    const source = { component: component.id, task: component.firstTaskId + taskIndex, stream, fields };
    return new DetachedTuple(source, tupleIdOf(component, taskIndex, emission), emission.values);
  }
}
