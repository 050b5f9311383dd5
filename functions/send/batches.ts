// A flight is one attempt at a batch of tuples: a root, its envelopes, and a deadline.
import type { Root } from '../../shared/wire/ancestry.js';
import { formatId } from '../../shared/wire/lineage.js';
import { sizeOfValues, type Emission, type ParcelLabel } from '../../shared/wire/parcel.js';
import { readNotes, type Failure } from '../acker/failures.js';
import type { Checksum } from '../acker/items.js';
import { reportToRoots } from '../acker/roots.js';
import { whereStuck } from '../acker/stuck.js';
import { sendDeadLetters, type Casualty } from '../emit/dead-letters.js';
import { Output } from '../emit/output.js';
import type { Routes } from '../emit/routes.js';
import { isTracked, post, trackedTasks } from '../emit/transport.js';
import { runFusedWarily } from '../execute/fused.js';
import type { Flight } from '../log/notes.js';
import type { Invocation } from '../runtime/invocation.js';
import { describeError } from '../runtime/user-code.js';

export interface Boarded {
  /** Undefined if there is nothing to wait for: no ackers, no message ids or no subscribers. */
  readonly flight: Flight | undefined;
  send(): Promise<void>;
}

/** Packs the emissions and makes their root. Nothing is sent yet, and an unsent root harms nothing. */
export async function board(
  invocation: Invocation,
  routes: Routes,
  emissions: readonly Emission[],
  label: ParcelLabel,
  latestDeadlineMs: number,
): Promise<Boarded> {
  const { acking, messageTimeoutMs, maxMessageBytes } = invocation.plan.settings;
  const sentAtMs = invocation.now();
  const deadlineMs = Math.min(sentAtMs + messageTimeoutMs, latestDeadlineMs);
  const { origin, position, bornAtMs, isolated } = label;
  const root: Root = { id: invocation.newId(), deadlineMs, origin, position, bornAtMs, isolated };
  const output = new Output(maxMessageBytes);
  const casualties: Casualty[] = [];
  for (let index = 0; index < emissions.length; index++) {
    const emission = emissions[index]!;
    emission.root = acking && emission.tracked ? root : undefined;
    emission.index = index;
    try {
      const { values, targets } = routes.place(emission);
      output.add(targets, values, sizeOfValues(values), emission, 0);
    } catch (error) {
      const reason = `It was stored by an earlier deployment, and cannot be sent by this one. ${describeError(error)}`;
      casualties.push({ emission, reason, redrives: label.redrives });
    }
  }
  await sendDeadLetters(invocation, casualties);
  const packed = output.take();
  const batch = ['batch', formatId(emissions[0]!), emissions.length] as const;
  const { outgoing, notes, extended } = await runFusedWarily(invocation, packed, batch);
  const tracked = packed.some(isTracked);
  const edges = tracked ? await invocation.acker.openRoot(root.id, trackedTasks(outgoing)) : [];
  await reportToRoots(invocation, notes, extended);
  return {
    flight: tracked ? { rootId: root.id, count: emissions.length, sentAtMs, deadlineMs } : undefined,
    send: () => post(invocation, outgoing, edges, label.hops + 1),
  };
}

export interface Verdict {
  /** By index in the flight. Once it has landed, every other tuple is acked. */
  readonly failures: ReadonlyMap<number, Failure>;
  readonly landed: boolean;
  /** How long the trees took; infinite if they did not finish. */
  readonly latencyMs: number;
}

/** Progress may extend a flight's deadline, but not past `latestDeadlineMs`. */
export async function judge(
  invocation: Invocation,
  flights: readonly Flight[],
  latestDeadlineMs: number,
): Promise<Verdict[]> {
  // The time is taken first: a root that is open when read later was open at this time too.
  const nowMs = invocation.now();
  const roots = await invocation.acker.read(flights.map(({ rootId }) => rootId));
  return Promise.all(
    flights.map((flight, at) => verdictOn(invocation, flight, roots[at], nowMs, latestDeadlineMs)),
  );
}

async function verdictOn(
  invocation: Invocation,
  flight: Flight,
  root: Checksum | undefined,
  nowMs: number,
  latestDeadlineMs: number,
): Promise<Verdict> {
  const failures = readNotes(root?.notes ?? []);
  const failRest = (reason: string): Verdict => {
    const failure = { kind: 'group', reason } as const;
    for (let index = 0; index < flight.count; index++) if (!failures.has(index)) failures.set(index, failure);
    return { failures, landed: true, latencyMs: Infinity };
  };
  if (!root) return failRest('Timed out: the record of its batch has expired.');
  if (root.overflow !== undefined) return failRest(root.overflow);
  const ageMs = nowMs - flight.sentAtMs;
  if (root.balanced) {
    return {
      failures,
      landed: true,
      latencyMs: Math.max(1, Math.min(root.lastAckAtMs - flight.sentAtMs, ageMs)),
    };
  }
  const allowedUntilMs = Math.max(flight.deadlineMs, root.extendedToMs);
  if (nowMs < Math.min(allowedUntilMs, latestDeadlineMs))
    return { failures, landed: false, latencyMs: Infinity };
  const where = await whereStuck(invocation.acker, invocation.plan, root);
  const advice = root.extendedToMs > 0 ? ' It was making progress: raise topology.message.timeout.secs.' : '';
  return failRest(`Timed out after ${Math.round(ageMs / 1000)} s.${where}${advice}`);
}
