// A stateful bolt is a durability boundary. One log entry commits its changes, its outputs and how
// far it got with each envelope; only then are its inputs acked and its outputs sent. So a crash after
// the commit loses nothing, and a failure downstream never counts a tuple again.
import { specOf, type WindowSpec } from '../../shared/windows/spec.js';
import { freshLabel, Parcel } from '../../shared/wire/parcel.js';
import type { Failure, FailureNote } from '../acker/failures.js';
import { reportToRoots } from '../acker/roots.js';
import type { PassResult, Input } from '../execute/input.js';
import type { Hold, Outlook, Round } from '../execute/operator.js';
import { Pass, type Step } from '../execute/pass.js';
import type { BoltTask } from '../execute/task.js';
import { changesNothing, noChanges, type Changes, type InputCursor } from '../log/changes.js';
import { awaitTurn, takeLease } from '../log/lease.js';
import type { PublishedProgress } from '../log/log-item.js';
import type { TaskLog } from '../log/log.js';
import { UserState } from '../log/user-state.js';
import { sendWakeUp, nextWakeUp } from '../progress/wake-ups.js';
import type { Invocation } from '../runtime/invocation.js';
import { Outbox } from '../send/outbox.js';
import { reportShortage, type Shortage } from './fullness.js';
import { TimerRound } from './timers.js';
import { Transaction } from './transaction.js';
import { openNotes } from './windows/definition.js';
import { StateBesideWindows } from './windows/draft-store.js';
import type { Intake } from './windows/intake.js';
import { leaveWindows, whyWindowsAreBusy, WindowRound, type Opening } from './windows/operator.js';

const LOSSES_BEFORE_LEASE = 2;
/** Of the state's limit. A timer or a window may write a little before it frees a lot. */
const FIRING_SHARE = 1.25;

/** A task with two input queues may run twice at once. The step that loses the race runs again. */
export async function runStateful(
  step: Step,
  log: TaskLog,
  inputs: readonly Input[],
  redelivered: boolean,
): Promise<PassResult> {
  const { invocation, budget, task } = step;
  for (let losses = 0; ; losses++) {
    const leased = losses >= LOSSES_BEFORE_LEASE;
    const turn = leased ? takeLease : awaitTurn;
    if (!(await turn(invocation, log, budget.cutoffMs))) return { finished: 0 };
    const progress = await attempt(step, log, inputs, redelivered, redelivered);
    if (progress) return progress;
    budget.waited();
    if (task.abandoned || !budget.mayStart()) return { finished: 0 };
    await log.refresh(invocation.ports);
  }
}

/** Undefined if another step committed first. */
async function attempt(
  step: Step,
  log: TaskLog,
  inputs: readonly Input[],
  redelivered: boolean,
  saveEachTuple: boolean,
): Promise<PassResult | undefined> {
  const { invocation, task } = step;
  const { ledger } = log;
  const before = ledger.notes;
  const sequence = log.sequence + 1;
  const outbox = new Outbox(invocation, ledger);
  await outbox.review();

  const transaction = new Transaction(invocation, ledger, sequence);
  const { draft, deduplication } = transaction;
  if (inputs.some(({ job }) => job)) await deduplication?.release();
  transaction.busy = whyBusy(invocation, outbox) ?? whyWindowsAreBusy(invocation, log);
  const pass = new Pass(step, transaction);
  pass.wary = redelivered;
  // An envelope that comes again runs with no timer or window, so that it is not blamed for their deaths.
  const mayFire = !outbox.full && !(redelivered && inputs.some(({ job }) => job));
  const outlook = await runPass(step, pass, { log, draft, inputs, saveEachTuple }, mayFire);
  if (!outlook) return attempt(step, log, inputs, redelivered, true);

  // Windows that fire over several steps may leave out of order, so they settle as one batch.
  const after = before.windows?.behind?.after ?? sequence - 1;
  const label = freshLabel(invocation.origin, BigInt(after), BigInt(sequence), transaction.bornAtMs);
  outbox.add({ ...label, hops: transaction.hops }, transaction.emissions);
  const controls = inputs.slice(0, pass.finished).flatMap(({ control }) => control ?? []);
  for (const control of controls) {
    if (control.kind !== 'replay') continue;
    const { label: old, emissions } = control.contents;
    outbox.adopt(Parcel.of(invocation.newId(), { ...label, redrives: old.redrives }, emissions));
  }
  const prepared = await outbox.prepareSend(task.routes);

  const failures = pass.execution.failures.takeNotes();
  const { opened, closed, notes } = outbox.changes();
  const dueMs = Math.min(outbox.nextCheckMs, outlook.dueMs);
  const alarm = nextWakeUp(invocation, before.alarm, controls, { id: sequence, kind: 'wake', dueMs });
  const stateChanges = draft.take();
  const moved = draft.resized || deduplication?.hasReleased;
  const shortage = shortageOf(transaction, outlook);
  const fullSinceMs = reportShortage(invocation, shortage, moved ? undefined : before.fullSinceMs);
  const changes: Changes = {
    ...noChanges({}),
    ...stateChanges,
    ...deduplication?.changes(),
    cursors: cursorsOf(pass, transaction, failures, invocation.now()),
    opened,
    closed,
    notes: { ...notes, alarm, fullSinceMs, ...outlook.notes },
  };
  const idle =
    changesNothing(changes, before) && transaction.emissions.length === 0 && !log.head?.leaseUntilMs;
  const standing = {
    ...held(outbox.standing(sequence), outlook.hold),
    forgotEarlyAtMs: deduplication?.forgotEarlyAtMs,
  };
  if (!idle && !(await log.append(invocation, changes, standing))) return undefined;
  if (pass.ready) task.stateSequence = log.sequence;
  pass.count();
  transaction.publish();

  const sendInOrder = async (): Promise<void> => {
    for (const batch of prepared) await batch.send();
  };
  await Promise.all([
    sendInOrder(),
    sendWakeUp(invocation, alarm, before.alarm, redelivered),
    settleInputs(invocation, pass, transaction, failures),
  ]);
  const { partial } = pass;
  return {
    finished: pass.finished,
    partial: partial && { cursor: pass.cursors.get(partial)!, edge: partial.edge },
  };
}

/** Runs the messages, then the timers or windows that are due. Undefined if it must be run again with care. */
async function runPass(
  step: Step,
  pass: Pass,
  opening: Omit<Opening, 'spec' | 'notes'>,
  mayFire: boolean,
): Promise<Outlook | undefined> {
  const { invocation, task } = step;
  const { log, draft, inputs } = opening;
  let round: Round | undefined;
  let intake: Intake | undefined;
  const initialize = async (): Promise<void> => {
    const spec = specOf(task.bolt);
    await task.initState(log.sequence, stateFor(task, spec));
    const notes = openNotes(task.componentId, spec, log.ledger, draft);
    STORMLESS_WINDOWS: if (spec && notes) {
      const windows = (round = new WindowRound(step, { ...opening, spec, notes }));
      intake = task.intake = windows.intake;
    }
    round ??= new TimerRound(step, log.ledger, draft);
  };
  task.draft = draft;
  try {
    await pass.run(inputs, initialize, async () => {
      intake?.save();
      draft.limitBytes *= FIRING_SHARE;
      if (mayFire && !intake?.needsRerun) await round!.fire(pass);
    });
  } finally {
    task.draft = task.intake = undefined;
  }
  if (intake?.needsRerun) return undefined;
  if (!round && log.ledger.notes.windows) return leaveWindows(invocation, log);
  return (round ?? new TimerRound(step, log.ledger, draft)).conclude(pass);
}

function stateFor(task: BoltTask, spec: WindowSpec | undefined): UserState {
  STORMLESS_WINDOWS: if (spec) return new StateBesideWindows(task);
  return new UserState(task);
}

function held(standing: PublishedProgress, hold: Hold | undefined): PublishedProgress {
  if (!hold) return standing;
  const caughtUpAtMs = Math.floor(Math.min(standing.caughtUpAtMs ?? Infinity, hold.caughtUpAtMs));
  return {
    open: standing.open + Number(hold.open),
    settled: String(Math.min(Number(standing.settled), hold.settled ?? Infinity)),
    caughtUpAtMs: caughtUpAtMs < Infinity ? caughtUpAtMs : undefined,
  };
}

function whyBusy({ component }: Invocation, outbox: Outbox): Failure | undefined {
  const reason = `Bolt "${component.id}" is busy: its output is not taken as fast as it is made.`;
  return outbox.full ? { kind: 'busy', reason } : undefined;
}

function shortageOf({ draft, deduplication }: Transaction, { relief }: Outlook): Shortage | undefined {
  if (draft.shortage === undefined) return deduplication?.shortage;
  const atMs = Math.min(draft.nextExpiryMs, relief?.atMs ?? Infinity);
  return { reason: draft.shortage, relief: { ...relief, atMs } };
}

function cursorsOf(
  pass: Pass,
  transaction: Transaction,
  failures: readonly FailureNote[],
  atMs: number,
): InputCursor[] {
  return [...pass.cursors].flatMap(([job, cursor]) => {
    if (cursor === job.from) return [];
    const rootIds = new Set(job.envelope.roots.map(({ id }) => id));
    const own = failures.filter(({ rootId }) => rootIds.has(rootId));
    return {
      edgeId: job.edge.id,
      cursor,
      atMs,
      failures: [...(transaction.earlierFailures.get(job) ?? []), ...own],
    };
  });
}

/** The step that committed an envelope before may have died before it reported, so that is repeated. */
async function settleInputs(
  invocation: Invocation,
  pass: Pass,
  transaction: Transaction,
  failures: readonly FailureNote[],
): Promise<void> {
  const earlier = [...transaction.earlierFailures.values()].flat();
  await reportToRoots(invocation, [...earlier, ...failures], pass.execution.extended);
  await invocation.acker.finish(
    [...pass.cursors.keys()].filter((job) => job !== pass.partial).map(({ edge }) => edge),
  );
}
