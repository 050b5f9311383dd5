// A pass runs some of a step's messages through an operator, in order and as far as time allows.
import { inputName } from '../../shared/plan/names.js';
import { AncestryReader, anchorsOf, type Root } from '../../shared/wire/ancestry.js';
import type { Envelope } from '../../shared/wire/envelope.js';
import type { Frozen } from '../../shared/wire/values.js';
import { Acker } from '../acker/acker.js';
import type { Cursor } from '../acker/attempts.js';
import type { Failure } from '../acker/failures.js';
import { deadLetterOf, sendDeadLetters } from '../emit/dead-letters.js';
import { chunk } from '../runtime/collections.js';
import type { Invocation } from '../runtime/invocation.js';
import { describeError } from '../runtime/user-code.js';
import { Execution } from './execution.js';
import { InboundTuple, type Block } from './inbound-tuple.js';
import type { Effects, EnvelopeInput, Input } from './input.js';
import type { Operator } from './operator.js';
import type { RateLimit } from './rate-limit.js';
import type { BoltTask } from './task.js';
import type { TimeBudget } from './time-budget.js';

/** More untracked tuples than this share their dead letters. */
const MAX_SINGLE_LETTERS = 100;
const TUPLES_PER_SHARED_LETTER = 10_000;

export interface Step {
  readonly invocation: Invocation;
  readonly task: BoltTask;
  readonly budget: TimeBudget;
  readonly rateLimit?: RateLimit;
}

export interface PassResult {
  /** How many of its messages are done. */
  readonly finished: number;
  /** How far it got with the next, if it began that one. */
  readonly rest?: Cursor;
}

export class Pass implements PassResult {
  readonly execution: Execution;
  finished = 0;
  rest: Cursor | undefined;
  /** Each envelope that it began, and the row at which it stopped. */
  readonly cursors = new Map<EnvelopeInput, number>();
  /** Those among its finished messages. */
  readonly controls: NonNullable<Input['control']>[] = [];
  /** The bolt is prepared, and has not run out of time. */
  ready = false;
  needsRerun = false;
  readonly #step: Step;
  readonly #startMs: number;
  #unprepared: Failure | undefined;

  constructor(step: Step, effects: Effects, operator: Operator) {
    this.#step = step;
    this.#startMs = step.invocation.now();
    this.execution = new Execution(step, effects, operator);
  }

  /** Afterwards no tuple is open. */
  async run(inputs: readonly Input[], mayFire: boolean = false): Promise<void> {
    const { execution } = this;
    await this.#step.task.during(execution, async () => {
      // Skip `prepare` when every tuple is refused: the earlier attempts may have died inside it.
      const hasWork = inputs.some(({ data, control }) => control ?? (data && !data.refusal));
      if (hasWork && !execution.operator.isPaused) await this.#prepare();
      for (const input of inputs) {
        if (!(await this.#runOne(input))) break;
        this.finished++;
        if (input.control) this.controls.push(input.control);
      }
      if (this.ready && mayFire) await execution.operator.fire?.(this);
      await execution.finish();
      this.needsRerun = execution.operator.close?.(execution.effects) === false;
    });
    if (!this.needsRerun) await deadLetterUntracked(this.#step.invocation, execution.refusedUntracked);
  }

  /** Once the pass has taken effect. */
  count(): void {
    const { invocation } = this.#step;
    const { activity } = invocation;
    activity.executed += this.execution.executed;
    activity.acked += this.execution.acked;
    activity.failed += this.execution.failed;
    if (this.execution.executed > 0) activity.latencyMs += invocation.now() - this.#startMs;
    for (const [{ envelope, from }, to] of this.cursors) {
      const input = inputName(envelope.source.component, envelope.source.stream);
      activity.received.set(input, (activity.received.get(input) ?? 0) + to - from);
    }
    this.execution.tracer?.tookEffect();
  }

  async #prepare(): Promise<void> {
    const { task, invocation } = this.#step;
    const { effects, operator } = this.execution;
    try {
      await task.prepare();
      effects.begin?.();
      await operator.open?.();
      this.ready = true;
    } catch (error) {
      effects.undo?.();
      const reason = `Bolt "${task.componentId}" could not start: ${describeError(error)}`;
      if (!effects.draft?.refusal) invocation.report('prepare', error);
      this.#unprepared = effects.draft?.refusal ?? { kind: 'error', reason };
    }
  }

  async #runOne({ data: asked, control }: Input): Promise<boolean> {
    const { execution } = this;
    if (control?.kind === 'tick' && this.ready) return (this.ready = await execution.tick());
    if (!asked) return true;
    const data = execution.effects.open(asked);
    const from = await this.#runRows(data);
    this.cursors.set(data, from);
    if (from < data.envelope.count) this.rest = { from, edge: data.edge };
    return !this.rest;
  }

  async #runRows(data: EnvelopeInput): Promise<number> {
    const { envelope, from } = data;
    const { invocation, budget, rateLimit } = this.#step;
    const { execution } = this;
    const { effects } = execution;
    if (from >= envelope.count) return from;
    const { columns, routedAmong } = envelope.decode();
    const misrouting = effects.misrouting?.(data, routedAmong);
    let refusal = misrouting ?? data.refusal ?? this.#unprepared;
    const expired = refusal ? undefined : await expiredRoots(invocation, envelope);
    const timedOut: Failure = {
      kind: 'group',
      reason: `Timed out in the queue of bolt "${invocation.component.id}".`,
    };
    const block = blockOf(invocation, envelope, columns, execution);
    const reader = new AncestryReader(envelope.ancestry, envelope.roots);
    for (let row = 0; row < from; row++) reader.next();

    let row = from;
    while (row < envelope.count) {
      if (
        !refusal &&
        (effects.full ||
          !budget.mayStart() ||
          (rateLimit && !(await rateLimit.awaitTurn(envelope.count - row))))
      ) {
        refusal = rateLimit?.refusalOf(envelope);
        if (!refusal) break;
      }
      reader.next();
      const tuple = new InboundTuple(block, row++, reader);
      if (misrouting) {
        if (tuple.root) execution.fail(tuple, misrouting);
      } else if (expired && tuple.root && anchorsOf(tuple).every(({ root }) => expired.has(root)))
        execution.fail(tuple, timedOut);
      else execution.execute(tuple, refusal);
      if (execution.saturated && !(this.ready = await execution.awaitRoom())) break;
      if (effects.full) await effects.flush?.();
    }
    return row;
  }
}

/** Running a tuple whose spout has given up on it would only add to the backlog that made it late. */
async function expiredRoots(invocation: Invocation, { roots }: Envelope): Promise<Set<Root> | undefined> {
  const nowMs = invocation.now();
  const late = roots.filter((root) => root.deadlineMs < nowMs);
  if (late.length === 0) return undefined;
  const items = await new Acker(invocation.ports).read(late.map((root) => root.id));
  return new Set(late.filter((_, at) => (items[at]?.extendedToMs ?? 0) < nowMs));
}

/** An envelope from before or after a deployment may have other fields than this code knows. */
function blockOf(
  { plan }: Invocation,
  envelope: Envelope,
  sent: readonly Frozen[][],
  owner: Execution,
): Block {
  const { source, salt, count } = envelope;
  const sender = plan.components.find(({ id }) => id === source.component);
  const declared = sender?.streams.find(({ id }) => id === source.stream);
  const fields = [...new Set([...(declared?.fields ?? []), ...source.fields])];
  const columns = fields.map((field) => sent[source.fields.indexOf(field)] ?? new Array<Frozen>(count));
  return { source: { ...source, fields }, columns, salt, owner, isData: true };
}

function deadLetterUntracked(invocation: Invocation, refused: Execution['refusedUntracked']): Promise<void> {
  const shared = refused.length > MAX_SINGLE_LETTERS;
  const letters = chunk(refused, shared ? TUPLES_PER_SHARED_LETTER : 1).map((some) => {
    const { tuple: first, reason } = some[0]!;
    return deadLetterOf(
      shared ? { tuples: some.map(({ tuple }) => tuple.record) } : first.record,
      reason,
      first.id,
    );
  });
  return sendDeadLetters(invocation, letters);
}
