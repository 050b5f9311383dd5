import { TopologyError } from '../../shared/base/errors.js';
import { anchorsOf, type Ancestry } from '../../shared/wire/ancestry.js';
import type { Frozen } from '../../shared/wire/values.js';
import { EmitCounts } from '../emit/emit-counts.js';
import { Output } from '../emit/output.js';
import type { Parentage, Route, Targets } from '../emit/route.js';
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
    const parentage = route.observed && parentageOf(route, anchor, more);
    if (parentage) route.observe(values, anchor, ordinal, targets, parentage);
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

/** For an emit on a route that is observed. Undefined if this one is of no interest. */
export function parentageOf(
  route: Route,
  anchor: InboundTuple,
  more: readonly InboundTuple[],
  keptIds?: readonly string[],
): Parentage | undefined {
  if (more.length === 0 && !keptIds?.length && !route.follows(anchor)) return undefined;
  return { anchorIds: anchor.block.isData ? [anchor, ...more].map(({ id }) => id) : [], keptIds };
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
