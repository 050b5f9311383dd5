// A stateless pass sends what its bolt emits, and leaves its envelopes' edges to be finished by those.
//
// In one attempt an edge is the parent of one item. So when part of the output leaves early, its item
// gets one more edge, a continuation, which stands for the work still to come.
import type { Edge } from '../../shared/wire/envelope.js';
import { Acker } from '../acker/acker.js';
import { reportToRoots } from '../acker/roots.js';
import { sendEnvelopes, trackedTasks } from '../emit/transport.js';
import { BufferedOutput, MAX_UNSENT_BYTES } from '../execute/buffered-output.js';
import { runFused } from '../execute/fused.js';
import type { EnvelopeInput, Input } from '../execute/input.js';
import { Pass, type PassResult, type Step } from '../execute/pass.js';
import { statelessOperator } from '../execute/stateless-operator.js';
import { takeStepped } from '../execute/steps.js';

export async function runStateless(step: Step, inputs: readonly Input[]): Promise<PassResult> {
  const output = new SendingOutput(step);
  const { pass } = output;
  await pass.run(inputs);
  const { finished, rest } = pass;
  const continuation = await output.send(rest !== undefined && rest.edge.item !== '');
  pass.count();
  output.counts.addTo(step.invocation);
  return { finished, rest: rest && { ...rest, edge: continuation ?? rest.edge } };
}

class SendingOutput extends BufferedOutput {
  readonly pass: Pass;
  readonly #step: Step;
  /** The edges that no item stands for yet. */
  #open: Edge[] = [];
  #hops = 0;
  /** Sends go one after another, and once one has failed, so do the rest. */
  #sending: Promise<unknown> = Promise.resolve();

  constructor(step: Step) {
    super(step.invocation);
    this.#step = step;
    this.pass = new Pass(step, this, statelessOperator(step));
  }

  override get full(): boolean {
    return this.output.packedBytes > MAX_UNSENT_BYTES;
  }

  override open(data: EnvelopeInput): EnvelopeInput {
    if (data.edge.item !== '' && data.from < data.envelope.count) this.#open.push(data.edge);
    this.#hops = Math.max(this.#hops, data.envelope.hops);
    return data;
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
    const { ports, component, task } = invocation;
    const acker = new Acker(ports);
    const { execution } = this.pass;
    const parents = this.#open;
    this.#open = [];
    const { packed, notes: stepNotes } = await takeStepped(invocation, this.output);
    const { outgoing, notes, extended } = await runFused(invocation, packed);
    for (const rootId of extended) execution.extended.add(rootId);
    const taskIds = trackedTasks(outgoing);
    const continued = continues && parents.length > 0;
    if (continued) taskIds.push(component.firstTaskId + task.taskIndex);
    const [edges] = await Promise.all([
      taskIds.length > 0 ? acker.open(parents, taskIds) : [],
      reportToRoots(
        invocation,
        [...stepNotes, ...notes, ...execution.failures.takeNotes()],
        execution.extended,
      ),
    ]);
    const continuation = continued ? edges.at(-1) : undefined;
    if (continuation) this.#open.push(continuation);
    await sendEnvelopes(invocation, outgoing, edges, this.#hops + 1);
    if (taskIds.length === 0) await acker.finish(parents);
    return continuation;
  }
}
