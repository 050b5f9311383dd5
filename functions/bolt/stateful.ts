// A stateful bolt is a durability boundary. One log entry commits its changes, its outputs and how
// far it got with each envelope; only then are its inputs acked and its outputs sent. So a crash after
// the commit loses nothing, and a failure downstream never counts a tuple again.
import { Acker } from '../acker/acker.js';
import { reportToRoots } from '../acker/roots.js';
import type { PassResult } from '../execute/pass.js';
import { awaitTurn, takeLease } from '../log/lease.js';
import { sendWakeUp } from '../progress/wake-ups.js';
import { prepareSend } from '../send/batches.js';
import { Outbox } from '../send/outbox.js';
import { migrate, needsMigration } from './migration.js';
import { runStatefulPass, type StatefulRequest } from './stateful-pass.js';

const LOSSES_BEFORE_LEASE = 2;

/** A task with two input queues may run twice at once. The step that loses the race runs again. */
export async function runStateful(request: StatefulRequest): Promise<PassResult> {
  const { step, log } = request;
  const { invocation, budget, task } = step;
  for (let losses = 0; ; losses++) {
    const turn = losses < LOSSES_BEFORE_LEASE ? awaitTurn : takeLease;
    if (!(await turn(invocation, log, budget.cutoffMs))) return { finished: 0 };
    const obstacle = needsMigration(invocation, log) ? await migrate(step, log) : undefined;
    if (!obstacle && needsMigration(invocation, log)) return { finished: 0 };
    const result = await attempt({ ...request, obstacle });
    if (result) return result;
    budget.waited();
    if (task.abandoned || !budget.mayStart()) return { finished: 0 };
    await log.refresh(invocation.ports);
  }
}

/** Undefined if another step committed first. */
async function attempt(request: StatefulRequest): Promise<PassResult | undefined> {
  const { step, log, redelivered } = request;
  const { invocation, task } = step;
  const before = log.ledger.notes.alarm;

  // Learn what became of earlier output, and run the bolt.
  const outbox = new Outbox(invocation, log.ledger);
  await outbox.review();
  const done = await runStatefulPass(request, outbox);
  const { pass, transaction, failures } = done;

  // Make the roots of what may leave now. A failure waits in its root, as no dead letter may precede the commit.
  const batches = await outbox.pack(task.routes);
  await outbox.takeOutcomes(batches.filter(({ notes }) => notes.length === 0));
  const sends = await Promise.all(
    batches.map((batch) => prepareSend(invocation, batch, batch.notes.length > 0)),
  );

  const alarm = done.nextWakeUp();
  if (!(await done.commit(alarm))) return undefined;

  // Only now may anyone hear of it.
  const sendOutput = async (): Promise<void> => {
    for (const send of sends) await send();
  };
  const ackInput = async (): Promise<void> => {
    // The step that committed an envelope before may have died before it reported, so that is repeated.
    const earlier = [...transaction.earlierFailures.values()].flat();
    await reportToRoots(invocation, [...earlier, ...failures], pass.execution.extended);
    const edges = [...pass.cursors.keys()].map(({ edge }) => edge).filter((edge) => edge !== pass.rest?.edge);
    await new Acker(invocation.ports).finish(edges);
  };
  await Promise.all([sendOutput(), sendWakeUp(invocation, alarm, before, redelivered), ackInput()]);
  return pass;
}
