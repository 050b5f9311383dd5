import type { InputPlan } from '../../shared/plan/plan.js';
import type { Edge, Envelope } from '../../shared/wire/envelope.js';
import type { Frozen } from '../../shared/wire/values.js';
import type { Failure } from '../acker/failures.js';
import type { ReceivedControl } from '../emit/replay-message.js';
import type { Route, Targets } from '../emit/route.js';
import type { InboundTuple } from './inbound-tuple.js';

/** One envelope to run. */
export interface EnvelopeInput {
  readonly envelope: Envelope;
  /** Undefined if a deployment has removed the subscription. */
  readonly input: InputPlan | undefined;
  /** Where an earlier step stopped, and the edge that it left open for the rest. */
  readonly from: number;
  readonly edge: Edge;
  /** Its tuples fail unrun. */
  readonly refusal?: Failure;
}

/** What one message asks for. Nothing, if it has been dealt with already. */
export type Input = { readonly job?: EnvelopeInput; readonly control?: ReceivedControl };

/** A pass runs some of a step's messages, in order, and settles them together. */
export interface PassResult {
  /** How many of its messages are done. */
  readonly finished: number;
  /** How far it got with the next, if it began that one. */
  readonly partial?: { readonly cursor: number; readonly edge: Edge };
}

/** Where a pass's work goes: straight out for a stateless bolt, into a commit for a stateful one. */
export interface Effects {
  /** Returns the job as it is to be run. */
  open(job: EnvelopeInput): EnvelopeInput;
  /** It has had its effect already. */
  isRepeat(tuple: InboundTuple): boolean;
  /** Why the tuple must wait unrun, if it must. */
  refusalOf(tuple: InboundTuple): Failure | undefined;
  /** A method of the bolt is about to be called. */
  begin(): void;
  /** The method called for the tuple has returned or thrown. */
  end(tuple: InboundTuple): void;
  /** Drops what was done since `begin`, where that is possible. */
  undo(): void;
  /** Set if the method under way has found the state full. If it fails, it is then not to blame. */
  readonly refusal: Failure | undefined;
  /** `anchor` is the first, or if there is none, a tuple that stands for the emit's origin. */
  emit(
    route: Route,
    values: Frozen[],
    direct: Targets | undefined,
    anchor: InboundTuple,
    more: readonly InboundTuple[],
  ): Targets;
  /** It holds as much as it should. */
  readonly full: boolean;
  /** Sends what can be sent. */
  flush(): Promise<void>;
}
