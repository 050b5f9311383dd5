// A stateful bolt's step needs no particular process, since its log decides between rivals. Run inline, it commits as
// ever, and its output goes on through the host's other guests. A second entry then records how that fared, in place of
// a root, the reads of that root, and a wake-up to read it.
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { needsMigration } from '../bolt/migration.js';
import { operatorFor } from '../bolt/operator-for.js';
import { runStatefulPass, type StatefulPass } from '../bolt/stateful-pass.js';
import type { Step } from '../execute/pass.js';
import { readHead } from '../log/log-item.js';
import type { TaskLog } from '../log/log.js';
import { isActive } from '../log/ownership.js';
import { WarmLogs } from '../log/warm-logs.js';
import { sendWakeUp } from '../progress/wake-ups.js';
import type { Environment } from '../runtime/handler.js';
import type { Invocation } from '../runtime/invocation.js';
import { prepareSend, type PackedBatch } from '../send/batches.js';
import { Outbox } from '../send/outbox.js';
import { outcomeOf } from '../send/root-status.js';
import { consume, Guest, inputOf, type Offer, type Visit } from './guest.js';
import type { WakeUp } from '../log/notes.js';

/** A backstop is due this long after its host's deadline. By then an entry that a dying host was writing has landed, or never will. */
const BACKSTOP_MS = 60_000;
/** Other steps name a wake-up by their entry's number. Random ids start here, so that they never equal one. */
const FIRST_RANDOM_ID = 2 ** 48;

export class StatefulGuest extends Guest {
  /** All its tasks run side by side, so none may make way for another. Each has a limit instead. */
  readonly #logs = new WarmLogs(Infinity);
  readonly #maxTaskBytes: number;

  constructor(host: Environment, bolt: ComponentPlan, maxTaskBytes: number) {
    super(host, bolt);
    this.#maxTaskBytes = maxTaskBytes;
  }

  protected async runTask(step: Step, offers: readonly Offer[], visit: Visit): Promise<boolean> {
    let log: TaskLog | undefined;
    try {
      log = await this.#openIfSmall(step.invocation);
    } catch (error) {
      step.invocation.report('engine', error);
      return false;
    }
    if (log && isReady(step.invocation, log)) await runStep(step, log, offers, visit);
    return true;
  }

  async #openIfSmall(invocation: Invocation): Promise<TaskLog | undefined> {
    const { origin, ports } = invocation;
    const storedBytes = async (): Promise<number> => {
      const { ledgerBytes, stateBytes } = (await readHead(ports.state, origin))?.item ?? {};
      return ledgerBytes ?? stateBytes ?? 0;
    };
    if ((this.#logs.sizeBytesOf(origin) ?? (await storedBytes())) <= this.#maxTaskBytes)
      return this.#logs.open(invocation);
    this.#logs.forget(origin);
    return undefined;
  }
}

/** Leases, migrations and rescales are left to the bolt's own function. */
function isReady(invocation: Invocation, log: TaskLog): boolean {
  const isLeased = (log.head?.leaseUntilMs ?? 0) > invocation.now();
  return !isLeased && isActive(log.ownership, invocation.task.taskIndex) && !needsMigration(invocation, log);
}

/** Leaves the envelopes to the queue if it loses the race for the log. */
async function runStep(step: Step, log: TaskLog, offers: readonly Offer[], visit: Visit): Promise<void> {
  const { invocation, task } = step;
  const outbox = new Outbox(invocation, log.ledger);
  await outbox.review();
  // Its output would overtake what is still on its way.
  if (outbox.isSending) return;
  const inputs = offers.map(inputOf);
  const done = await runStatefulPass({ step, log, inputs, redelivered: false, operatorFor }, outbox);
  const batches = await outbox.pack(task.routes, true);
  const committer = new Committer(invocation, log, done, Math.ceil(visit.host.deadlineMs) + BACKSTOP_MS);
  const checkAtMs = batches.length > 0 ? committer.backstopMs : outbox.nextCheckMs;
  if (!(await committer.commit(checkAtMs, (alarm) => done.commit(alarm)))) return;

  consume(offers, done.pass);
  for (const batch of new Set(offers.map((offer) => offer.batch))) {
    const { rootId } = batch.pending!;
    batch.notes.push(...done.failures.filter((note) => note.rootId === rootId));
    if (done.pass.execution.extended.has(rootId)) batch.extended.add(rootId);
  }
  if (batches.length === 0) return;
  visit.batches.push(...batches);
  // Closing may count dead letters, after the step has reported.
  visit.closers.push(() =>
    close(invocation, committer, outbox, batches).finally(() => invocation.reportActivity()),
  );
}

async function close(
  invocation: Invocation,
  committer: Committer,
  outbox: Outbox,
  batches: readonly PackedBatch[],
): Promise<void> {
  const sends = await Promise.all(batches.map((batch) => prepareSend(invocation, batch)));
  for (const send of sends) await send();
  await outbox.takeOutcomes(batches);
  if (await committer.commit(outbox.nextCheckMs, (alarm) => committer.done.commitOutbox(alarm))) return;
  // Another step has found these batches pending, and will look for their roots.
  const ended = batches.filter((batch) => outcomeOf(invocation, batch));
  await Promise.all(ended.map((batch) => prepareSend(invocation, batch, true)));
}

/**
 * Commits an inline step's entries. A queue would deliver its messages again if it died between a commit and the
 * wake-up which that names. Here nothing would, so a backstop must be on its way before the commit: either an earlier
 * wake-up that the entry still names as `later`, or a late copy of the new one.
 */
class Committer {
  constructor(
    private readonly invocation: Invocation,
    private readonly log: TaskLog,
    readonly done: StatefulPass,
    readonly backstopMs: number,
  ) {}

  async commit(checkAtMs: number, append: (alarm: WakeUp | undefined) => Promise<boolean>): Promise<boolean> {
    const { invocation, backstopMs } = this;
    const before = this.log.ledger.notes.alarm;
    const id = FIRST_RANDOM_ID + invocation.ports.random.next();
    const alarm = this.done.nextWakeUp(checkAtMs, id);
    if (alarm?.id !== id) return append(alarm);
    const hasBackstop = (alarm.later?.dueMs ?? Infinity) <= backstopMs;
    if (!hasBackstop)
      await sendWakeUp(invocation, { ...alarm, dueMs: Math.max(alarm.dueMs, backstopMs) }, before, false);
    if (!(await append(alarm))) return false;
    if (alarm.dueMs < backstopMs) await sendWakeUp(invocation, alarm, before, false);
    return true;
  }
}
