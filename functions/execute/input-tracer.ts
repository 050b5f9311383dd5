import type { Failure } from '../acker/failures.js';
import { Tracer } from '../emit/tracer.js';
import type { Invocation } from '../runtime/invocation.js';
import type { InboundTuple } from './inbound-tuple.js';

/** Tells what one pass of a bolt does with its inputs. */
export class InputTracer {
  readonly #invocation: Invocation;
  readonly #tracer: Tracer;
  readonly #followed: InboundTuple[] = [];

  /** Undefined if nobody is listening. */
  static of(invocation: Invocation): InputTracer | undefined {
    const tracer = Tracer.of(invocation);
    return tracer && new InputTracer(invocation, tracer);
  }

  private constructor(invocation: Invocation, tracer: Tracer) {
    this.#invocation = invocation;
    this.#tracer = tracer;
  }

  executing(tuple: InboundTuple): void {
    this.#invocation.ports.monitor.tap?.executing?.(this.#invocation.task, tuple);
    if (this.#tracer.follows(tuple)) this.#followed.push(tuple);
  }

  repeated(tuple: InboundTuple): void {
    if (this.#tracer.follows(tuple)) this.#tracer.tell({ kind: 'handled', tuple, outcome: 'repeat' });
  }

  /** A failure is told at once, so that the tap has it before the tuple's sender hears of it. */
  failed(tuple: InboundTuple, failure: Failure): void {
    this.#tracer.failed('handled', tuple, failure, { anchors: tuple.anchors() });
  }

  /** An ack counts only once the pass has taken effect. */
  tookEffect(): void {
    for (const tuple of this.#followed)
      if (tuple.status === 'acked') this.#tracer.tell({ kind: 'handled', tuple, outcome: 'acked' });
  }
}
