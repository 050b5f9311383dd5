import type { Envelope } from '../../shared/wire/envelope.js';
import type { Frozen } from '../../shared/wire/values.js';
import type { Cursor } from '../acker/attempts.js';
import type { Failure } from '../acker/failures.js';
import type { ReceivedControl } from '../emit/replay-message.js';
import type { Route, Targets } from '../emit/route.js';
import type { StateDraft } from '../log/state-draft.js';
import type { InboundTuple } from './inbound-tuple.js';

/** One envelope to run, from where an earlier step stopped. */
export interface EnvelopeInput extends Cursor {
  readonly envelope: Envelope;
  /** It came by the input that closes a cycle. */
  readonly onBackEdge?: boolean;
  /** Its tuples fail unrun. */
  readonly refusal?: Failure;
}

/** What one message asks for. Nothing, if it has been dealt with already. */
export type Input = { readonly data?: EnvelopeInput; readonly control?: ReceivedControl };

/** Where a pass's work goes: straight out for a stateless bolt, into a commit for a stateful one. */
export interface Effects {
  /** Returns the envelope as it is to be run. */
  open(data: EnvelopeInput): EnvelopeInput;
  /**
   * `anchor` is the first, or if there is none, a tuple that stands for the emit's origin. `keptIds` name anchors
   * that come from the bolt's state, which only an observer has use for.
   */
  emit(
    route: Route,
    values: Frozen[],
    direct: Targets | undefined,
    anchor: InboundTuple,
    more: readonly InboundTuple[],
    keptIds?: readonly string[],
  ): Targets;
  /** It holds as much as it should. */
  readonly full: boolean;
  /** Sends what can be sent before the pass ends. */
  flush?(): Promise<void>;
  /** The rest is for a stateful bolt. */
  readonly draft?: StateDraft;
  /** Why an envelope's tuples are not for this task, if they are not. Its untracked ones are then seen to here. */
  misrouting?(data: EnvelopeInput, routedAmong: number | undefined): Failure | undefined;
  /** The tuple has had its effect already. */
  isRepeat?(tuple: InboundTuple): boolean;
  /** Why the tuple must wait unrun, if it must. */
  refusalOf?(tuple: InboundTuple): Failure | undefined;
  /** A method of the bolt is about to be called, for this tuple if there is one. */
  begin?(tuple?: InboundTuple): void;
  /** The method called for the tuple has returned or thrown. */
  end?(tuple: InboundTuple): void;
  /** That call was for a timer or a window. `dueMs` is the event time that makes it due, if one does. */
  fired?(dueMs: number | undefined, isEarly: boolean): void;
  /** Drops what was done since `begin`. */
  undo?(): void;
}
