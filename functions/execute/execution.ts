// Calls a bolt for each tuple and sees that each ends acked or failed. Lambda freezes when the handler
// returns, so an execution outlives its tuples: it waits for them, and at its cutoff fails the rest.
import { FailedError } from '../../shared/base/failed-error.js';
import { isThenable } from '../../shared/base/thenable.js';
import { SYSTEM_COMPONENT, TICK_STREAM } from '../../shared/model/tuple.js';
import { leadsToWindow } from '../../shared/plan/lookup.js';
import { blankAncestry } from '../../shared/wire/ancestry.js';
import type { TupleSource } from '../../shared/wire/base-tuple.js';
import { setRandom } from '../../shared/wire/lineage.js';
import type { Frozen } from '../../shared/wire/values.js';
import { failureOf, Failures, type Failure } from '../acker/failures.js';
import type { Invocation } from '../runtime/invocation.js';
import { describeError } from '../runtime/user-code.js';
import { CutoffWait } from './cutoff-wait.js';
import { InboundTuple } from './inbound-tuple.js';
import { InputTracer } from './input-tracer.js';
import type { Effects } from './input.js';
import type { Operator } from './operator.js';
import type { Step } from './pass.js';
import type { BoltTask } from './task.js';
import type { TimeBudget } from './time-budget.js';

const TICK_SOURCE: TupleSource = {
  component: SYSTEM_COMPONENT,
  task: -1,
  stream: TICK_STREAM,
  fields: ['rate_secs'],
};
const NO_SALT = { a: 0, b: 0, c: 0 };

export class Execution {
  readonly failures: Failures;
  /** The roots whose timeout the bolt has restarted. */
  readonly extended = new Set<string>();
  /** Untracked tuples that were refused. Nobody would send them again, so they must be dead-lettered. */
  readonly refusedUntracked: { readonly tuple: InboundTuple; readonly reason: string }[] = [];
  readonly tracer: InputTracer | undefined;
  executed = 0;
  acked = 0;
  failed = 0;
  /** The latest failure, for a caller that runs one thing at a time. */
  lastFailure: Failure | undefined;
  readonly #invocation: Invocation;
  readonly #task: BoltTask;
  readonly #budget: TimeBudget;
  readonly #wait: CutoffWait;
  readonly #concurrency: number;
  readonly #name: string;
  /** Their `execute` has returned a promise that is still pending. */
  readonly #running = new Set<InboundTuple>();
  /** Their `execute` has ended, and the bolt has neither acked nor failed them. */
  readonly #held = new Set<InboundTuple>();
  /** What a call last threw. The tuples that the bolt still holds may have been waiting for that call. */
  #thrown: string | undefined;

  constructor(
    { invocation, task, budget }: Step,
    readonly effects: Effects,
    readonly operator: Operator,
  ) {
    const { plan, component } = invocation;
    this.failures = new Failures(component.id, () => operator.holdsLine || leadsToWindow(plan, component));
    this.tracer = InputTracer.of(invocation);
    this.#invocation = invocation;
    this.#task = task;
    this.#budget = budget;
    this.#wait = new CutoffWait(invocation.ports.clock, budget.cutoffMs);
    this.#concurrency = invocation.component.settings.concurrency;
    this.#name = `Bolt "${invocation.component.id}"`;
  }

  /** No more may start until `awaitRoom` has resolved. */
  get saturated(): boolean {
    return this.#running.size >= this.#concurrency;
  }

  /** A repeat is never refused, or it would be sent until its id was forgotten. */
  execute(tuple: InboundTuple, refusal: Failure | undefined): void {
    if (this.effects.isRepeat?.(tuple)) return this.tracer?.repeated(tuple);
    refusal ??= this.effects.refusalOf?.(tuple);
    if (refusal) return this.#refuse(tuple, refusal);
    this.effects.begin?.(tuple);
    this.executed++;
    try {
      this.tracer?.executing(tuple);
      this.#follow(tuple, this.operator.process(tuple));
    } catch (error) {
      this.#threw(tuple, error);
    }
  }

  /** Runs a hook that has no input, as if it were a tuple's `execute`. False if the cutoff came first. */
  async call(hook: (stand: InboundTuple) => unknown): Promise<boolean> {
    if (!(await this.awaitRoom())) return false;
    const stand = this.standIn();
    this.effects.begin?.();
    try {
      this.#follow(stand, hook(stand));
    } catch (error) {
      this.#threw(stand, error);
    }
    return this.awaitRoom();
  }

  tick(): Promise<boolean> {
    const bolt = this.#task.bolt!;
    return this.call((tick) =>
      bolt.onTick ? bolt.onTick(this.#task.collectorFor(tick)) : this.operator.process(tick),
    );
  }

  /** A tuple with no tree and a random id: a tick, or the parent of an unanchored emit. */
  standIn(): InboundTuple {
    const { ports, component } = this.#invocation;
    // V8 is several times slower if a property follows the spread.
    const parent = { ordinal: 0, ...blankAncestry() };
    setRandom(parent, ports.random);
    const columns: Frozen[][] = [[(component.settings.tickMs ?? 0) / 1000]];
    return new InboundTuple(
      { source: TICK_SOURCE, columns, salt: NO_SALT, owner: this, isData: false },
      0,
      parent,
    );
  }

  /** False if the cutoff came first. */
  async awaitRoom(): Promise<boolean> {
    if (!this.saturated) return true;
    this.#budget.waited();
    return this.#wait.until('promise', () => !this.saturated);
  }

  flush(): Promise<void> {
    return this.#wait.during(this.effects.flush?.() ?? Promise.resolve());
  }

  ack(tuple: InboundTuple): void {
    if (tuple.status === 'held') this.#release(tuple);
    tuple.status = 'acked';
    if (tuple.block.isData) this.acked++;
  }

  /** As in Storm, a failure counts even after an ack, while the tree is open. */
  fail(tuple: InboundTuple, why: Failure): void {
    if (tuple.status === 'failed') return;
    if (tuple.status === 'held') this.#release(tuple);
    // A tuple that found the state full is not to blame, however the bolt dealt with that.
    const failure = this.effects.draft?.refusal ?? why;
    if (tuple.block.isData) {
      if (failure.kind !== 'busy') this.failed++;
      else if (!tuple.root) this.refusedUntracked.push({ tuple, reason: failure.reason });
      if (tuple.status === 'acked') this.acked--;
    }
    tuple.status = 'failed';
    this.lastFailure = failure;
    this.failures.add(tuple, failure);
    this.tracer?.failed(tuple, failure);
  }

  failureFrom(error: unknown): Failure {
    return failureOf(error, `${this.#name} threw ${describeError(error)}`);
  }

  /** Waits for the tuples that are still open. After this, every one is acked or failed. */
  async finish(): Promise<void> {
    const idle = (): boolean => this.#running.size === 0;
    let inTime = await this.#wait.until('promise', idle);
    const { runBatch } = this.operator;
    // A bolt that batches would otherwise hold its last tuples until they failed.
    if (inTime && this.#held.size > 0 && (runBatch || this.#task.takesTicks)) {
      inTime =
        (await (runBatch ? this.call(runBatch) : this.tick())) && (await this.#wait.until('promise', idle));
    }
    if (inTime && (await this.#wait.until('callbacks', () => this.#held.size === 0))) return;
    this.#cutOff();
  }

  close(): void {
    this.#wait.close();
  }

  #refuse(tuple: InboundTuple, refusal: Failure): void {
    if (tuple.root) this.fail(tuple, refusal);
    else this.refusedUntracked.push({ tuple, reason: refusal.reason });
  }

  #cutOff(): void {
    const limit = `${Math.round(this.#budget.budgetMs / 1000)} s`;
    const remedy = 'For slow work, raise topology.message.timeout.secs.';
    const slow = `${this.#name} did not finish with a tuple in its step of ${limit}. ${remedy}`;
    const unacked =
      this.#thrown ??
      `${this.#name} never acked or failed a tuple in its step of ${limit}. ` +
        `Ack every input, and keep in state those that must wait longer. ${remedy}`;
    if (this.#running.size > 0) this.#invocation.report('execute', new Error(slow));
    else if (this.#thrown === undefined) this.#invocation.report('execute', new Error(unacked));
    // Its code is still at work on tuples that are about to fail.
    if (this.#running.size > 0) this.#task.abandon();
    // The tuples of a batch share the blame, so their sender tries fewer at a time.
    const shared: Failure | undefined = this.operator.runBatch && { kind: 'group', reason: slow };
    for (const tuple of this.#running) {
      // A bolt that has acked may go on working; but a stateful one's work is then undone.
      if (tuple.status !== 'acked' || this.#invocation.component.stateful)
        this.fail(tuple, shared ?? { kind: 'error', reason: slow });
      this.#end(tuple);
    }
    this.#running.clear();
    for (const tuple of this.#held) this.fail(tuple, shared ?? { kind: 'error', reason: unacked });
    this.#invocation.abort.abort(new Error(`${this.#name} is out of time.`));
  }

  #follow(tuple: InboundTuple, result: unknown): void {
    if (result !== undefined && isThenable(result)) this.#await(tuple, result);
    else this.#returned(tuple);
  }

  /** Apart from `#follow`, where its closures would cost every tuple an allocation. */
  #await(tuple: InboundTuple, result: PromiseLike<unknown>): void {
    this.#running.add(tuple);
    const ended = (then: () => void): void => {
      if (!this.#running.delete(tuple)) return;
      then();
      this.#wait.notify();
    };
    result.then(
      () => ended(() => this.#returned(tuple)),
      (error) => ended(() => this.#threw(tuple, error)),
    );
  }

  #returned(tuple: InboundTuple): void {
    if (tuple.status === 'open') {
      if (this.#task.acksItself || !tuple.block.isData) this.ack(tuple);
      else if (this.#invocation.component.stateful) this.#settleStateful(tuple);
      else {
        tuple.status = 'held';
        this.#held.add(tuple);
      }
    }
    this.#end(tuple);
  }

  #settleStateful(tuple: InboundTuple): void {
    if (tuple.stored) return this.ack(tuple);
    const reason = `${this.#name} is stateful, so its execute must ack a tuple, fail it or put it into state before it ends.`;
    this.#task.complain(reason);
    this.fail(tuple, { kind: 'error', reason });
  }

  #threw(tuple: InboundTuple, error: unknown): void {
    const refusal = this.effects.draft?.refusal;
    if (!refusal && !(error instanceof FailedError)) this.#invocation.report('execute', error);
    const failure = refusal ?? this.failureFrom(error);
    this.#thrown = failure.reason;
    this.fail(tuple, failure);
    this.#end(tuple);
  }

  #end(tuple: InboundTuple): void {
    this.operator.end?.(tuple);
    this.effects.end?.(tuple);
  }

  #release(tuple: InboundTuple): void {
    this.#held.delete(tuple);
    if (this.#held.size === 0) this.#wait.notify();
  }
}
