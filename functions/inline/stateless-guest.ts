import { BufferedOutput, MAX_UNSENT_BYTES } from '../execute/buffered-output.js';
import { runFused } from '../execute/fused.js';
import { Pass, type Step } from '../execute/pass.js';
import { statelessOperator } from '../execute/stateless-operator.js';
import { takeStepped } from '../execute/steps.js';
import { groupBy } from '../runtime/collections.js';
import type { PackedBatch } from '../send/batches.js';
import { consume, Guest, inputOf, type Offer } from './guest.js';

/** Its output takes the place of its input in the same batch, so that one root still stands for the whole tree. */
export class StatelessGuest extends Guest {
  protected async runTask(step: Step, offers: readonly Offer[]): Promise<boolean> {
    for (const [batch, own] of groupBy(offers, (offer) => offer.batch))
      for (const ofOneInput of groupBy(own, ({ envelope }) => envelope.channel.queue).values())
        if (!(await runPass(step, batch, ofOneInput)) || step.task.abandoned) return true;
    return true;
  }
}

class BoundedOutput extends BufferedOutput {
  override get full(): boolean {
    return this.output.packedBytes > MAX_UNSENT_BYTES;
  }
}

/** False if it has left some of the input. */
async function runPass(step: Step, batch: PackedBatch, offers: readonly Offer[]): Promise<boolean> {
  const { invocation } = step;
  const buffered = new BoundedOutput(invocation);
  const pass = new Pass(step, buffered, statelessOperator(step));
  await pass.run(offers.map(inputOf));
  const stepped = await takeStepped(invocation, buffered.output);
  const fused = await runFused(invocation, stepped.packed);
  pass.count();
  buffered.counts.addTo(invocation);
  batch.notes.push(...pass.execution.failures.takeNotes(), ...stepped.notes, ...fused.notes);
  for (const rootId of [...pass.execution.extended, ...fused.extended]) batch.extended.add(rootId);
  // In front, so that it reaches its queues before any input that the pass has left.
  batch.outgoing.unshift(...fused.outgoing);
  return consume(offers, pass);
}
