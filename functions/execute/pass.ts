// Feeds a pass's envelopes and ticks to its execution, as far as time allows.
import { AncestryReader, anchorsOf, type Root } from '../../shared/wire/ancestry.js';
import type { Envelope } from '../../shared/wire/envelope.js';
import type { Frozen } from '../../shared/wire/values.js';
import { CAUSES_OF_DEATH, runUnlessDeadly, type WorkName } from '../acker/deaths.js';
import type { Failure } from '../acker/failures.js';
import { sendDeadLetters, deadLetterOf } from '../emit/dead-letters.js';
import { chunk } from '../runtime/collections.js';
import type { Invocation } from '../runtime/invocation.js';
import { describeError } from '../runtime/user-code.js';
import { Execution } from './execution.js';
import { InboundTuple, type Block } from './inbound-tuple.js';
import type { Effects, EnvelopeInput, Input } from './input.js';
import type { BoltTask } from './task.js';
import type { TimeBudget } from './time-budget.js';

/** More untracked tuples than this share their dead letters. */
const MAX_SINGLE_LETTERS = 100;
const TUPLES_PER_SHARED_LETTER = 10_000;

export interface Step {
  readonly invocation: Invocation;
  readonly task: BoltTask;
  readonly budget: TimeBudget;
}

export class Pass {
  readonly execution: Execution;
  finished = 0;
  /** Each job that it began, and the row at which it stopped. */
  readonly cursors = new Map<EnvelopeInput, number>();
  /** The job that it began and did not finish. */
  partial: EnvelopeInput | undefined;
  /** The bolt is prepared, and has not run out of time. */
  ready = false;
  /** Its messages have come before, so what it fires may have killed an earlier step. */
  wary = false;
  readonly #step: Step;
  readonly #startMs: number;
  #unprepared: Failure | undefined;

  constructor(step: Step, effects: Effects) {
    this.#step = step;
    this.#startMs = step.invocation.now();
    this.execution = new Execution(step.invocation, effects, step.task, step.budget);
  }

  /** `initialize` runs after `prepare`, and `then` after the last message. Afterwards no tuple is open. */
  async run(
    inputs: readonly Input[],
    initialize?: () => Promise<void>,
    then?: () => Promise<void>,
  ): Promise<void> {
    const { task } = this.#step;
    task.execution = this.execution;
    try {
      // What is refused may have killed the process in `prepare` itself.
      if (inputs.some(({ job, control }) => control ?? (job && !job.refusal)))
        await this.#prepare(initialize);
      for (const work of inputs) {
        if (!(await this.#runOne(work))) break;
        this.finished++;
      }
      if (this.ready) await then?.();
      await this.execution.finish();
      await deadLetterUntracked(this.#step.invocation, this.execution.refusedUntracked);
    } finally {
      task.execution = undefined;
      this.execution.close();
    }
  }

  /** Calls the hook of a timer or a window. Afterwards `execution.lastFailure` says how it went. */
  async fire(nameOf: () => WorkName, hook: (stand: InboundTuple) => unknown): Promise<void> {
    const { invocation } = this.#step;
    const { execution } = this;
    const call = async (): Promise<boolean> => (this.ready = await execution.call(hook));
    execution.lastFailure = undefined;
    const name = this.wary ? nameOf() : undefined;
    if (!name) await call();
    else if (!(await runUnlessDeadly(invocation, name, call))) {
      const reason = `Bolt "${invocation.component.id}" ${CAUSES_OF_DEATH} on this ${name[0]}.`;
      execution.lastFailure = { kind: 'error', reason };
    }
  }

  /** Once the pass has taken effect. */
  count(): void {
    const { invocation } = this.#step;
    const { activity } = invocation;
    activity.executed += this.execution.executed;
    activity.acked += this.execution.acked;
    activity.failed += this.execution.failed;
    if (this.execution.executed > 0) activity.latencyMs += invocation.now() - this.#startMs;
  }

  async #prepare(initialize: (() => Promise<void>) | undefined): Promise<void> {
    const { task, invocation } = this.#step;
    const { effects } = this.execution;
    try {
      await task.prepare();
      effects.begin();
      await initialize?.();
      this.ready = true;
    } catch (error) {
      effects.undo();
      if (!effects.refusal) invocation.report('prepare', error);
      this.#unprepared = effects.refusal ?? {
        kind: 'error',
        reason: `Bolt "${task.componentId}" could not start: ${describeError(error)}`,
      };
    }
  }

  async #runOne({ job: asked, control }: Input): Promise<boolean> {
    const { execution } = this;
    if (control?.kind === 'tick' && this.ready) return (this.ready = await execution.tick());
    if (!asked) return true;
    const job = execution.effects.open(asked);
    const cursor = await this.#runRows(job);
    this.cursors.set(job, cursor);
    if (cursor < job.envelope.count) this.partial = job;
    return !this.partial;
  }

  async #runRows(job: EnvelopeInput): Promise<number> {
    const { envelope, from } = job;
    const { invocation, budget } = this.#step;
    const { execution } = this;
    const { effects } = execution;
    if (from >= envelope.count) return from;
    const refusal = job.refusal ?? this.#unprepared;
    const expired = refusal ? undefined : await expiredRoots(invocation, envelope);
    const timedOut: Failure = {
      kind: 'group',
      reason: `Timed out in the queue of bolt "${invocation.component.id}".`,
    };
    const block = blockOf(invocation, envelope, execution);
    const reader = new AncestryReader(envelope.ancestry, envelope.roots);
    for (let row = 0; row < from; row++) reader.next();

    let row = from;
    while (row < envelope.count && (refusal || (!effects.full && budget.mayStart()))) {
      reader.next();
      const tuple = new InboundTuple(block, row++, reader);
      if (expired && tuple.root && anchorsOf(tuple).every(({ root }) => expired.has(root)))
        execution.fail(tuple, timedOut);
      else execution.execute(tuple, refusal);
      if (execution.saturated && !(this.ready = await execution.awaitRoom())) break;
      if (effects.full) await effects.flush();
    }
    return row;
  }
}

/** Running a tuple whose spout has given up on it would only add to the backlog that made it late. */
async function expiredRoots(invocation: Invocation, { roots }: Envelope): Promise<Set<Root> | undefined> {
  const nowMs = invocation.now();
  const late = roots.filter((root) => root.deadlineMs < nowMs);
  if (late.length === 0) return undefined;
  const items = await invocation.acker.read(late.map((root) => root.id));
  return new Set(late.filter((_, at) => (items[at]?.extendedToMs ?? 0) < nowMs));
}

/** An envelope from before or after a deployment may have other fields than this code knows. */
function blockOf({ plan }: Invocation, envelope: Envelope, owner: Execution): Block {
  const { source, salt, count } = envelope;
  const sender = plan.components.find(({ id }) => id === source.component);
  const declared = sender?.streams.find(({ id }) => id === source.stream);
  const fields = [...new Set([...(declared?.fields ?? []), ...source.fields])];
  const sent = envelope.columns();
  const columns = fields.map((field) => sent[source.fields.indexOf(field)] ?? new Array<Frozen>(count));
  return { source: { ...source, fields }, columns, salt, owner, isData: true };
}

async function deadLetterUntracked(
  invocation: Invocation,
  refusedUntracked: Execution['refusedUntracked'],
): Promise<void> {
  if (refusedUntracked.length === 0) return;
  const deadLetters =
    refusedUntracked.length <= MAX_SINGLE_LETTERS
      ? refusedUntracked.map(({ tuple, reason }) => deadLetterOf(tuple.record, reason, tuple.id))
      : chunk(refusedUntracked, TUPLES_PER_SHARED_LETTER).map((some) =>
          deadLetterOf({ tuples: some.map(({ tuple }) => tuple.record) }, some[0]!.reason, some[0]!.tuple.id),
        );
  await sendDeadLetters(invocation, deadLetters);
}
