import { inspect } from 'node:util';
import { isTransient } from '../../../shared/model/transient.js';
import { hasMethod } from '../../../shared/plan/hooks.js';
import type { BoltInstance, Handler } from '../../../functions/runtime/handler.js';

/** Bounded, so that a large cache costs little. Past the bound, a change in size still shows. */
const DEPICTION = { depth: 3, maxArrayLength: 200, maxStringLength: 200, breakLength: Infinity };

const CAUSES = { recycled: 'its instance was recycled', moved: 'its task was moved to another instance' };

/** What pools and clients are shut down with. */
const CLOSERS = ['close', 'end', 'destroy', 'disconnect'];

/** A connection changes with every use, and holds nothing that state could keep. */
function mayBeLost(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return isTransient(value) || CLOSERS.some((name) => hasMethod(value, name));
}

function depictFields(instance: object): Map<string, string> {
  const fields = Object.entries(instance).filter(([, value]) => !mayBeLost(value));
  return new Map(fields.map(([name, value]) => [name, inspect(value, DEPICTION)]));
}

/** `boltId` is that of the handler's own component, unless that is a spout. */
export function boltsIn(handler: Handler | undefined, boltId: string | undefined): BoltInstance[] {
  if (boltId === undefined) return [...(handler?.guests?.() ?? [])];
  return [...(handler?.instances().values() ?? [])].map((instance) => [boltId, instance]);
}

/** Finds the bolts that keep in their fields what belongs in state. */
export class FieldWatch {
  readonly #afterFirstStep = new WeakMap<object, Map<string, string>>();
  readonly #reported = new Set<string>();

  remember(instances: Iterable<BoltInstance>): void {
    for (const [, instance] of instances) {
      if (!this.#afterFirstStep.has(instance)) this.#afterFirstStep.set(instance, depictFields(instance));
    }
  }

  /** For instances that their task is leaving: a warning for each field that has changed, only the first time. */
  *losses(instances: Iterable<BoltInstance>, cause: keyof typeof CAUSES = 'recycled'): Generator<string> {
    for (const [boltId, instance] of instances) {
      const before = this.#afterFirstStep.get(instance);
      if (!before) continue;
      for (const [name, depiction] of depictFields(instance)) {
        if (depiction === before.get(name) || this.#reported.has(`${boltId} ${name}`)) continue;
        this.#reported.add(`${boltId} ${name}`);
        yield (
          `Bolt "${boltId}" lost what it kept in its field "${name}" when ${CAUSES[cause]}, ` +
          'as Lambda may do at any time. Keep it in state: define initState. If it is only a cache, wrap its value in transient().'
        );
      }
    }
  }
}
