// Runs fused bolts on the envelopes that would have gone to their queues. Their output and their
// failures then leave with the host's own, under the host's checksum, so acks mean what they did.
import type { ComponentPlan } from '../../shared/plan/plan.js';
import { NO_EDGE, unpack } from '../../shared/wire/envelope.js';
import { CAUSES_OF_DEATH, runUnlessDeadly, type WorkName } from '../acker/deaths.js';
import type { Failure, FailureNote } from '../acker/failures.js';
import type { Outgoing } from '../emit/output.js';
import { groupBy } from '../runtime/collections.js';
import type { Environment } from '../runtime/handler.js';
import { Invocation } from '../runtime/invocation.js';
import { BufferedOutput } from './buffered-output.js';
import type { EnvelopeInput } from './input.js';
import { Pass } from './pass.js';
import { statelessOperator } from './stateless-operator.js';
import { BoltTasks } from './tasks.js';

/** What is ready to leave an invocation. */
export interface FusedResult {
  readonly outgoing: Outgoing[];
  readonly notes: FailureNote[];
  /** The roots whose timeout is to restart. */
  readonly extended: Set<string>;
}

const fusedTasks = new WeakMap<Environment, Map<ComponentPlan, BoltTasks>>();

/** The result has no envelope for a fused bolt. With `deadly`, their tuples fail unrun. */
export async function runFused(
  host: Invocation,
  outgoing: readonly Outgoing[],
  deadly: boolean = false,
): Promise<FusedResult> {
  const result: FusedResult = { outgoing: [], notes: [], extended: new Set() };
  const gather = async (some: readonly Outgoing[]): Promise<void> => {
    for (const [{ fused }, envelopes] of groupBy(some, (each) => each.channel)) {
      STORMLESS_FUSED_BOLTS: if (fused)
        await gather(await runFusedBolt(host, fused, envelopes, deadly, result));
      if (!fused) for (const envelope of envelopes) result.outgoing.push(envelope);
    }
  };
  await gather(outgoing);
  return result;
}

/** For a spout, which would otherwise read a batch that kills its process again and again. */
export async function runFusedCountingDeaths(
  host: Invocation,
  outgoing: readonly Outgoing[],
  batch: WorkName,
): Promise<FusedResult> {
  if (!outgoing.some(({ channel }) => channel.fused)) return runFused(host, outgoing);
  let result: FusedResult | undefined;
  await runUnlessDeadly(host, batch, async () => (result = await runFused(host, outgoing)));
  return result ?? runFused(host, outgoing, true);
}

/** Runs the `cleanup` of the bolts that are fused into an environment. */
export async function cleanUpFused(environment: Environment): Promise<void> {
  for (const tasks of fusedTasks.get(environment)?.values() ?? []) await tasks.cleanup();
}

function tasksOf(host: Environment, component: ComponentPlan): BoltTasks {
  const hosted = fusedTasks.get(host) ?? new Map<ComponentPlan, BoltTasks>();
  fusedTasks.set(host, hosted);
  if (!hosted.has(component)) hosted.set(component, new BoltTasks({ ...host, component }));
  return hosted.get(component)!;
}

async function runFusedBolt(
  host: Invocation,
  bolt: ComponentPlan,
  envelopes: readonly Outgoing[],
  deadly: boolean,
  result: FusedResult,
): Promise<Outgoing[]> {
  const tasks = tasksOf(host.environment, bolt);
  const deadlineMs = Math.min(host.deadlineMs, host.now() + bolt.settings.timeoutMs);
  const invocation = new Invocation(
    tasks.environment,
    envelopes[0]!.channel.taskId - bolt.firstTaskId,
    deadlineMs,
  );
  invocation.isInline = host.isInline;
  const step = tasks.enter(invocation);
  const buffered = new BufferedOutput(invocation);
  const run = async (inputs: readonly EnvelopeInput[]): Promise<Pass> => {
    const pass = new Pass(step, buffered, statelessOperator(step));
    await pass.run(inputs.map((data) => ({ data })));
    pass.count();
    result.notes.push(...pass.execution.failures.takeNotes());
    for (const rootId of pass.execution.extended) result.extended.add(rootId);
    return pass;
  };

  const inputs = envelopes.map((packed) => ({
    envelope: unpack(packed, NO_EDGE, 0),
    from: 0,
    edge: NO_EDGE,
  }));
  const { finished, cursors } = await run(deadly ? [] : inputs);
  // It has no queue to hand the rest back to, so their sender tries again with fewer.
  const refusal = refusalOf(bolt, deadly);
  await run(inputs.slice(finished).map((data) => ({ ...data, from: cursors.get(data) ?? 0, refusal })));
  buffered.counts.addTo(invocation);
  invocation.reportActivity();
  return buffered.output.take();
}

function refusalOf({ id, host }: ComponentPlan, deadly: boolean): Failure {
  const problem = deadly
    ? `${CAUSES_OF_DEATH} on a batch with this tuple.`
    : 'ran out of its time. A slow bolt needs a queue: remove fuse().';
  return { kind: 'group', reason: `Bolt "${id}" is fused into "${host}" and ${problem}` };
}
