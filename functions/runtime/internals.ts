// What the engine offers to ready-made components beyond the public context.
import type { TopologyContext } from '../../shared/model/context.js';
import type { Row } from '../../shared/model/tuple.js';
import type { Resources } from './ports.js';

const INTERNALS = Symbol.for('stormless.internals');

export interface Internals {
  readonly resources: Resources;
}

export interface SpoutInternals extends Internals {
  /** How many more tuples a spout should emit in this call. */
  room(): number;
  /** For a spout's input that cannot become a tuple. The letter is sent before the offset passes it. */
  deadLetter(values: Row, reason: string): void;
}

export function attachInternals(context: TopologyContext, internals: Internals | SpoutInternals): void {
  Object.defineProperty(context, INTERNALS, { value: internals });
}

/** A bolt's context has only the resources. */
export function internalsOf(context: TopologyContext): SpoutInternals {
  return (context as TopologyContext & { readonly [INTERNALS]: SpoutInternals })[INTERNALS];
}
