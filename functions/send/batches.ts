// A batch is one attempt to send some tuples: a root, its envelopes, and a deadline.
import type { Root } from '../../shared/wire/ancestry.js';
import { formatId } from '../../shared/wire/lineage.js';
import { sizeOfValues, type Emission } from '../../shared/wire/emission.js';
import type { ParcelLabel } from '../../shared/wire/parcel.js';
import type { Provenance } from '../../shared/wire/provenance.js';
import { Acker } from '../acker/acker.js';
import { reportToRoots } from '../acker/roots.js';
import { sendDeadLetters, type DeadLetter } from '../emit/dead-letters.js';
import { Output } from '../emit/output.js';
import type { Routes } from '../emit/routes.js';
import { isTracked, sendEnvelopes, trackedTasks } from '../emit/transport.js';
import { runFused, runFusedCountingDeaths, type FusedResult } from '../execute/fused.js';
import type { PendingBatch } from '../log/notes.js';
import type { Invocation } from '../runtime/invocation.js';
import { describeError } from '../runtime/user-code.js';
import { leadsToEventTime } from './readers.js';
import { takeStepped } from '../execute/steps.js';
import type { Edge } from '../../shared/wire/envelope.js';

/** A batch that has yet to leave. Until it does, inline steps may replace its envelopes with their own output. */
export interface PackedBatch extends FusedResult {
  /** Undefined if there is nothing to wait for: no ackers, no message ids or no subscribers. */
  readonly pending: PendingBatch | undefined;
  readonly label: ParcelLabel;
  /** An inline step was cut short. Its output must be in its queues before the input that it left, or the rest could overtake. */
  leavesInOrder?: boolean;
}

/** Packs the emissions, and runs the steps and fused bolts that they meet first. */
export async function packBatch(
  invocation: Invocation,
  routes: Routes,
  emissions: readonly Emission[],
  label: ParcelLabel,
  latestDeadlineMs: number,
  senderReplays: boolean = false,
): Promise<PackedBatch> {
  const { acking, messageTimeoutMs, maxMessageBytes } = invocation.plan.settings;
  const sentAtMs = invocation.now();
  const deadlineMs = Math.min(sentAtMs + messageTimeoutMs, latestDeadlineMs);
  const { origin, after, position, unreadFromMs, bornAtMs, isolated } = label;
  // Only a spout's and a window's batches follow event time. Another bolt's output may stem from any origin.
  const isOrdered = invocation.component.kind === 'spout' || invocation.component.windowed;
  const provenance =
    isOrdered && leadsToEventTime(invocation) ? { origin, after, position, unreadFromMs } : undefined;
  const mayBeReplay = senderReplays || label.attempts > 0;
  const root: Root = {
    id: invocation.newId(),
    deadlineMs,
    origin,
    position,
    bornAtMs,
    isolated,
    mayBeReplay,
    provenance,
  };
  const roots = new Map<Provenance, Root>();
  const rootFor = (provenance: Provenance): Root =>
    roots.get(provenance) ?? roots.set(provenance, { ...root, provenance }).get(provenance)!;
  const output = new Output(maxMessageBytes);
  const deadLetters: DeadLetter[] = [];
  for (let index = 0; index < emissions.length; index++) {
    const emission = emissions[index]!;
    const own = emission.provenance ? rootFor(emission.provenance) : root;
    emission.root = acking && emission.tracked ? own : undefined;
    emission.index = index;
    try {
      const { values, targets } = routes.place(emission);
      output.add(targets, values, sizeOfValues(values), emission, 0);
    } catch (error) {
      const reason = `It was stored by an earlier deployment, and cannot be sent by this one. ${describeError(error)}`;
      deadLetters.push({ emission, reason, redrives: label.redrives });
    }
  }
  await sendDeadLetters(invocation, deadLetters);
  const isStepped = output.unstepped.some(({ parent }) => parent.root);
  const { packed, notes: stepNotes } = await takeStepped(invocation, output);
  const fused =
    invocation.mayBeDeadly || label.attempts > 0
      ? await runFusedCountingDeaths(invocation, packed, ['batch', formatId(emissions[0]!), emissions.length])
      : await runFused(invocation, packed);
  const tracked = isStepped || packed.some(isTracked);
  return {
    ...fused,
    notes: [...stepNotes, ...fused.notes],
    pending: tracked ? { rootId: root.id, count: emissions.length, sentAtMs, deadlineMs } : undefined,
    label,
  };
}

/**
 * Makes the batch's root, and resolves to what sends its envelopes. An unsent root harms nothing. A batch whose
 * trees have all ended here gets none, unless `isReadElsewhere`.
 */
export async function prepareSend(
  invocation: Invocation,
  { pending, label, outgoing, notes, extended, leavesInOrder }: PackedBatch,
  isReadElsewhere: boolean = false,
): Promise<() => Promise<void>> {
  const acker = new Acker(invocation.ports);
  const taskIds = trackedTasks(outgoing);
  let edges: Edge[] = [];
  if (pending && (taskIds.length > 0 || isReadElsewhere)) {
    // A root with no edge would balance as a success before its failures were noted.
    const needsStandIn = taskIds.length === 0 && notes.length > 0;
    edges = await acker.openRoot(pending.rootId, needsStandIn ? [0] : taskIds);
    await reportToRoots(invocation, notes, extended);
    if (needsStandIn) await acker.finish(edges);
  }
  return () => sendEnvelopes(invocation, outgoing, edges, label.hops + 1, leavesInOrder ? 1 : undefined);
}
