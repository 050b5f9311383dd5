import { TopologyError } from '../../shared/base/errors.js';
import { anchorsOf, type Ancestry } from '../../shared/wire/ancestry.js';
import type { Frozen } from '../../shared/wire/values.js';
import { EmitCounts } from '../emit/emit-counts.js';
import { Output } from '../emit/output.js';
import type { Route, Targets } from '../emit/route.js';
import type { Invocation } from '../runtime/invocation.js';
import type { InboundTuple } from './inbound-tuple.js';
import type { Effects, EnvelopeInput } from './input.js';

/** A pass that can send part of its output, or leave part of its input, does so past this. */
export const MAX_UNSENT_BYTES = 8 * 2 ** 20;

/** Gathers a stateless bolt's emits into envelopes, and leaves sending them to someone else. */
export class BufferedOutput implements Effects {
  readonly output: Output;
  readonly counts = new EmitCounts();
  readonly #componentId: string;

  constructor({ plan, component }: Invocation) {
    this.#componentId = component.id;
    this.output = new Output(plan.settings.maxMessageBytes);
  }

  get full(): boolean {
    return false;
  }

  open(data: EnvelopeInput): EnvelopeInput {
    return data;
  }

  emit(
    route: Route,
    values: Frozen[],
    direct: Targets | undefined,
    anchor: InboundTuple,
    more: readonly InboundTuple[],
  ): Targets {
    const anchored = anchor.block.isData;
    if (route.needsStableIds && (more.length > 0 || !anchored)) throw this.#unstable(route);
    const ordinal = anchor.emitCount++;
    const targets = direct ?? route.choose(values, anchor, ordinal);
    const parent = more.length === 0 ? anchor : joined(anchor, more);
    this.output.add(targets, values, route.row.sizeBytes, parent, ordinal);
    this.counts.add(route);
    if (route.observed && route.follows(anchor, more))
      route.observe(values, anchor, ordinal, idsOf(anchor, more));
    return targets;
  }

  #unstable(route: Route): TopologyError {
    return new TopologyError(
      `Bolt "${this.#componentId}" emits on stream "${route.stream.id}", which leads to a bolt that ` +
        'tells replays by their ids (exactlyOnce, a window or a join). Anchor each such emit to exactly one ' +
        'input, or make this bolt stateful.',
    );
  }
}

export function idsOf(anchor: InboundTuple, more: readonly InboundTuple[]): string[] {
  return anchor.block.isData ? [anchor, ...more].map(({ id }) => id) : [];
}

/** A child of several tuples is in all their trees, and takes its id from the first. */
function joined(first: InboundTuple, more: readonly InboundTuple[]): Ancestry {
  const anchors = [first, ...more].flatMap(anchorsOf);
  const [main, ...others] = new Map(
    anchors.map((anchor) => [anchor.root.id + anchor.index, anchor]),
  ).values();
  const { a, b, c, slot } = first;
  const moreAnchors = others.length > 0 ? others : undefined;
  return { a, b, c, slot, root: main?.root, index: main?.index ?? 0, moreAnchors };
}
