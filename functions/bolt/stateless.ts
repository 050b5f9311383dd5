// A stateless pass sends what its bolt emits, and leaves its envelopes' edges to be finished by those.
//
// In one attempt an edge is the parent of one item. So when part of the output leaves early, its item
// gets one more edge, a continuation, which stands for the work still to come.
import { TopologyError } from '../../shared/api/errors.js';
import { anchorsOf } from '../../shared/wire/ancestry.js';
import type { Ancestry } from '../../shared/wire/ancestry.js';
import type { Edge } from '../../shared/wire/envelope.js';
import { routingHash } from '../../shared/wire/lineage.js';
import type { Frozen } from '../../shared/wire/values.js';
import { Output } from '../emit/output.js';
import { post, trackedTasks } from '../emit/post.js';
import type { Route, Targets } from '../emit/route.js';
import { EmitCounts } from '../emit/emit-counts.js';
import type { InboundTuple } from './inbound-tuple.js';
import type { Effects, Job, Progress, Work } from './job.js';
import { Pass } from './pass.js';
import type { Step } from './pass.js';
import { reportToRoots } from './roots.js';

const MAX_UNSENT_BYTES = 8 * 2 ** 20;

export async function runStateless(step: Step, works: readonly Work[]): Promise<Progress> {
  const stream = new Streaming(step);
  const { pass } = stream;
  await pass.run(works);
  const { partial } = pass;
  const continuation = await stream.send(partial !== undefined && partial.edge.item !== '');
  pass.count();
  stream.counts.addTo(step.invocation);
  const rest = partial && { cursor: pass.cursors.get(partial)!, edge: continuation ?? partial.edge };
  return { finished: pass.finished, partial: rest };
}

class Streaming implements Effects {
  readonly pass: Pass;
  readonly counts = new EmitCounts();
  readonly #step: Step;
  readonly #output: Output;
  /** The edges that no item stands for yet. */
  #open: Edge[] = [];
  #hops = 0;
  /** Sends go one after another, and once one has failed, so do the rest. */
  #sending: Promise<unknown> = Promise.resolve();

  constructor(step: Step) {
    this.#step = step;
    this.#output = new Output(step.invocation.plan.settings.maxMessageBytes);
    this.pass = new Pass(step, this);
  }

  get full(): boolean {
    return this.#output.packedBytes > MAX_UNSENT_BYTES;
  }

  open(job: Job): Job {
    if (job.edge.item !== '' && job.from < job.envelope.count) this.#open.push(job.edge);
    this.#hops = Math.max(this.#hops, job.envelope.hops);
    return job;
  }

  begin(): boolean {
    return true;
  }

  end(): void {}

  emit(
    route: Route,
    values: Frozen[],
    direct: Targets | undefined,
    anchor: InboundTuple,
    more: readonly InboundTuple[],
  ): Targets {
    if (route.needsStableIds && (more.length > 0 || !anchor.block.isData)) throw this.#unstable(route);
    const ordinal = anchor.emitCount++;
    const targets = direct ?? route.choose(values, routingHash(anchor, ordinal));
    this.#output.add(
      targets,
      values,
      route.row.sizeBytes,
      more.length === 0 ? anchor : joined(anchor, more),
      ordinal,
    );
    this.counts.add(route);
    if (route.observed)
      route.observe(
        values,
        anchor,
        ordinal,
        anchor.block.isData ? [anchor, ...more].map(({ id }) => id) : [],
      );
    return targets;
  }

  async flush(): Promise<void> {
    await this.send(true);
  }

  /** Resolves to the continuation edge, if one was asked for and anything is tracked. */
  send(continues: boolean): Promise<Edge | undefined> {
    const sent = this.#sending.then(() => this.#sendNow(continues));
    this.#sending = sent;
    return sent;
  }

  async #sendNow(continues: boolean): Promise<Edge | undefined> {
    const { invocation } = this.#step;
    const { acker, component, task } = invocation;
    const outgoing = this.#output.take();
    const parents = this.#open;
    this.#open = [];
    const taskIds = trackedTasks(outgoing);
    const continued = continues && parents.length > 0;
    if (continued) taskIds.push(component.firstTaskId + task.taskIndex);
    const { execution } = this.pass;
    const [edges] = await Promise.all([
      taskIds.length > 0 ? acker.open(parents, taskIds) : [],
      reportToRoots(invocation, execution.failures.takeNotes(), execution.extended),
    ]);
    const continuation = continued ? edges.at(-1) : undefined;
    if (continuation) this.#open.push(continuation);
    await post(invocation, outgoing, edges, this.#hops + 1);
    if (taskIds.length === 0) await acker.finish(parents);
    return continuation;
  }

  #unstable(route: Route): TopologyError {
    return new TopologyError(
      `Bolt "${this.#step.task.componentId}" emits on stream "${route.stream.id}", which leads to a bolt that ` +
        'tells replays by their ids (exactlyOnce, a window or a join). Anchor each such emit to exactly one ' +
        'input, or make this bolt stateful.',
    );
  }
}

/** A child of several tuples is in all their trees, and takes its id from the first. */
function joined(first: InboundTuple, more: readonly InboundTuple[]): Ancestry {
  const distinct = new Map(
    [first, ...more].flatMap(anchorsOf).map((anchor) => [anchor.root.id + anchor.index, anchor]),
  );
  const [main, ...others] = distinct.values();
  const { a, b, c, slot } = first;
  return {
    a,
    b,
    c,
    slot,
    root: main?.root,
    index: main?.index ?? 0,
    moreAnchors: others.length > 0 ? others : undefined,
  };
}
