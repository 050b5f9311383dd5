// Runs the unnamed steps of `stormless/streams` on a component's output, just before it leaves. So a retry, an outbox
// and a dead letter all hold the row as it was emitted, and a step that is added or mended applies to them too.
import { FailedError } from '../../shared/base/failed-error.js';
import { shortestOf, type Path, type StepOutput } from '../../shared/model/steps.js';
import { anchorNamesOf } from '../../shared/wire/ancestry.js';
import { Emission } from '../../shared/wire/emission.js';
import { formatId } from '../../shared/wire/lineage.js';
import { hasHiddenFields, recordOf, thawAt } from '../../shared/wire/records.js';
import { failureOf, Failures, type Failure, type FailureNote } from '../acker/failures.js';
import { deadLetterOf, sendDeadLetters } from '../emit/dead-letters.js';
import { EmitCounts } from '../emit/emit-counts.js';
import { Output, type Outgoing, type Unstepped } from '../emit/output.js';
import { Tracer } from '../emit/tracer.js';
import type { Invocation } from '../runtime/invocation.js';
import type { TracedTuple } from '../runtime/tuple-events.js';
import { describeError } from '../runtime/user-code.js';
import { CutoffWait } from './cutoff-wait.js';
import { TimeBudget } from './time-budget.js';

/** Of the message timeout. Backpressure aims at less, so that slow steps make smaller batches before they run out of time. */
const TIME_SHARE = 0.5;
const NO_PATH: Path = [];
const ADVICE = 'Put repartition() before slow steps.';

export interface Stepped {
  readonly packed: Outgoing[];
  readonly notes: FailureNote[];
}

/** Empties `output`. */
export async function takeStepped(invocation: Invocation, output: Output): Promise<Stepped> {
  const packed = output.take();
  STORMLESS_STEPS: if (output.unstepped.length > 0)
    return new StepRun(invocation, packed).run(output.unstepped.splice(0));
  return { packed, notes: [] };
}

class StepRun implements StepOutput {
  readonly #invocation: Invocation;
  readonly #packed: Outgoing[];
  readonly #output: Output;
  readonly #emits = new EmitCounts();
  readonly #failures: Failures;
  readonly #tracer: Tracer | undefined;
  readonly #failed = new Set<Unstepped>();
  /** Undefined once time is up, when a step that is still at work must have no effect. */
  #row: Unstepped | undefined;

  constructor(invocation: Invocation, packed: Outgoing[]) {
    this.#invocation = invocation;
    this.#packed = packed;
    this.#output = new Output(invocation.plan.settings.maxMessageBytes);
    this.#failures = new Failures(invocation.component.id, () => false);
    this.#tracer = Tracer.of(invocation);
  }

  async run(rows: readonly Unstepped[]): Promise<Stepped> {
    const invocation = this.#invocation;
    const { clock } = invocation.ports;
    const endMs = Math.min(
      invocation.deadlineMs,
      clock.now() + TIME_SHARE * invocation.plan.settings.messageTimeoutMs,
    );
    const budget = new TimeBudget(clock, endMs);
    const wait = new CutoffWait(clock, budget.cutoffMs);
    let begun = 0;
    while (begun < rows.length && budget.mayStart()) {
      const pending = this.#begin(rows[begun++]!);
      if (!pending) continue;
      budget.waited();
      if (await wait.for(pending)) continue;
      this.fail(`A step after "${invocation.component.id}"`, new Error(`It did not end in time. ${ADVICE}`));
      break;
    }
    wait.close();
    this.#row = undefined;
    if (this.#tracer) this.#traceAcks(this.#tracer, rows.slice(0, begun));
    await this.#refuse(rows.slice(begun));
    this.#emits.addTo(invocation, 'stepped');
    return { packed: [...this.#packed, ...this.#output.take()], notes: this.#failures.takeNotes() };
  }

  now(): number {
    return this.#invocation.now();
  }

  emit(streamId: string, row: object, timeMs: number | undefined, path: Path): void {
    const from = this.#row;
    if (!from) return;
    const route = from.steps.outlets.get(streamId)!;
    const values = route.row.freeze(row);
    values[0] = timeMs;
    const { parent, ordinal } = descend(from, shortestOf(path));
    const targets = route.choose(values, parent, ordinal);
    this.#output.add(targets, values, route.row.sizeBytes, parent, ordinal);
    this.#emits.add(route);
    if (!route.observed) return;
    const anchor = from.steps.route.lineageOf(from.parent, from.ordinal);
    if (route.follows(anchor))
      route.observe(values, parent, ordinal, targets, { anchorIds: [formatId(anchor)] });
  }

  fail(step: string, error: unknown): void {
    const row = this.#row;
    if (!row) return;
    if (!(error instanceof FailedError)) this.#invocation.report('execute', error);
    const failure = failureOf(error, `${step} threw ${describeError(error)}`);
    this.#failures.add(row.parent, failure);
    this.#failed.add(row);
    this.#tracer?.failed('stepped', tupleOf(row), failure, { anchors: anchorNamesOf(row.parent) });
  }

  #traceAcks(tracer: Tracer, rows: readonly Unstepped[]): void {
    for (const row of rows) {
      if (!this.#failed.has(row) && tracer.follows(row.steps.route.lineageOf(row.parent, row.ordinal)))
        tracer.tell({ kind: 'stepped', tuple: tupleOf(row), outcome: 'acked' });
    }
  }

  #begin(row: Unstepped): void | Promise<void> {
    const { steps, values } = (this.#row = row);
    const { fields } = steps.route.stream;
    const timeMs = hasHiddenFields(fields) ? (values[0] as number | undefined) : undefined;
    try {
      return steps.receiver(recordOf(fields, values, thawAt), timeMs, NO_PATH, this);
    } catch (error) {
      this.fail(`Passing on a row of "${this.#invocation.component.id}"`, error);
    }
  }

  /** Nobody would send an untracked row again. */
  #refuse(rows: readonly Unstepped[]): Promise<void> {
    const reason = `The steps after "${this.#invocation.component.id}" are busy: they ran out of time. ${ADVICE}`;
    const refusal: Failure = { kind: 'busy', reason };
    for (const { parent } of rows) this.#failures.add(parent, refusal);
    const untracked = rows.filter(({ parent }) => !parent.root);
    const letters = untracked.map(({ steps, values }) =>
      deadLetterOf(recordOf(steps.route.stream.fields, values, thawAt), reason),
    );
    return sendDeadLetters(this.#invocation, letters);
  }
}

function tupleOf({ steps, values, parent, ordinal }: Unstepped): TracedTuple {
  return steps.route.tupleOf(values, parent, ordinal);
}

/** The emit that stands for the row at this path below `from`. */
function descend(from: Unstepped, path: Path): Pick<Unstepped, 'parent' | 'ordinal'> {
  if (path.length === 0) return from;
  const { root, index, moreAnchors } = from.parent;
  let { parent, ordinal } = from;
  for (const place of path) {
    // An emission has only this one emit, so it can be the parent itself.
    if (!(parent instanceof Emission && path.length === 1)) {
      const { a, b, c, slot } = from.steps.route.lineageOf(parent, ordinal);
      parent = { a, b, c, slot, root, index, moreAnchors };
    }
    ordinal = place;
  }
  return { parent, ordinal };
}
