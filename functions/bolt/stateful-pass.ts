// Runs a stateful bolt on some input, and makes one log entry of all that it did.
import { freshLabel, Parcel } from '../../shared/wire/parcel.js';
import type { FailureNote } from '../acker/failures.js';
import type { Input } from '../execute/input.js';
import type { Operator, OperatorResult } from '../execute/operator.js';
import { Pass, type Step } from '../execute/pass.js';
import { changesNothing, noChanges, type Changes } from '../log/changes.js';
import type { TaskLog } from '../log/log.js';
import type { WakeUp } from '../log/notes.js';
import { StateDraft } from '../log/state-draft.js';
import { allAt, wantedVersion } from '../log/state-versions.js';
import { bufferedFromMs } from '../progress/buffering.js';
import { nextWakeUp } from '../progress/wake-ups.js';
import type { Outbox } from '../send/outbox.js';
import { reportShortage } from './fullness.js';
import { keyCheckFor } from './moving/key-check.js';
import { forwardStrays } from './moving/strays.js';
import type { Scope } from './stateful-operator.js';
import { Transaction } from './transaction.js';

export interface StatefulRequest {
  readonly step: Step;
  readonly log: TaskLog;
  readonly inputs: readonly Input[];
  readonly redelivered: boolean;
  readonly operatorFor: (scope: Scope) => Operator;
  readonly obstacle?: Error;
}

/** Runs the bolt, and puts its output and any redriven dead letters in the outbox. Nothing of it leaves yet. */
export async function runStatefulPass(request: StatefulRequest, outbox: Outbox): Promise<StatefulPass> {
  const { step, log, redelivered } = request;
  const { invocation } = step;
  const done = (await execute(request, outbox, redelivered)) ?? (await execute(request, outbox, true))!;
  const { pass, transaction, result } = done;
  for (const data of transaction.misrouted)
    await forwardStrays(invocation, log.ownership, data.envelope, [data.from, pass.cursors.get(data)!]);
  const after = BigInt(result.batchAfter ?? log.sequence);
  const label = freshLabel(invocation.origin, after, BigInt(log.sequence + 1), transaction.bornAtMs);
  outbox.add({ ...label, hops: transaction.hops }, transaction.emissions);
  for (const { contents } of pass.controls.filter((control) => control.kind === 'replay'))
    outbox.adopt(
      Parcel.of(invocation.newId(), { ...label, redrives: contents.label.redrives }, contents.emissions),
    );
  return done;
}

/** Undefined if the operator could not undo a failed tuple, which cannot happen with `saveEachTuple`. */
async function execute(
  request: StatefulRequest,
  outbox: Outbox,
  saveEachTuple: boolean,
): Promise<StatefulPass | undefined> {
  const { step, log, inputs, redelivered, operatorFor, obstacle } = request;
  const draft = new StateDraft(step.invocation, log.ledger);
  draft.checkKey = keyCheckFor(step.invocation, log.ownership);
  const operator = operatorFor({ step, log, draft, redelivered, saveEachTuple, obstacle });
  const outboxFull = outbox.refusal;
  const transaction = new Transaction(
    step.invocation,
    log,
    draft,
    outboxFull ?? operator.refusal,
    outbox.isAhead,
  );
  const hasData = inputs.some(({ data }) => data);
  if (hasData) await transaction.deduplication?.release();
  const pass = new Pass(step, transaction, operator);
  // Nothing fires beside an envelope that comes again, so that the envelope is not blamed for its death.
  await pass.run(inputs, !outboxFull && !(redelivered && hasData));
  const result = pass.needsRerun ? undefined : await operator.conclude!(pass);
  return result && new StatefulPass(request, outbox, pass, transaction, result);
}

/** A pass that has run. It has no effect until it is committed. */
export class StatefulPass {
  readonly failures: FailureNote[];
  readonly #step: Step;
  readonly #log: TaskLog;
  readonly #outbox: Outbox;

  constructor(
    { step, log }: StatefulRequest,
    outbox: Outbox,
    readonly pass: Pass,
    readonly transaction: Transaction,
    readonly result: OperatorResult,
  ) {
    this.#step = step;
    this.#log = log;
    this.#outbox = outbox;
    this.failures = pass.execution.failures.takeNotes();
  }

  /** The wake-up for the next entry to name, if the outbox needs a look at `checkAtMs`. */
  nextWakeUp(
    checkAtMs: number = this.#outbox.nextCheckMs,
    id: number = this.#log.sequence + 1,
  ): WakeUp | undefined {
    const wanted = { id, kind: 'wake', dueMs: Math.min(checkAtMs, this.result.dueMs) } as const;
    return nextWakeUp(this.#step.invocation, this.#log.ledger.notes.alarm, this.pass.controls, wanted);
  }

  /** False if another step has committed first. */
  async commit(alarm: WakeUp | undefined): Promise<boolean> {
    const { pass, transaction, result } = this;
    const { draft, deduplication } = transaction;
    const { invocation } = this.#step;
    const { ledger, head } = this.#log;
    const before = ledger.notes;
    const { notes, ...parcels } = this.#outbox.changes();
    const buffered = transaction.buffering?.conclude(pass, draft);
    const state = {
      ...draft.take(),
      ...deduplication?.changes(),
      cursors: transaction.cursorsOf(pass, this.failures),
    };
    const waitingSinceMs = draft.resized || deduplication?.hasReleased ? undefined : before.fullSinceMs;
    const fullSinceMs = reportShortage(invocation, transaction.shortage(result.relief), waitingSinceMs);
    const isEmpty = ledger.values.entries.size === 0;
    const stateVersions = isEmpty ? allAt(wantedVersion(invocation.component)) : before.stateVersions;
    const changes = {
      ...noChanges({ ...notes, alarm, fullSinceMs, buffered, stateVersions, ...result.notes }),
      ...state,
      ...parcels,
    };
    const idle = changesNothing(changes, before) && transaction.emissions.length === 0 && !head?.leaseUntilMs;
    if (!idle && !(await this.#append(changes, draft.sizeBytes))) return false;
    if (pass.ready) this.#step.task.committed(this.#log.sequence);
    pass.count();
    transaction.publish();
    return true;
  }

  /** Records what has become of the output since `commit`, in a second entry. False if another step came between. */
  async commitOutbox(alarm: WakeUp | undefined): Promise<boolean> {
    const { ledger, head } = this.#log;
    const { notes, ...parcels } = this.#outbox.changes();
    const changes = { ...noChanges({ ...ledger.notes, ...notes, alarm }), ...parcels };
    if (!(await this.#append(changes, head!.stateBytes))) return false;
    if (this.pass.ready) this.#step.task.committed(this.#log.sequence);
    return true;
  }

  #append(changes: Changes, stateBytes: number | undefined): Promise<boolean> {
    const { invocation } = this.#step;
    const log = this.#log;
    const progress = {
      ...this.#outbox.progress(log.sequence + 1, this.result.unemitted),
      bufferedFromMs: bufferedFromMs(changes.notes.buffered),
      forgotEarlyAtMs: this.transaction.deduplication?.forgotEarlyAtMs,
    };
    const ledgerBytes = invocation.component.inlinedBy && log.ledger.sizeBytes;
    return log.append(invocation, changes, progress, { stateBytes, ledgerBytes });
  }
}
