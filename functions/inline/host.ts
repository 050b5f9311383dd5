// At everyday rates a batch is small, and a hop through a queue costs the same whatever it holds. So a spout runs the
// steps of its inline bolts itself, upstream first. What a guest leaves goes to its queue, as it would have anyway.
import { guestsOf } from '../../shared/plan/inlining.js';
import type { BoltInstance, Environment } from '../runtime/handler.js';
import type { Invocation } from '../runtime/invocation.js';
import type { PackedBatch } from '../send/batches.js';
import { allOf } from '../runtime/collections.js';
import type { Guest, Visit } from './guest.js';
import { StatefulGuest } from './stateful-guest.js';
import { StatelessGuest } from './stateless-guest.js';

/** No guest begins after this share of the message timeout, so that the queues have the time that they need. */
const TIME_SHARE = 0.1;
/** The share of the host's memory that its guests' encoded state may take. Decoded, it takes several times as much. */
const MEMORY_SHARE = 1 / 8;

/** Undefined for a spout with no guests. */
export function hostFor(environment: Environment): Host | undefined {
  STORMLESS_INLINE_BOLTS: if (guestsOf(environment.plan, environment.component.id).length > 0)
    return new Host(environment);
  return undefined;
}

export class Host {
  readonly #guests: readonly Guest[];

  constructor(environment: Environment) {
    const { plan, component } = environment;
    const bolts = guestsOf(plan, component.id);
    const logs = bolts.reduce((sum, { stateful, tasks }) => sum + (stateful ? tasks : 0), 0);
    const maxTaskBytes = (component.settings.memoryMb * 2 ** 20 * MEMORY_SHARE) / logs;
    this.#guests = bolts.map((bolt) => {
      STORMLESS_STATEFUL_BOLT: if (bolt.stateful) return new StatefulGuest(environment, bolt, maxTaskBytes);
      return new StatelessGuest(environment, bolt);
    });
  }

  /** Afterwards the batch holds the failures so far, and the envelopes that are left for the queues. */
  async run(host: Invocation, batch: PackedBatch): Promise<void> {
    const visit: Visit = { host, batches: [batch], closers: [] };
    const untilMs = host.now() + host.plan.settings.messageTimeoutMs * TIME_SHARE;
    for (const guest of this.#guests) if (host.now() < untilMs) await guest.run(visit);
    await allOf(visit.closers.map((close) => close()));
  }

  instances(): BoltInstance[] {
    return this.#guests.flatMap((guest) => [...guest.instances()]);
  }

  async cleanup(): Promise<void> {
    for (const guest of this.#guests) await guest.cleanup();
  }
}
