// Gathers a `BatchBolt`'s tuples into batches, and finds out which tuples are to blame when one throws.
import { PermanentError } from '../../shared/base/errors.js';
import { FailedError } from '../../shared/base/failed-error.js';
import { isThenable } from '../../shared/base/thenable.js';
import { FILLS_BATCH, type BatchBolt } from '../../shared/model/batch-bolt.js';
import type { BatchOutputCollector } from '../../shared/model/collectors.js';
import { chunk } from '../runtime/collections.js';
import type { Execution } from './execution.js';
import type { InboundTuple } from './inbound-tuple.js';
import { PlainOperator } from './operator.js';
import type { Step } from './pass.js';

/** If so many tuples, picked at random, each fail alone too, that is an outage, and splitting would only add to it. */
const SAMPLES = 3;

/** What a call threw, which may be any value. */
interface Thrown {
  readonly error: unknown;
}

export class BatchOperator extends PlainOperator {
  readonly #batch: InboundTuple[] = [];

  constructor(private readonly step: Step) {
    super(step.task);
  }

  override process(tuple: InboundTuple): unknown {
    const result = super.process(tuple);
    return isThenable(result) ? result.then(() => this.#add(tuple)) : this.#add(tuple);
  }

  readonly runBatch = (): Promise<void> => {
    const batch = this.#batch.splice(0);
    return new BatchRun(this.step, batch).run(batch);
  };

  #add(tuple: InboundTuple): Promise<void> | undefined {
    if (!tuple.block.isData || tuple.settled) return undefined;
    this.#batch.push(tuple);
    return (this.task.bolt as BatchBolt)[FILLS_BATCH](this.#batch) ? this.runBatch() : undefined;
  }
}

/** Sees that each tuple of one batch ends acked or failed. */
class BatchRun {
  readonly #step: Step;
  readonly #execution: Execution;
  /** What each tuple had emitted from `execute`. */
  readonly #emitCounts: ReadonlyMap<InboundTuple, number>;
  #isServiceUp = false;

  constructor(step: Step, batch: readonly InboundTuple[]) {
    this.#step = step;
    this.#emitCounts = new Map(batch.map((tuple) => [tuple, tuple.emitCount]));
    this.#execution = step.task.execution!;
  }

  async run(batch: readonly InboundTuple[]): Promise<void> {
    const thrown = await this.#call(batch);
    if (!thrown) return;
    if (await this.#blamesRows(batch, thrown)) await this.#split(batch, thrown);
    else this.#fail(batch, thrown);
  }

  async #blamesRows(batch: readonly InboundTuple[], { error }: Thrown): Promise<boolean> {
    if (error instanceof PermanentError) return true;
    if (error instanceof FailedError && error.waitMs !== undefined) return false;
    // Most errors pass by themselves, so a first try is left to its retry. An untracked tuple gets none.
    if (batch.some(({ root }) => !root)) return true;
    if (!batch.some(({ root }) => root!.mayBeReplay)) return false;
    return (this.#isServiceUp ||= !(await this.#isOutage(batch)));
  }

  /** Gives the bolt those of `tuples` that are still open, and acks them if it returns. One that throws alone is failed. */
  async #call(tuples: readonly InboundTuple[]): Promise<Thrown | undefined> {
    const { task } = this.#step;
    const open = unsettled(tuples);
    if (open.length === 0) return undefined;
    // A tuple's emits get the same ids in each call, as they do in a replay, so none counts twice below.
    for (const tuple of open) tuple.emitCount = this.#emitCounts.get(tuple)!;
    try {
      await (task.bolt as BatchBolt).executeBatch(open, task.collectorFor(open[0]!) as BatchOutputCollector);
    } catch (error) {
      if (open.length === 1) this.#fail(open, { error });
      return { error };
    }
    for (const tuple of unsettled(tuples)) this.#execution.ack(tuple);
    return undefined;
  }

  async #isOutage(batch: readonly InboundTuple[]): Promise<boolean> {
    const { random } = this.#step.invocation.ports;
    for (let tried = 0; tried < SAMPLES; tried++) {
      const open = unsettled(batch);
      if (open.length === 0 || !this.#hasTime()) return false;
      const thrown = await this.#call([open[random.next() % open.length]!]);
      if (!thrown || thrown.error instanceof PermanentError) return false;
    }
    return true;
  }

  async #split(tuples: readonly InboundTuple[], { error }: Thrown): Promise<void> {
    const open = unsettled(tuples);
    for (const half of chunk(open, Math.ceil(open.length / 2) || 1)) {
      if (this.#hasTime()) await this.run(half);
      else {
        // Their sender goes on halving them.
        const { reason } = this.#execution.failureFrom(error);
        for (const tuple of unsettled(half)) this.#execution.fail(tuple, { kind: 'group', reason });
      }
    }
  }

  #fail(tuples: readonly InboundTuple[], { error }: Thrown): void {
    const open = unsettled(tuples);
    if (open.length > 0 && !(error instanceof FailedError)) this.#step.invocation.report('execute', error);
    const failure = this.#execution.failureFrom(error);
    for (const tuple of open) this.#execution.fail(tuple, failure);
  }

  #hasTime(): boolean {
    this.#step.budget.waited();
    return this.#step.budget.mayStart();
  }
}

function unsettled(tuples: readonly InboundTuple[]): InboundTuple[] {
  return tuples.filter(({ settled }) => !settled);
}
